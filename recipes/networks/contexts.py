"""Measures how each half of a phoneme sounds beside each neighbour.

A first half is coloured by the phoneme before it, and a second by the one after. Within a half,
the network's features are taken as Gaussian, with a mean that the neighbour moves. The log of the
odds that this gives the neighbour is linear, so it can be added to the half's output unit.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from stapes.training.align import HALVES, SILENCE, UNKNOWN
from stapes.training.base import Contexts
from stapes.training.network import Network
from stapes.training.spoken import Staged

_NEIGHBOURS = 1 + HALVES // 2
# Steps that count for "no different", so that what is rare moves little.
_MEAN_PRIOR, _SPREAD_PRIOR = 100, 2000
_WEIGHT = 0.5  # steps that follow one another are not independent evidence


def fit_contexts(network: Network, lessons: Iterable[Staged]) -> Contexts:
    found = [_labelled(network, staged) for staged in lessons]
    features, halves, neighbours = map(np.concatenate, zip(*found, strict=True))
    size = features.shape[1]
    units, worth = np.zeros((HALVES, _NEIGHBOURS, size + 1)), np.zeros((HALVES, _NEIGHBOURS))
    usual = _SPREAD_PRIOR * np.cov(features[:: len(found)].T) / 2
    for half in np.unique(halves):
        own = features[halves == half].astype(float)
        mean, members = own.mean(0), neighbours[halves == half] == np.arange(_NEIGHBOURS)[:, None]
        own -= mean
        moves = members @ own / (members.sum(1, keepdims=True) + _MEAN_PRIOR)
        spread = (own.T @ own + usual) / (len(own) + _SPREAD_PRIOR)
        weights = _WEIGHT * np.linalg.solve(spread, moves.T).T
        units[half] = np.column_stack([weights, -(weights * (mean + moves / 2)).sum(1)])
        worth[half] = (weights * moves).sum(1) / 2
    return Contexts(units.astype(np.float16), worth.astype(np.float16))


def _labelled(network: Network, staged: Staged) -> tuple[NDArray, NDArray, NDArray]:
    """The features, the half and its neighbour, for each frame of speech that has them."""
    halves = staged.halves.transpose(0, 2, 1).reshape(-1, staged.halves.shape[1])
    beside = np.where(halves % 2, _before(halves), _before(halves[::-1])[::-1])
    known = (halves > SILENCE) & (beside != UNKNOWN)
    known[::2] = False  # a step's two frames have the same features
    features = np.repeat(network.run(staged.inputs).features, 2, 0)
    return features[known], halves[known], (beside[known] + 1) // 2


def _before(halves: NDArray[np.int8]) -> NDArray[np.int8]:
    """What came before each frame's run of one half."""
    changes = np.diff(halves, axis=0, prepend=halves[:1]) != 0
    starts = np.maximum.accumulate(changes * np.arange(len(halves))[:, None])
    return np.where(starts, np.take_along_axis(halves, starts - 1, 0), UNKNOWN)
