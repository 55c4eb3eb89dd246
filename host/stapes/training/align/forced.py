"""Finds where in a recording each sound of its transcript is.

A *half* is what the base network scores: silence, or the first or second half of a phoneme.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from stapes.acoustic.tdnn import Floats, Network
from stapes.acoustic.units import (
    SILENCE,
    STATE_LAG_FRAMES,
    STATE_UNITS,
    STATES,
    UNKNOWN,
    hmm_states,
)
from stapes.frontend import features
from stapes.toolchain.source import layout
from stapes.training.align import hmm
from stapes.training.data.segments import Segment
from stapes.vocabulary.phonemes import Pronunciation

_STAY, _PAUSE = 0.55, 0.3
_UNKNOWN_FRAMES = 6
_UNKNOWN_PROBABILITY = 0.05  # of the likeliest half's
_FLOOR = -25.0
_SILENCE_PRIOR = 2.0  # lessons hold far more of it than of any half


@dataclass(frozen=True)
class Alignment:
    states: NDArray[np.int8]  # for each frame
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
            for chain in [hmm_states(way) for way in ways] or [[UNKNOWN] * _UNKNOWN_FRAMES]:
                first = len(states)
                states += [(state, number) for state in chain]
                arcs += [(end, first, 1 - _STAY) for end in ends]
                arcs += [(at, at + 1, 1 - _STAY) for at in range(first, len(states) - 1)]
                starts += [first] * (number == 0)
                lasts.append(len(states) - 1)
            arcs += [(last, len(states), (1 - _STAY) * _PAUSE) for last in lasts]
            ends = [*lasts, len(states)]
            states.append((SILENCE, -1))
        arcs += [
            (at, at, 0.9 if state == SILENCE else _STAY) for at, (state, _) in enumerate(states)
        ]
        self.states, self._words = np.array(states).T
        sources, targets, probabilities = map(np.array, zip(*arcs, strict=True))
        start, end = (np.isin(range(len(states)), at).astype(np.float64) for at in (starts, ends))
        self.model = hmm.Hmm(start, end, sources, targets, probabilities)

    def likelihoods(self, logs: NDArray[np.floating]) -> hmm.Probabilities:
        """For each state, from the log-likelihood of each half at each frame."""
        probabilities = np.exp(
            np.maximum(logs - logs.max(1, keepdims=True), _FLOOR), dtype=np.float64
        )
        unknown = _UNKNOWN_PROBABILITY * probabilities[:, SILENCE + 1 :].max(1)
        return np.column_stack([probabilities, unknown]).take(self.states, 1)

    def align(self, logs: NDArray[np.floating]) -> Alignment | None:
        """None if the recording is too short for its words."""
        log, path = hmm.viterbi(self.model, self.likelihoods(logs))
        if log == -np.inf:
            return None
        found = self.states[path]
        # Where a phoneme's states meet is a matter of chance, so cut each in the middle.
        phoneme = np.where(found > SILENCE, path - (found + 1) % 2, -1)
        edges = np.flatnonzero(np.diff(phoneme, prepend=-2, append=-2))
        for start, stop in pairwise(edges):
            if phoneme[start] >= 0:
                found[start:stop] = found[start] + (np.arange(start, stop) >= (start + stop) / 2)
        said = [np.flatnonzero(self._words[path] == number) for number in range(self._count)]
        spans = np.array([(frames[0], frames[-1] + 1) for frames in said], np.int64)
        return Alignment(found.astype(np.int8), spans.reshape(-1, 2))


def state_log_posteriors(network: Network, segment: Segment, is_word: bool) -> Floats:
    """How likely each half is at each frame of a take, for aligning it."""
    stride, memory = layout.STEP_FRAMES, network.shape.memory_steps
    lead = stride * memory + STATE_LAG_FRAMES
    padded = np.pad(segment.energies, ((lead, 2 * stride + STATE_LAG_FRAMES), (0, 0)))
    # One run starts a frame after the other, so that between them every frame has a step.
    runs = features.inputs(np.stack([padded[:-1], padded[1:]]))
    scores = network.run(runs.transpose(1, 0, 2)).scores[..., STATE_UNITS].reshape(-1, STATES)
    logs = scores[2 * STATE_LAG_FRAMES :][: len(segment.energies)]
    logs[:, SILENCE] += silence_bias(segment, is_word) - _SILENCE_PRIOR
    return logs


def silence_bias(segment: Segment, is_word: bool) -> Floats:
    """What loudness says for silence at each frame, in nats. It is surer of a single word."""
    quiet = np.logical_not(ndimage.binary_dilation(segment.speech, iterations=4))
    loud = np.asarray(ndimage.binary_erosion(segment.speech))
    return ((8 if is_word else 3) * quiet - 2.5 * loud).astype(np.float32)
