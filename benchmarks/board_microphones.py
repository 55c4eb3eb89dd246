"""Closed-set accuracy through each modelled microphone and the firmware's own capture code."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from stapes.board.capture import SETTLE_SAMPLES, capture
from stapes.board.emulated.acoustics import FULL_SCALE_DB_SPL, Transducer
from stapes.board.parts import PARTS
from stapes.board.profile import load_profile
from stapes.chip.pc import PcChip
from stapes.report import metrics
from stapes.report.metrics import Trial
from stapes.rom import Rom, load
from stapes.sound.dataset import scan
from stapes.sound.files import RATE, Samples, read

ALLOWED_LOSS = 0.02

Clips = Sequence[tuple[str, Samples]]


def closed_set(rom: Rom, clips: Iterable[tuple[str, Samples]]) -> float:
    chip = PcChip(rom)
    heard = [Trial(Path(), word, tuple(chip.listen([s])), len(s) / RATE) for word, s in clips]
    return metrics.closed_set(heard).rate


def through(part: str, clips: Clips, quieter_db: float = 0) -> Iterable[tuple[str, Samples]]:
    """Each clip with a second of the microphone's own noise before it and after it."""
    profile = load_profile(f"pico-{part}")
    for seed, (word, samples) in enumerate(clips):
        sound = np.pad(samples * 10 ** (-quieter_db / 20), (SETTLE_SAMPLES + RATE, RATE))
        yield word, capture(profile, Transducer(profile.part, seed).convert(sound))


def read_clips(folder: Path, every: int = 1) -> Clips:
    return [(clip.word, read(clip.path)) for clip in scan(folder).clips[::every]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the corpus's commands/dev")
    parser.add_argument("--rom", default="commands")
    args = parser.parse_args()
    rom, clips = load(args.rom), read_clips(args.folder)
    plain = closed_set(rom, clips)
    print(f"{len(clips)} clips; full scale is {FULL_SCALE_DB_SPL} dB SPL\nplain files {plain:.1%}")
    failed = False
    for part in PARTS:
        near, far = (closed_set(rom, through(part, clips, db)) for db in (0, 10))
        print(f"{part:11} {near:.1%}, and {far:.1%} when 10 dB quieter")
        failed |= near < plain - ALLOWED_LOSS
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
