"""Measures closed-set accuracy through each modelled microphone and the firmware's capture code."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from stapes.board.capture import SETTLE_SAMPLES, capture
from stapes.board.emulated.acoustics import Transducer
from stapes.board.profile import load_profile
from stapes.chip.pc import PcChip
from stapes.report import metrics
from stapes.report.metrics import Trial
from stapes.rom import Rom
from stapes.sound.dataset import scan
from stapes.sound.files import RATE, Samples, read

Clips = Sequence[tuple[str, Samples]]


def closed_set(rom: Rom, clips: Iterable[tuple[str, Samples]]) -> float:
    chip = PcChip(rom)
    heard = [Trial(Path(), word, tuple(chip.listen([s])), len(s) / RATE) for word, s in clips]
    return metrics.closed_set(heard).rate


def through(part: str, clips: Clips, quieter_db: float = 0) -> Iterable[tuple[str, Samples]]:
    """Yield each clip as the microphone captures it, with a second of its noise on each side."""
    profile = load_profile(f"pico-{part}")
    for seed, (word, samples) in enumerate(clips):
        sound = np.pad(samples * 10 ** (-quieter_db / 20), (SETTLE_SAMPLES + RATE, RATE))
        yield word, capture(profile, Transducer(profile.part, seed).convert(sound))


def read_clips(folder: Path, every: int = 1) -> Clips:
    return [(clip.word, read(clip.path)) for clip in scan(folder).clips[::every]]
