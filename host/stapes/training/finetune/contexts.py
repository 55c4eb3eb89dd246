"""Makes the monophone states context-dependent, with no further training.

A phoneme's first HMM state is coloured by the phoneme before it, and its second by the one after.
Within a state, the last bottleneck's outputs are modelled as a Gaussian whose mean the neighbouring
phoneme shifts. The log-likelihood ratio for that neighbour is then linear in those outputs, so it
can be added to the weights of the state's output unit.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.checkpoint import Contexts
from stapes.acoustic.tdnn import Network
from stapes.acoustic.units import NEIGHBOURS, SILENCE, STATES, UNKNOWN
from stapes.training.data.labelled import LabelledBatch

# The priors count as this many steps that show no shift, so a rare context moves little.
_MEAN_PRIOR, _SPREAD_PRIOR = 100, 2000
_WEIGHT = 0.5  # Steps that follow one another are not independent evidence.


def fit_contexts(network: Network, batches: Iterable[LabelledBatch]) -> Contexts:
    """Fit a correction for each state beside each phoneme, and the nats that it gains."""
    found = [_labelled(network, batch) for batch in batches]
    features, states, neighbours = map(np.concatenate, zip(*found, strict=True))
    size = features.shape[1]
    units, worth = np.zeros((STATES, NEIGHBOURS, size + 1)), np.zeros((STATES, NEIGHBOURS))
    usual = _SPREAD_PRIOR * np.cov(features[:: len(found)].T) / 2
    for state in np.unique(states):
        own = features[states == state].astype(float)
        mean, members = own.mean(0), neighbours[states == state] == np.arange(NEIGHBOURS)[:, None]
        own -= mean
        moves = members @ own / (members.sum(1, keepdims=True) + _MEAN_PRIOR)
        spread = (own.T @ own + usual) / (len(own) + _SPREAD_PRIOR)
        weights = _WEIGHT * np.linalg.solve(spread, moves.T).T
        units[state] = np.column_stack([weights, -(weights * (mean + moves / 2)).sum(1)])
        worth[state] = (weights * moves).sum(1) / 2
    return Contexts(units.astype(np.float16), worth.astype(np.float16))


def _labelled(network: Network, batch: LabelledBatch) -> tuple[NDArray, NDArray, NDArray]:
    """The bottleneck's outputs, the state and its neighbour, for each step where they are known."""
    states = batch.states.transpose(0, 2, 1).reshape(-1, batch.states.shape[1])
    beside = np.where(states % 2, _before(states), _before(states[::-1])[::-1])
    known = (states > SILENCE) & (beside != UNKNOWN)
    known[::2] = False  # a step's two frames have the same features
    features = np.repeat(network.run(batch.inputs).features, 2, 0)
    return features[known], states[known], (beside[known] + 1) // 2


def _before(states: NDArray[np.integer]) -> NDArray[np.integer]:
    """For each frame, the state that came before its run of one state."""
    changes = np.diff(states, axis=0, prepend=states[:1]) != 0
    starts = np.maximum.accumulate(changes * np.arange(len(states))[:, None])
    return np.where(starts, np.take_along_axis(states, starts - 1, 0), UNKNOWN)
