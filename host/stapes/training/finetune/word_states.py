"""Gives the HMM states of a grammar's words output units of their own, where the ROM has room.

These word states are trained under a second softmax, beside the phonemes' states. The decoder
scores each by a mixture of the two, because people stray further from a word's usual sound than
the generator does.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.checkpoint import Checkpoint
from stapes.acoustic.tdnn import Floats, Network
from stapes.acoustic.units import (
    NEIGHBOUR_SHIFT,
    SILENCE,
    STATE_UNITS,
    STATES,
    UNKNOWN,
    Pronunciation,
    WordState,
    hmm_states,
    in_context,
    word_states,
)
from stapes.training.data.labelled import LabelledBatch
from stapes.training.finetune.frame_loss import state_gradients

# The softmax has a class for silence, one for all other speech, and then the word states.
_OTHER, _FIRST = 1, 2
_WORD_WEIGHT = 0.4  # in the mixture, whose rest is the context-dependent phoneme state
_UNITS = "units", "unit bias"


class WordStates:
    """Numbers the states of some pronunciations, as labels that follow the phonemes' states."""

    def __init__(self, ways: Iterable[Pronunciation]) -> None:
        self._ways = dict.fromkeys(ways)
        found = {
            key: state
            for way in self._ways
            for key, state in zip(word_states(way), in_context(way), strict=True)
        }
        self._labels: dict[WordState, int] = {key: STATES + n for n, key in enumerate(found)}
        self._neighbours, units = np.divmod([*found.values()], 1 << NEIGHBOUR_SHIFT)
        self._parents = units - STATE_UNITS.start

    def __len__(self) -> int:
        return len(self._labels)

    def labelled(
        self, states: NDArray[np.integer], words: Sequence[Pronunciation]
    ) -> NDArray[np.int16]:
        """Relabel the frames of an utterance that passes through every state of `words`."""
        order = [SILENCE]
        for way in words:
            own = way in self._ways
            order += [self._labels[key] for key in word_states(way)] if own else hmm_states(way)
        begun = np.cumsum((np.diff(states, prepend=SILENCE) != 0) & (states != SILENCE))
        return np.array(order, np.int16)[begun * (states != SILENCE)]

    def phonemes(self, batch: LabelledBatch) -> LabelledBatch:
        """Return a batch with each word state's label replaced by that of its phoneme's state."""
        table = np.array([*range(STATES), *self._parents, UNKNOWN], np.int8)  # UNKNOWN is -1
        return replace(batch, states=table[batch.states])

    def widened(self, network: Network) -> Network:
        """Add the softmax's units after the others. A word state starts as its phoneme's state."""
        sources = STATE_UNITS.start + np.array([SILENCE, SILENCE, *self._parents])
        units, bias = (network.weights[name] for name in _UNITS)
        more, more_bias = units[:, sources], bias[sources]
        more[:, _OTHER], more_bias[_OTHER] = 0, -1
        more_bias[_FIRST:] -= np.log(np.bincount(self._parents)[self._parents])
        added = np.hstack([units, more]), np.hstack([bias, more_bias])
        return replace(network, weights=network.weights | dict(zip(_UNITS, added, strict=True)))

    def gradients(self, scores: Floats, labels: NDArray[np.integer]) -> Floats:
        """The gradients of the cross-entropy, given the scores of the added units."""
        classes = np.where(labels < STATES, _OTHER * (labels != SILENCE), labels - STATES + _FIRST)
        return state_gradients(scores, classes)[0]

    def folded(self, tuned: Checkpoint, labels: NDArray[np.integer]) -> Checkpoint:
        """Turn the added units into corrections. `labels` show how common each word state is."""
        counts = 1 + np.bincount(labels[labels >= STATES] - STATES, minlength=len(self))
        weights, parents = tuned.network.weights, self._parents
        units = np.vstack([weights[name] for name in _UNITS]).T
        changes = units[STATE_UNITS.stop + _FIRST :] - units[STATE_UNITS.start + parents]
        changes[:, -1] -= np.log(counts / np.bincount(parents, counts)[parents])
        contexts = tuned.contexts.units[parents, self._neighbours] * (self._neighbours > 0)[:, None]
        mixed = _WORD_WEIGHT * changes + (1 - _WORD_WEIGHT) * contexts
        narrow = {name: weights[name][..., : STATE_UNITS.stop] for name in _UNITS}
        return replace(
            tuned,
            network=replace(tuned.network, weights=weights | narrow),
            word_units=dict(zip(self._labels, mixed, strict=True)),
        )
