"""Finds where in a recording each sound of its transcript is.

A *half* is what the base network scores: silence, or the first or second half of a phoneme.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stapes.training import hmm
from stapes.vocabulary.phonemes import PHONEMES, Pronunciation

SILENCE = 0
HALVES = 1 + 2 * len(PHONEMES)
UNKNOWN = -1  # speech, but who knows what

_STAY, _PAUSE = 0.55, 0.3
_UNKNOWN_FRAMES = 6
_UNKNOWN_CHANCE = 0.05  # of the likeliest half's
_FLOOR = -25.0


def halves(way: Pronunciation) -> list[int]:
    return [1 + 2 * PHONEMES.index(sound) + half for sound in way for half in (0, 1)]


@dataclass(frozen=True)
class Alignment:
    halves: NDArray[np.int8]  # for each frame
    words: NDArray[np.int64]  # for each word, its first frame and the one past its last


class Sentence:
    """Words in order, each in any of its pronunciations, with or without pauses between them."""

    def __init__(self, words: Sequence[Sequence[Pronunciation]]) -> None:
        """A word with no pronunciation may sound like anything."""
        self._count = len(words)
        states = [(SILENCE, -1)]
        arcs = []
        starts, ends = [0], [0]
        for number, ways in enumerate(words):
            lasts = []
            for chain in [halves(way) for way in ways] or [[UNKNOWN] * _UNKNOWN_FRAMES]:
                first = len(states)
                states += [(half, number) for half in chain]
                arcs += [(end, first, 1 - _STAY) for end in ends]
                arcs += [(at, at + 1, 1 - _STAY) for at in range(first, len(states) - 1)]
                starts += [first] * (number == 0)
                lasts.append(len(states) - 1)
            arcs += [(last, len(states), (1 - _STAY) * _PAUSE) for last in lasts]
            ends = [*lasts, len(states)]
            states.append((SILENCE, -1))
        arcs += [(at, at, 0.9 if half == SILENCE else _STAY) for at, (half, _) in enumerate(states)]
        self.halves, self._words = np.array(states).T
        sources, targets, chances = map(np.array, zip(*arcs, strict=True))
        start, end = (np.isin(range(len(states)), at).astype(np.float64) for at in (starts, ends))
        self.model = hmm.Hmm(start, end, sources, targets, chances)

    def likelihoods(self, logs: NDArray[np.floating]) -> hmm.Chances:
        """For each state, from the log-likelihood of each half at each frame."""
        chances = np.exp(np.maximum(logs - logs.max(1, keepdims=True), _FLOOR), dtype=np.float64)
        unknown = _UNKNOWN_CHANCE * chances[:, SILENCE + 1 :].max(1)
        return np.column_stack([chances, unknown]).take(self.halves, 1)

    def align(self, logs: NDArray[np.floating]) -> Alignment | None:
        """None if the recording is too short for its words."""
        log, path = hmm.viterbi(self.model, self.likelihoods(logs))
        if log == -np.inf:
            return None
        found = self.halves[path]
        # Where a phoneme's states meet is a matter of chance, so cut each in the middle.
        phoneme = np.where(found > SILENCE, path - (found + 1) % 2, -1)
        edges = np.flatnonzero(np.diff(phoneme, prepend=-2, append=-2))
        for start, stop in pairwise(edges):
            if phoneme[start] >= 0:
                found[start:stop] = found[start] + (np.arange(start, stop) >= (start + stop) / 2)
        said = [np.flatnonzero(self._words[path] == number) for number in range(self._count)]
        spans = np.array([(frames[0], frames[-1] + 1) for frames in said], np.int64)
        return Alignment(found.astype(np.int8), spans.reshape(-1, 2))
