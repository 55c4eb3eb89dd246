"""Measures how each half of a phoneme sounds beside each neighbour.

A first half is coloured by the phoneme before it, and a second by the one after. Within a half,
the network's features are taken as Gaussian, with a mean that the neighbour moves. The log of the
odds that this gives the neighbour is linear, so it can be added to the half's output unit.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.checkpoint import Contexts
from stapes.acoustic.tdnn import Network
from stapes.acoustic.units import SILENCE, STATES, UNKNOWN
from stapes.training.data.labelled import LabelledBatch

_NEIGHBOURS = 1 + STATES // 2
# Steps that count for "no different", so that what is rare moves little.
_MEAN_PRIOR, _SPREAD_PRIOR = 100, 2000
_WEIGHT = 0.5  # steps that follow one another are not independent evidence


def fit_contexts(network: Network, batches: Iterable[LabelledBatch]) -> Contexts:
    found = [_labelled(network, batch) for batch in batches]
    features, states, neighbours = map(np.concatenate, zip(*found, strict=True))
    size = features.shape[1]
    units, worth = np.zeros((STATES, _NEIGHBOURS, size + 1)), np.zeros((STATES, _NEIGHBOURS))
    usual = _SPREAD_PRIOR * np.cov(features[:: len(found)].T) / 2
    for state in np.unique(states):
        own = features[states == state].astype(float)
        mean, members = own.mean(0), neighbours[states == state] == np.arange(_NEIGHBOURS)[:, None]
        own -= mean
        moves = members @ own / (members.sum(1, keepdims=True) + _MEAN_PRIOR)
        spread = (own.T @ own + usual) / (len(own) + _SPREAD_PRIOR)
        weights = _WEIGHT * np.linalg.solve(spread, moves.T).T
        units[state] = np.column_stack([weights, -(weights * (mean + moves / 2)).sum(1)])
        worth[state] = (weights * moves).sum(1) / 2
    return Contexts(units.astype(np.float16), worth.astype(np.float16))


def _labelled(network: Network, batch: LabelledBatch) -> tuple[NDArray, NDArray, NDArray]:
    """The features, the half and its neighbour, for each frame of speech that has them."""
    states = batch.states.transpose(0, 2, 1).reshape(-1, batch.states.shape[1])
    beside = np.where(states % 2, _before(states), _before(states[::-1])[::-1])
    known = (states > SILENCE) & (beside != UNKNOWN)
    known[::2] = False  # a step's two frames have the same features
    features = np.repeat(network.run(batch.inputs).features, 2, 0)
    return features[known], states[known], (beside[known] + 1) // 2


def _before(states: NDArray[np.int8]) -> NDArray[np.int8]:
    """What came before each frame's run of one half."""
    changes = np.diff(states, axis=0, prepend=states[:1]) != 0
    starts = np.maximum.accumulate(changes * np.arange(len(states))[:, None])
    return np.where(starts, np.take_along_axis(states, starts - 1, 0), UNKNOWN)
