"""Makes the benchmarks' test sounds from the corpus's dev/ folders."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from stapes.frontend.features import log_energies
from stapes.sound.files import RATE, Samples, find_sounds, read
from stapes.sound.living_room import whole
from stapes.training.data.segments import FRAME, word_frames

ROOM_LEAD = 3 * RATE
# Synthetic utterances of the shipped words, for tests that need a word to be heard. Of six voices,
# each word has the two that release 0.1.0 heard most clearly, so they say nothing about accuracy.
CLEAR_WORDS = Path(__file__).with_name("clear_words")


def sounds(folder: Path) -> dict[Path, Samples]:
    """Read every sound file in a folder."""
    paths = find_sounds(folder)
    with ThreadPoolExecutor(2) as threads:
        return dict(zip(paths, threads.map(read, paths), strict=True))


def word_span(clip: Samples) -> slice:
    """Find the samples that hold the word, by loudness."""
    frames = word_frames(log_energies(clip))
    return slice(frames.start * FRAME, frames.stop * FRAME)


def tight(clip: Samples) -> Samples:
    """Cut a clip down to its word, with 40 ms on each side."""
    span = word_span(clip)
    return clip[max(span.start - 2 * FRAME, 0) : span.stop + 2 * FRAME]


def joined(first: Samples, pause_s: float, second: Samples) -> Samples:
    """Join two words with a pause, and scale the second to the level of the first."""
    level = whole(second * (first.std() / second.std()))
    return np.concatenate([first, np.zeros(int(pause_s * RATE), np.int16), level])


class Mixer:
    """Mixes clips with noise and running speech, which it chooses with a fixed seed."""

    def __init__(self, noises: Sequence[Samples], talk: Sequence[Samples] = ()) -> None:
        self._noises = noises
        self._talk = [speech for speech in talk if len(speech) >= 6 * RATE]
        self._random = np.random.default_rng(0)

    def noisy(self, sound: Samples, level: float, below_db: float = 10) -> Samples:
        """Add a noise, looped from a random point, whose RMS is `below_db` under `level`."""
        noise = self._noises[int(self._random.integers(len(self._noises)))].astype(float)
        noise = np.resize(np.roll(noise, self._random.integers(len(noise))), len(sound))
        if noise.std() < 1:  # a silent stretch of a sparse recording
            return self.noisy(sound, level, below_db)
        return whole(sound + noise * (level / noise.std() / 10 ** (below_db / 20)))

    def in_room(self, clip: Samples, below_db: float = 10) -> Samples:
        """Add noise that lasts from 3 s before the clip to 1 s after it."""
        return self.noisy(np.pad(clip, (ROOM_LEAD, RATE)), float(clip.std()), below_db)

    def in_talk(self, words: Samples) -> Samples:
        """Put the words between 3 s and 2 s of running speech, at its level and with no pause."""
        talk = self._talk[self._random.integers(len(self._talk))][RATE // 2 :]
        level = whole(words * (talk.std() / words.std()))
        return np.concatenate([talk[: 3 * RATE], level, talk[3 * RATE : 5 * RATE]])
