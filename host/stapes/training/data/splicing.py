"""Makes near misses from recordings, by joining a part of one word to the rest of another."""

from collections.abc import Sequence

import numpy as np

from stapes.frontend.features import log_energies
from stapes.sound.augment import to_samples
from stapes.sound.files import Samples
from stapes.training.data.segments import FRAME, word_frames

_REPLACED = 0.35, 0.6  # the share of a word's time that the other word takes


def spliced(word: Samples, other: Samples, random: np.random.Generator) -> Samples:
    """The word with its start or its end replaced by that of the other, at the same loudness."""
    share, at_start = random.uniform(*_REPLACED), random.random() < 0.5
    first, second = (other, word) if at_start else (word, other)
    parts = [_split(own, share if at_start else 1 - share) for own in (first, second)]
    return to_samples(np.concatenate([parts[0][0], parts[1][1]]), np.abs(word / 1).max())


def near_misses(
    clips: Sequence[tuple[object, Samples]], random: np.random.Generator
) -> list[Samples]:
    """Splice each labelled clip with a random one, unless that is of the same word."""
    pairs = zip(clips, (clips[at] for at in random.permutation(len(clips))), strict=True)
    return [spliced(one, other, random) for (a, one), (b, other) in pairs if a != b]


def _split(samples: Samples, share: float) -> list[np.ndarray]:
    samples = np.pad(samples, (0, max(FRAME - len(samples), 0)))
    frames = word_frames(log_energies(samples))
    cut = round(FRAME * (frames.start + share * (frames.stop - frames.start)))
    return np.split(samples / max(np.abs(samples / 1).max(), 1), [cut])
