"""The forward-backward algorithm over a graph of words, for a whole batch at once.

Any path may begin and end in any state, because an example is only a stretch of a sentence. The
examples are the last axis of every array, so that the inner loops are vectorised.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from stapes.acoustic.tdnn import Floats

PAUSE = 0  # the unit of the state in which a path waits after a word

# These keep every probability out of the denormal range, where arithmetic is far slower.
_LEAST_FORWARD, _LEAST_BACKWARD = np.float32(1e-20), np.float32(1e-15)


class Trellis(NamedTuple):
    """The states of each word's left-to-right HMM, each followed by a state for a pause."""

    units: NDArray[np.int64]  # for each state, the unit that scores it
    skippable: Floats  # for each state, 1 if a path may skip it and otherwise 0
    starts: NDArray[np.int64]  # each word's first state, and then the number of states
    follows: Floats  # [words, words]: the weight of going from one to the next


@njit(nogil=True, cache=True, fastmath=True)
def occupancies(trellis: Trellis, likelihoods: Floats, weights: Floats) -> Floats:
    """Return the posterior of each of [steps, units, examples], given their likelihoods.

    `weights` are further factors for [steps, a pause and then each word, examples].
    """
    units, skippable, starts, follows = trellis
    steps, _, count = likelihoods.shape
    forward = _forward(trellis, likelihoods, weights)
    found = np.zeros_like(likelihoods)
    backward = np.ones((len(units), count), np.float32)
    ahead = np.zeros((len(units) + 2, count), np.float32)
    for step in range(steps - 1, -1, -1):
        total = np.zeros(count, np.float32)
        for word in range(len(follows)):
            for state in range(starts[word], starts[word + 1]):
                unit = units[state]
                weight = weights[step, 0 if unit == PAUSE else word + 1]
                for n in range(count):
                    found[step, unit, n] += forward[step + 1, state, n] * backward[state, n]
                    own = backward[state, n] * likelihoods[step, unit, n] * weight[n]
                    ahead[state, n] = own + _LEAST_BACKWARD
                    total[n] += ahead[state, n]
        found[step] /= found[step].sum(0)
        onward, scale = follows @ ahead[starts[:-1]], 1 / total
        for word in range(len(follows)):
            pause = starts[word + 1] - 1
            for state in range(starts[word], pause + 1):
                moves = np.float32(state < pause)
                skips = skippable[state + 1] if state + 2 <= pause else np.float32(0)
                leaves = np.float32(1) if state + 1 >= pause else skips * (state + 2 == pause)
                for n in range(count):
                    own = (
                        ahead[state, n] + moves * ahead[state + 1, n] + skips * ahead[state + 2, n]
                    )
                    backward[state, n] = (own + leaves * onward[word, n]) * scale[n]
    return found


@njit(nogil=True, cache=True, fastmath=True)
def _forward(trellis: Trellis, likelihoods: Floats, weights: Floats) -> Floats:
    """The forward probabilities of [steps + 1, states, examples], each step to its own scale."""
    units, skippable, starts, follows = trellis
    steps, _, count = likelihoods.shape
    forward = np.empty((steps + 1, len(units), count), np.float32)
    forward[0] = 1 / len(units)
    leaving, total = np.empty((len(follows), count), np.float32), np.ones(count, np.float32)
    for step in range(steps):
        before, scaled = forward[step], likelihoods[step] / total
        for word in range(len(follows)):
            pause = starts[word + 1] - 1
            skips = skippable[pause - 1] if pause - 2 >= starts[word] else np.float32(0)
            for n in range(count):
                own = before[pause, n] + before[pause - 1, n]
                leaving[word, n] = own + skips * before[pause - 2, n]
        entering, total = follows.T @ leaving, np.zeros(count, np.float32)
        for word in range(len(follows)):
            for state in range(starts[word], starts[word + 1]):
                unit = units[state]
                weight = weights[step, 0 if unit == PAUSE else word + 1]
                last = entering[word] if state == starts[word] else before[state - 1]
                skips = skippable[state - 1] if state - 2 >= starts[word] else np.float32(0)
                for n in range(count):
                    own = before[state, n] + last[n] + skips * before[state - 2, n]
                    own = own * scaled[unit, n] * weight[n] + _LEAST_FORWARD
                    forward[step + 1, state, n] = own
                    total[n] += own
    return forward
