"""Measures accuracy through each modelled microphone, and the resources an emulated board uses."""

from pathlib import Path

from benchmarks import board_footprint
from benchmarks.board_microphones import closed_set, read_clips, through
from benchmarks.tables import rows
from stapes.board.emulated.acoustics import FULL_SCALE_DB_SPL
from stapes.board.parts import PARTS
from stapes.rom import load

_BOARDS = ("pico-inmp441", "pico-max9814")


def figures(corpus: Path) -> dict[str, object]:
    rom, clips = load("commands"), read_clips(corpus / "commands" / "dev")
    microphones = {
        part.upper(): [closed_set(rom, through(part, clips, db)) for db in (0, 10)]
        for part in PARTS
    }
    used = [board_footprint.measure(rom, name) for name in _BOARDS]
    return {
        "microphones": rows(microphones),
        "full_scale": FULL_SCALE_DB_SPL,
        "footprint": rows({name: [own[name] for own in used] for name in used[0]}),
    }
