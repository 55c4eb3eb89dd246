"""The loss on whole words, and its gradient for each of the network's scores.

A word's score is that of its best path, as in the decoder, and the filler scores 0. The loss is the
cross-entropy of a softmax over those scores, so no alignment is needed.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from stapes.acoustic.tdnn import Floats
from stapes.training.data.pool import Indices
from stapes.training.data.word_batches import NO_WORD, WordBatch
from stapes.training.finetune.frame_loss import voice_activity_gradients

_ALONE_WEIGHT = 0.5
_CREEP_WEIGHT = 0.004
_CREEP_FLOOR = -0.3
# The right word's path must cover nearly all of it, or its first and last sounds would not count.
_SLACK_STEPS = 6
_NONE_INSIDE = np.zeros((0, 0), np.bool_)


@njit(nogil=True, cache=True)
def best_path(scores: Floats, units: Indices, states: Indices, slack: int) -> float:
    """Return the Viterbi score of a chain of `units`, through `scores` of [steps, units].

    The path starts within `slack` steps of the first and ends within as many of the last. `states`
    is filled with its backtrace: the state at each step, or -1 outside the path.
    """
    path = np.full(len(units), -np.inf, np.float32)
    moved = np.empty((len(scores), len(units)), np.bool_)
    best, end = -1e4, -1
    for step in range(len(scores)):
        for state in range(len(units) - 1, -1, -1):
            before = path[state - 1] if state else 0 if step <= slack else -np.inf
            moved[step, state] = before >= path[state]
            path[state] = max(before, path[state]) + scores[step, units[state]]
        if path[-1] > best and step >= len(scores) - 1 - slack:
            best, end = path[-1], step
    states[:] = -1
    state = len(units) - 1
    while end >= 0 and state >= 0:
        states[end] = state
        state -= moved[end, state]
        end -= 1
    return best


@njit(nogil=True, cache=True)
def _word_loss(
    scores: Floats,
    units: Indices,
    chains: Indices,
    labels: Indices,
    windows: Indices,
    margin: float,
    inside: NDArray[np.bool_],
    absent: NDArray[np.bool_],
    gradients: Floats,
) -> Floats:
    """Add the loss's gradients to `gradients`, and return each example's probability of error.

    The units of word w are units[chains[w]:chains[w + 1]]. `absent` has the words that take no
    part in each example.
    """
    steps, count, _ = scores.shape
    words = len(chains) - 1
    errors = np.empty(count, np.float32)
    states = np.empty((words, steps), np.int64)
    totals = np.zeros(words + 1)  # the last is NO_WORD's
    for example in range(count):
        label = labels[example]
        states[:] = -1
        for word in range(words):
            own = units[chains[word] : chains[word + 1]]
            start, stop, slack = 0, steps, steps
            if word == label:
                stop, slack = windows[example, 1], _SLACK_STEPS
                start = max(min(windows[example, 0], stop - len(own)), 0)
            totals[word] = best_path(
                scores[start:stop, example], own, states[word, start:stop], slack
            )
        totals[:words][absent[example]] = -1e4
        excused = np.zeros(words + 1, np.bool_)
        for word in range(len(inside) if 0 <= label < len(inside) else 0):
            excused[word] = word != label and inside[word, label]
            if excused[word] and inside[label, word]:  # nothing can tell a homophone from it
                totals[word] = -1e4
        # The right word must beat the filler by the margin, and every other word lose by it.
        totals[:words] += margin
        totals[label] -= 2 * margin * (label != NO_WORD)
        probabilities = np.exp(totals - totals.max())
        probabilities /= probabilities.sum()
        errors[example] = 1 - probabilities[label]
        probabilities[label] -= 1
        # Spotting judges each word by itself, so each must also be on the right side of 0.
        alone = 0.5 + 0.5 * np.tanh(totals / 2)
        alone[label] -= 1
        alone[excused] = 0  # a word that is part of the right one really was said
        probabilities += _ALONE_WEIGHT * alone
        for word in range(words):
            for step in range(steps):
                if states[word, step] >= 0 and abs(probabilities[word]) > 1e-7:
                    gradients[step, example, units[chains[word] + states[word, step]]] += (
                        probabilities[word]
                    )
    return errors


def word_gradients(
    scores: Floats,
    chains: Sequence[Sequence[int]],
    batch: WordBatch,
    own: slice,
    margin: float = 0,
    inside: NDArray[np.bool_] = _NONE_INSIDE,
    unrecorded: Sequence[int] = (),
) -> tuple[Floats, NDArray[np.float32]]:
    """Return the loss's gradient for each score, and each example's probability of error.

    `chains` has each word's units. Only those in `own` are trained; the others belong to typed
    words, which take part only as rivals. `inside[a, b]` says that the sounds of word a occur in
    word b, and may cover only the first words. The `unrecorded` words take no part in recorded
    examples, where they would always be wrong and so would learn to reject every real voice.
    """
    gradients = np.zeros_like(scores)
    edges = np.cumsum([0, *map(len, chains)])
    absent = np.outer(batch.recorded, np.isin(np.arange(len(chains)), unrecorded))
    errors = _word_loss(
        scores,
        np.concatenate(chains),
        edges,
        batch.labels,
        batch.windows,
        margin,
        inside,
        absent,
        gradients,
    )
    gradients[..., : own.start] = 0
    # Away from speech every state must score below zero, or paths would creep up in a quiet room.
    step = np.arange(len(scores))[:, None]
    in_word = (
        (batch.labels != NO_WORD) & (step >= batch.windows[:, 0]) & (step < batch.windows[:, 1])
    )
    idle = ~(batch.speech | in_word)
    creeping = (scores[..., own] > _CREEP_FLOOR) & idle[..., None]
    gradients[..., own] += creeping * np.float32(_CREEP_WEIGHT)
    gradients[..., 0] = voice_activity_gradients(scores[..., 0], batch.speech)
    return gradients, errors
