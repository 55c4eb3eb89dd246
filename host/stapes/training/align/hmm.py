"""Hidden Markov models: how likely a sound is, the best path through it, and learning from it.

A model has states, and arcs between them. What a state emits is the caller's business: every
function takes `likelihoods`, the chance of what was observed at each step in each state, as
[steps, states]. Arcs are a list and not a matrix, because a sentence has hundreds of states with
two or three arcs each.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

Probabilities = NDArray[np.float64]
States = NDArray[np.int64]


class Hmm(NamedTuple):
    start: Probabilities  # of each state being the first
    end: Probabilities  # 1 for each state that may be the last, and otherwise 0
    sources: States  # of each arc
    targets: States
    probabilities: Probabilities


def from_matrix(start: ArrayLike, transitions: ArrayLike) -> Hmm:
    """A model that goes from state i to j with the chance transitions[i][j], and ends anywhere."""
    matrix = np.asarray(transitions, np.float64)
    sources, targets = map(np.ascontiguousarray, np.nonzero(matrix))
    first = np.asarray(start, np.float64)
    return Hmm(first, np.ones(len(matrix)), sources, targets, matrix[sources, targets])


@njit(nogil=True, cache=True)
def forward(hmm: Hmm, likelihoods: Probabilities) -> tuple[float, Probabilities]:
    """The log of the observations' probability, and each state's chance given those so far.

    Each step's chances are scaled to add up to 1, so a long sound does not underflow. The log is
    minus infinity if no path fits.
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
    """The log of the best path's probability, and its state at each step."""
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
    """One round of learning from observations that some path fits.

    Returns a model that makes them at least as likely, and each state's chance at each step given
    all of them. Those are the weights with which the caller should fit what the states emit.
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
