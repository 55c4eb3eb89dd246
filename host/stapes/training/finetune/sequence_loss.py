"""Trains the network, and the units that a ROM will hold, to tell a grammar's sentences apart.

The loss is lattice-free maximum mutual information (MMI), with boosting. Its denominator has every
path through the grammar's pairs of words, and its numerator only those that have the right word at
each step. The paths move as the decoder's do, so the loss also sees what a frame-level loss cannot,
such as a short word that is easily left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.checkpoint import Checkpoint
from stapes.acoustic.tdnn import Floats, Network
from stapes.acoustic.units import NEIGHBOUR_SHIFT, SILENCE, STATE_UNITS
from stapes.rom.graph import Chain
from stapes.toolchain.source import layout
from stapes.training.finetune.forward_backward import PAUSE, Trellis, occupancies

# A frame's label is its HMM state. If it is in a word of the graph, the bits from here up hold that
# word's number plus 1.
WORD_SHIFT = 7

_ACOUSTIC_SCALE = 0.8
_BOOST = np.float32(np.exp(0.6))  # what a wrong word gains at each step, so that it must lose well
_FORBIDDEN = np.float32(1e-6)  # It is not 0, since speech may be too quick for any right path.
_FLOOR_NATS = -14  # under a step's best score
_IGNORED_SPEECH_NATS = 4  # what the decoder charges, in all, for a step of speech between words
_UNITS = "units", "unit bias"


@dataclass(frozen=True)
class WordGraph:
    """The pronunciations of a grammar's words, and which of them can follow which."""

    chains: Sequence[Chain]  # with each state as the ROM will score it, in the checkpoint's numbers
    costs: Floats  # [words, words], in nats: infinite where one never follows the other
    same: NDArray[np.bool_]  # [words, words]: whether two are ways to say one word


def hmm_labels(labels: NDArray[np.integer]) -> NDArray[np.int8]:
    """Strip the words from some labels."""
    return np.where(labels > SILENCE, labels & (1 << WORD_SHIFT) - 1, labels).astype(np.int8)


class SequenceLoss:
    """Adds an output to the network for each unit of the graph: the correction for its context."""

    def __init__(self, base: Checkpoint, graph: WordGraph) -> None:
        states = np.concatenate([(*chain, 0) for chain in graph.chains])  # 0 becomes PAUSE
        scored, units = np.unique(states & ~layout.STATE_SKIPPABLE, return_inverse=True)
        self._base, self._scored = base, scored[PAUSE + 1 :]
        self._trellis = Trellis(
            units,
            (states & layout.STATE_SKIPPABLE > 0).astype(np.float32),
            np.cumsum([0, *(len(chain) + 1 for chain in graph.chains)]),
            np.exp(-_ACOUSTIC_SCALE * graph.costs).astype(np.float32),
        )
        self._parents = self._scored & layout.STATE_UNIT
        self._to_parents = np.eye(STATE_UNITS.stop, dtype=np.float32)[self._parents]
        self._is_corrected = self._scored >> NEIGHBOUR_SHIFT > 0
        # The rows are for silence, for each word, and for speech outside the graph.
        self._right = np.pad(graph.same, ((1, 1), (1, 0)))
        self._right[0, 0] = self._right[-1] = True

    def widened(self) -> Network:
        """The checkpoint's network, with the corrections as further outputs."""
        network, (own, parents) = (
            self._base.network,
            map(self._base.units, (self._scored, self._parents)),
        )
        wider = {
            name: np.hstack([network.weights[name], (one - other).astype(np.float32)])
            for name, one, other in zip(_UNITS, own, parents, strict=True)
        }
        return replace(network, weights=network.weights | wider)

    def gradients(self, scores: Floats, labels: NDArray[np.integer]) -> Floats:
        """The gradients for the widened network's scores. `labels` are for each step's frames."""
        speech = 0.5 + 0.5 * np.tanh(scores[..., :1] / 2)
        decoded = scores[..., self._parents] + scores[..., STATE_UNITS.stop :]
        decoded += self._base.offsets[self._parents - STATE_UNITS.start]
        logs = np.concatenate([-_IGNORED_SPEECH_NATS * speech, decoded], 2)
        logs = np.maximum(logs - logs.max(2, keepdims=True), _FLOOR_NATS)
        likelihoods = np.exp(_ACOUSTIC_SCALE * logs).transpose(0, 2, 1)
        right = self._right_words(labels)
        weights = [np.where(right, np.float32(1), wrong) for wrong in (_BOOST, _FORBIDDEN)]
        both = (np.ascontiguousarray(np.dstack(own)) for own in ([likelihoods] * 2, weights))
        every, wanted = np.split(occupancies(self._trellis, *both).transpose(0, 2, 1), 2, 1)
        of_pause, of_units = np.split(every - wanted, [PAUSE + 1], 2)
        found = np.concatenate([of_units @ self._to_parents, of_units * self._is_corrected], 2)
        found[..., :1] = -_IGNORED_SPEECH_NATS * of_pause * speech * (1 - speech)
        return found

    def _right_words(self, labels: NDArray[np.integer]) -> NDArray[np.bool_]:
        """Whether each of [steps, a pause and the words, examples] is labelled within a step."""
        rows = labels >> WORD_SHIFT
        first, second = self._right[np.where((rows <= 0) & (labels != SILENCE), -1, rows).T]
        exact = (first | second).transpose(1, 2, 0)
        near = exact.copy()
        near[1:] |= exact[:-1]
        near[:-1] |= exact[1:]
        return near

    def folded(self, tuned: Checkpoint) -> Checkpoint:
        """Move the further outputs of a fine-tuned network into its checkpoint's corrections."""
        weights = tuned.network.weights
        corrections = np.vstack([weights[name] for name in _UNITS]).T[STATE_UNITS.stop :]
        narrow = {name: weights[name][..., : STATE_UNITS.stop] for name in _UNITS}
        # What each context is worth stays as it was, so the ROM gets the units that were trained.
        contexts = replace(tuned.contexts, worth=self._base.contexts.worth)
        network = replace(tuned.network, weights=weights | narrow)
        return replace(tuned, network=network, contexts=contexts).corrected(
            self._scored[self._is_corrected], corrections[self._is_corrected]
        )
