"""The arguments and reports that `train --story` and `coach` share."""

import argparse
from collections.abc import Iterator

from stapes.vocabulary.phonemes import spelt
from stapes.vocabulary.story import Text


def add_say_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--say",
        metavar="WORD=SOUND",
        type=_saying,
        action="append",
        default=[],
        help='how a word of the story is said, as in "Siobhan=shiv awn"; may be repeated',
    )


def guesses(text: Text) -> Iterator[str]:
    """Yield a line for each word whose pronunciation was guessed or spelt out."""
    for written, reading in text.spelt_out.items():
        yield f'"{written}" is read as "{reading}".'
    for word, way in text.guesses.items():
        yield f'"{word}" is in no dictionary, so Stapes guesses {spelt(way)}.'
    if text.guesses:
        yield 'To correct one, pass --say "WORD=other words that sound like it".'


def _saying(text: str) -> tuple[str, str]:
    word, _, way = map(str.strip, text.partition("="))
    if not (word and way):
        raise argparse.ArgumentTypeError('write it like "Siobhan=shiv awn"')
    return word, way
