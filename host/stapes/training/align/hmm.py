"""The forward, Viterbi and Baum-Welch algorithms for hidden Markov models (HMMs).

A model has states, and arcs between them. The emission model belongs to the caller: every algorithm
takes `likelihoods`, the probability of each step's observation in each state, as [steps, states].
Arcs are a list and not a matrix, because a sentence has hundreds of states with two or three arcs
each.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

Probabilities = NDArray[np.float64]
States = NDArray[np.int64]


class Hmm(NamedTuple):
    """An HMM's states and transitions. The last three fields have an entry for each arc."""

    start: Probabilities  # of each state being the first
    end: Probabilities  # 1 for each state that may be the last, and otherwise 0
    sources: States  # of each arc
    targets: States
    probabilities: Probabilities


def from_matrix(start: ArrayLike, transitions: ArrayLike) -> Hmm:
    """Make an HMM that goes from state i to state j with the probability transitions[i][j].

    A path may end in any state.
    """
    matrix = np.asarray(transitions, np.float64)
    sources, targets = map(np.ascontiguousarray, np.nonzero(matrix))
    first = np.asarray(start, np.float64)
    return Hmm(first, np.ones(len(matrix)), sources, targets, matrix[sources, targets])


@njit(nogil=True, cache=True)
def forward(hmm: Hmm, likelihoods: Probabilities) -> tuple[float, Probabilities]:
    """Run the forward algorithm.

    Returns the log probability of the observations, which is minus infinity if no path fits, and
    each state's posterior at each step given the observations so far. Each step's probabilities are
    scaled to add up to 1, so a long recording does not underflow.
    """
    so_far = np.zeros(likelihoods.shape)
    total = 0.0
    for step in range(len(likelihoods)):
        if step:
            for arc in range(len(hmm.probabilities)):
                before = so_far[step - 1, hmm.sources[arc]]
                so_far[step, hmm.targets[arc]] += before * hmm.probabilities[arc]
        else:
            so_far[0] = hmm.start
        so_far[step] *= likelihoods[step]
        scale = so_far[step].sum()
        if scale == 0:
            return -np.inf, so_far
        so_far[step] /= scale
        total += np.log(scale)
    return total + np.log((so_far[-1] * hmm.end).sum()), so_far


@njit(nogil=True, cache=True)
def viterbi(hmm: Hmm, likelihoods: Probabilities) -> tuple[float, States]:
    """Return the log probability of the best path, and its state at each step."""
    steps, count = likelihoods.shape
    arc_logs = np.log(hmm.probabilities)
    came_from = np.zeros((steps, count), np.int32)
    best = np.log(hmm.start * likelihoods[0])
    for step in range(1, steps):
        reached = np.full(count, -np.inf)
        for arc in range(len(arc_logs)):
            source, target = hmm.sources[arc], hmm.targets[arc]
            if best[source] + arc_logs[arc] > reached[target]:
                reached[target] = best[source] + arc_logs[arc]
                came_from[step, target] = source
        best = reached + np.log(likelihoods[step])
    best += np.log(hmm.end)
    path = np.full(steps, best.argmax())
    for step in range(steps - 1, 0, -1):
        path[step - 1] = came_from[step, path[step]]
    return best.max(), path


@njit(nogil=True, cache=True)
def baum_welch(hmm: Hmm, likelihoods: Probabilities) -> tuple[Hmm, Probabilities]:
    """Re-estimate the model once, from observations that some path fits.

    Returns a model that makes them at least as likely, and each state's posterior at each step
    given all of them. The caller should weight the observations by those to fit its emission model.
    """
    _, occupancy = forward(hmm, likelihoods)
    uses = np.zeros(len(hmm.probabilities))
    ahead = hmm.end.copy()  # how likely the observations still to come are, from each state
    for step in range(len(likelihoods) - 1, -1, -1):
        ahead /= (occupancy[step] * ahead).sum()
        occupancy[step] *= ahead
        if step:
            onward = (ahead * likelihoods[step])[hmm.targets] * hmm.probabilities
            used = occupancy[step - 1][hmm.sources] * onward
            uses += used / used.sum()
            ahead = np.bincount(hmm.sources, onward, len(ahead))
            ahead[occupancy[step - 1] < 1e-280] = 0  # or a state that is never reached overflows
    leaving = np.bincount(hmm.sources, uses, len(ahead))[hmm.sources]
    probabilities = np.where(leaving > 0, uses / np.maximum(leaving, 1e-300), hmm.probabilities)
    return Hmm(occupancy[0].copy(), hmm.end, hmm.sources, hmm.targets, probabilities), occupancy
