"""Gives PocketSphinx the same sentences, weights and pronunciations as a ROM has."""

import math
from pathlib import Path

from stapes.engine.source import layout
from stapes.grammar import Grammar


def write_for_sphinx(grammar: Grammar, folder: Path) -> dict[str, str]:
    """Returns the arguments for `pocketsphinx.Decoder`. `grammar.parse` takes what it hears."""
    end = len(grammar.places)
    fsg = ["FSG_BEGIN grammar", f"NUM_STATES {end + 1}", "START_STATE 0", f"FINAL_STATE {end}"]
    for at, (moves, ending) in enumerate(grammar.places):
        fsg += [
            f"TRANSITION {at} {to} {math.exp(-cost / layout.SCORES_PER_NAT):.8f} {word}"
            for word, (to, cost, _) in moves.items()
        ]
        fsg += [f"TRANSITION {at} {end} 1.0"] * (ending is not None)
    fsg.append("FSG_END")
    # Its model has no AX.
    dictionary = [
        f"{word}{f'({number})' * (number > 1)} {' '.join(way).replace('AX', 'AH')}"
        for word, ways in grammar.words.items()
        for number, way in enumerate(ways, 1)
    ]
    for name, lines in ("fsg", fsg), ("dict", dictionary):
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return {name: str(folder / name) for name in ("fsg", "dict")}
