"""Gives PocketSphinx the same sentences, weights and pronunciations as a ROM has."""

import math
from pathlib import Path

from stapes.grammar import Grammar
from stapes.rom.symbols import WILDCARD
from stapes.toolchain.source import layout
from stapes.vocabulary.phonemes import PHONEMES, Pronunciation


def _strong(way: Pronunciation) -> str:
    return " ".join(way).replace("AX", "AH").replace("IY0", "IY")


def write_for_sphinx(grammar: Grammar, folder: Path) -> dict[str, str | bool]:
    """Write a grammar and a dictionary, and return the arguments for `pocketsphinx.Decoder`.

    What the decoder hears can be passed to `grammar.parse`.
    """
    end = len(grammar.places)
    # A wildcard becomes any one phoneme. It is on a loop wherever && joins it to a template.
    loop = {f"x{_strong((sound,)).lower()}": ((sound,),) for sound in PHONEMES}
    words = {word: ways for word, ways in grammar.words.items() if word != WILDCARD}
    fsg = ["FSG_BEGIN grammar", f"NUM_STATES {end + 1}", "START_STATE 0", f"FINAL_STATE {end}"]
    for at, (moves, ending) in enumerate(grammar.places):
        # A ROM has a cost for each word, but PocketSphinx needs probabilities that add up to 1.
        odds = {word: math.exp(-move.cost / layout.SCORES_PER_NAT) for word, move in moves.items()}
        total = sum(odds.values())
        for word, (to, _, _) in moves.items():
            said = [*loop] if word == WILDCARD else [word]
            share = odds[word] / total / len(said)
            fsg += [f"TRANSITION {at} {to} {share:.8f} {own}" for own in said]
        fsg += [f"TRANSITION {at} {end} 1.0"] * (ending is not None)
    fsg.append("FSG_END")
    # PocketSphinx's acoustic model has no reduced vowels.
    dictionary = [
        f"{word}{f'({number})' * (number > 1)} {way}"
        for word, ways in (words | loop if grammar.has_wildcard else words).items()
        for number, way in enumerate(map(_strong, ways), 1)
    ]
    for name, lines in ("fsg", fsg), ("dict", dictionary):
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    # PocketSphinx's second pass makes more errors under a grammar, so it is turned off.
    return {"fsg": str(folder / "fsg"), "dict": str(folder / "dict"), "bestpath": False}
