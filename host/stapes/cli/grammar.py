"""Check a JSGF grammar, and print its size and some of its sentences with their slots."""

import argparse
import json

from stapes.cli.output import out, table
from stapes.errors import StapesError
from stapes.grammar import read_grammar
from stapes.vocabulary.phonemes import spelt

_MOST_SAMPLES = 2000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grammar", metavar="FILE", help="a JSGF file, or the ready one: digits")
    parser.add_argument(
        "--samples", type=int, default=10, metavar="N", help="how many sentences to print (10)"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="draw other sentences")
    parser.add_argument(
        "--try",
        dest="tried",
        action="append",
        metavar="TEXT",
        help="print this sentence's slots instead, and fail if the grammar lacks it",
    )


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.samples <= _MOST_SAMPLES:
        raise StapesError(f"--samples must be from 0 to {_MOST_SAMPLES:,}")
    grammar = read_grammar(args.grammar)
    out.print(
        f"{grammar.name}: {len(grammar.words)} words, about {grammar.rom_bytes():,} bytes of ROM",
        style="bold",
    )
    out.print(grammar.lengths())
    out.print(f"Slots: {', '.join(grammar.slots) or 'none'}")
    for word, way in grammar.guesses.items():
        out.print(f'"{word}" is in no dictionary. The guess is {spelt(way)}')
    if args.tried:
        sentences = [(text, grammar.parse(text)) for text in args.tried]
    else:
        sentences = grammar.samples(args.samples, args.seed)
    rows = table("", "")
    for words, slots in sentences:
        shown = "not in the grammar" if slots is None else json.dumps(slots, ensure_ascii=False)
        rows.add_row(words, shown)
    out.print("", rows, sep="\n")
    return int(any(slots is None for _, slots in sentences))
