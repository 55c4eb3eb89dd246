"""Forced alignment: finds where in a recording each phoneme of its transcript lies.

The pretrained network scores HMM states: one for silence, and two for each phoneme.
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

_STAY, _PAUSE = 0.55, 0.3  # the probabilities of a self-loop, and of a pause after a word
_UNKNOWN_FRAMES = 6
_UNKNOWN_PROBABILITY = 0.05  # as a share of the probability of the likeliest phoneme state
_FLOOR = -25.0
_SILENCE_PRIOR = 2.0  # in nats; training batches hold far more silence than any other state


@dataclass(frozen=True)
class Alignment:
    """The HMM state of each frame of a recording, and the span of each word."""

    states: NDArray[np.int8]  # for each frame
    words: NDArray[np.int64]  # for each word, its first frame and the one past its last


class Sentence:
    """A transcript's HMM: its words in order, in any pronunciation, with optional pauses."""

    def __init__(self, words: Sequence[Sequence[Pronunciation]]) -> None:
        """Build the HMM. A word with no pronunciation may match any speech."""
        self._count = len(words)
        states = [(SILENCE, -1)]
        arcs = []
        starts, ends = [0], [0]
        for number, pronunciations in enumerate(words):
            lasts = []
            for chain in [hmm_states(pronunciation) for pronunciation in pronunciations] or [
                [UNKNOWN] * _UNKNOWN_FRAMES
            ]:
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
        """Turn the network's log scores for each frame into likelihoods of this HMM's states."""
        probabilities = np.exp(
            np.maximum(logs - logs.max(1, keepdims=True), _FLOOR), dtype=np.float64
        )
        unknown = _UNKNOWN_PROBABILITY * probabilities[:, SILENCE + 1 :].max(1)
        return np.column_stack([probabilities, unknown]).take(self.states, 1)

    def align(self, logs: NDArray[np.floating]) -> Alignment | None:
        """Find the Viterbi alignment, or None if the recording is too short for its words."""
        log, path = hmm.viterbi(self.model, self.likelihoods(logs))
        if log == -np.inf:
            return None
        found = self.states[path]
        # The boundary between a phoneme's two states is arbitrary, so put it in the middle.
        phoneme = np.where(found > SILENCE, path - (found + 1) % 2, -1)
        edges = np.flatnonzero(np.diff(phoneme, prepend=-2, append=-2))
        for start, stop in pairwise(edges):
            if phoneme[start] >= 0:
                found[start:stop] = found[start] + (np.arange(start, stop) >= (start + stop) / 2)
        said = [np.flatnonzero(self._words[path] == number) for number in range(self._count)]
        spans = np.array([(frames[0], frames[-1] + 1) for frames in said], np.int64)
        return Alignment(found.astype(np.int8), spans.reshape(-1, 2))


def state_log_posteriors(network: Network, segment: Segment, is_word: bool) -> Floats:
    """Score each HMM state at each frame of a recording, for alignment.

    The scores are log posteriors, with that of silence corrected for its prior and for loudness.
    """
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
    """Return the evidence for silence that each frame's loudness gives, in nats.

    A quiet frame counts for more in a recording of a single word than in running speech.
    """
    quiet = np.logical_not(ndimage.binary_dilation(segment.speech, iterations=4))
    loud = np.asarray(ndimage.binary_erosion(segment.speech))
    return ((8 if is_word else 3) * quiet - 2.5 * loud).astype(np.float32)
