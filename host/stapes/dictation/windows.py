"""Scores sound of any length in flat memory, by joining the scores of overlapping windows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from stapes.dictation.alphabet import BLANK, HOP_SAMPLES, Alphabet, Scores
from stapes.sound.files import RATE, Samples

WINDOW_SECONDS = 20
_OVERLAP_SECONDS = 3


class Scorer(Protocol):
    """What the rest of dictation needs of an acoustic model."""

    alphabet: Alphabet

    def scores(self, samples: Samples) -> Scores: ...


class Windows:
    """Takes the blocks of one stretch of sound, and gives the scores of each frame exactly once."""

    def __init__(self, model: Scorer, seconds: float = WINDOW_SECONDS) -> None:
        self._model = model
        self._size = round(seconds * RATE)
        self._step_frames = (self._size - _OVERLAP_SECONDS * RATE) // HOP_SAMPLES
        self._samples = np.zeros(0, np.int16)
        self._overlap: Scores | None = None  # the last window's scores for the start of this one

    def add(self, block: Samples) -> Iterator[Scores]:
        """Yield the scores that no later sound will change."""
        self._samples = np.concatenate([self._samples, block])
        while len(self._samples) > self._size:
            scores = self._joined(self._samples[: self._size])
            self._overlap = scores[self._step_frames :]
            self._samples = self._samples[self._step_frames * HOP_SAMPLES :]
            yield scores[: self._step_frames]

    def latest(self, seconds: float) -> Scores:
        """Return provisional scores for the end of the sound so far."""
        return self._model.scores(self._samples[-round(seconds * RATE) :])

    def finish(self) -> Iterator[Scores]:
        if len(self._samples):
            yield self._joined(self._samples)

    def _joined(self, samples: Samples) -> Scores:
        scores = self._model.scores(samples)
        if self._overlap is None:
            return scores
        at = _seam(self._overlap, scores[: len(self._overlap)])
        return np.concatenate([self._overlap[:at], scores[at:]])


def scored(model: Scorer, blocks: Iterable[Samples]) -> Iterator[Scores]:
    """Yield the scores of a whole recording, a window at a time."""
    windows = Windows(model)
    for block in blocks:
        yield from windows.add(block)
    yield from windows.finish()


def _seam(earlier: Scores, later: Scores) -> int:
    """Choose the frame at which one window takes over from the other.

    Two windows may put the same letter a frame or two apart, so a seam between those frames would
    lose it or double it. Each such seam gives a text of its own, whereas all the harmless ones give
    the same. Of those, the best is where both windows have the same labels, and blanks if possible.
    It keeps to the middle of the overlap, because a window hears badly at its edges.
    """
    one, other = earlier.argmax(1), later.argmax(1)
    agreed = 4.0 * (one == other) + ((one == BLANK) & (other == BLANK))
    around = np.convolve(agreed, np.hanning(13), "same")
    middle = range(len(around) // 3, 2 * len(around) // 3)
    texts = {at: _collapsed(np.concatenate([one[:at], other[at:]])) for at in middle}
    votes = Counter(texts.values())
    return max(middle, key=lambda at: (votes[texts[at]], around[at]))


def _collapsed(labels: NDArray[np.intp]) -> bytes:
    return labels[(labels != BLANK) & (labels != np.roll(labels, 1))].tobytes()
