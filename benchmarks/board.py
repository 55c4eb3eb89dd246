"""Measures accuracy through each modelled microphone, and the resources an emulated board uses."""

from pathlib import Path

from benchmarks import board_footprint, board_speaker
from benchmarks.board_microphones import closed_set, read_clips, through
from benchmarks.board_soak import soak
from benchmarks.sounds import CLEAR_WORDS
from benchmarks.tables import rows
from stapes.board.emulated import start_board
from stapes.board.emulated.acoustics import FULL_SCALE_DB_SPL
from stapes.board.interpreter import PINNED
from stapes.board.parts import PARTS
from stapes.board.profile import load_profile
from stapes.rom import Rom, load
from stapes.sound.files import find_sounds, read

_BOARDS = ("pico-inmp441", "pico-pdm", "pico-max9814")
_ECHO_EVERY = 2


def figures(corpus: Path) -> dict[str, object]:
    rom, clips = load("commands"), read_clips(corpus / "commands" / "dev")
    microphones = {"none: the plain files": [closed_set(rom, clips), ""]} | {
        part.upper(): [closed_set(rom, through(part, clips, db)) for db in (0, 10)]
        for part in PARTS
    }
    used = [board_footprint.measure(rom, name) | _soaked(rom, name) for name in _BOARDS]
    speakers = [load_profile(name, speaker=pins) for name in _BOARDS for pins in (16, "10,11,12")]
    deaf = [ms for own in speakers for ms in board_speaker.deaf_times_ms(start_board(rom, own))]
    some = clips[::_ECHO_EVERY]
    played = [samples for _, samples in some]
    gated, ungated = (board_speaker.in_echoes(rom, played, own) for own in (True, False))
    return {
        "least_deaf_ms": round(min(deaf)),
        "most_deaf_ms": round(max(deaf)),
        "echoes": len(played),
        "gated": f"{gated['word']} | {gated['nomatch']}",
        "ungated": f"{ungated['word']} | {ungated['nomatch']}",
        "replies": f"{board_speaker.replies_accepted(rom, some):.1%}",
        "replies_with_no_echo": f"{board_speaker.replies_accepted(rom, some, echoing=False):.1%}",
        "microphones": rows(microphones),
        "full_scale": FULL_SCALE_DB_SPL,
        "footprint": rows({name: [own[name] for own in used] for name in used[0]}),
    }


def _soaked(rom: Rom, name: str) -> dict[str, str]:
    report, faults = soak(rom, [read(path) for path in find_sounds(CLEAR_WORDS)], name, PINNED, 60)
    dropped = "; ".join(faults) or f"none of {report['heard']:,}"
    return {"samples dropped in a minute beside a busy program": dropped}
