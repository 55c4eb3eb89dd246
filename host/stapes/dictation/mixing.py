"""Mixes a user's text into a language model, with a weight that is chosen on held-out text."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stapes.dictation.kneser_ney import estimate
from stapes.dictation.text import Text
from stapes.dictation.trigram import (
    END,
    NEVER,
    UNKNOWN,
    Order,
    Trigram,
    packed,
    trigram_keys,
    word_ids,
)

_FOLDS = 5
_MOST_HELD_TOKENS = 20_000
# A list of terms predicts none of its own held-out lines, and yet they are wanted. At the other
# end, nobody dictates only what they have already written.
_WEIGHTS = np.arange(0.1, 0.81, 0.01)
# A word that is rarer than this in the general model is written as the user writes it.
_RARE_SCORE = np.log(2e-5)


@dataclass(frozen=True, repr=False)
class Mixture:
    model: Trigram
    weight: float  # the text's share of each probability
    new_words: int


def with_text(general: Trigram, text: Text) -> Mixture:
    """Return the general model with the text's words and counts mixed in."""
    weight = _best_weight(general, text)
    model = interpolated(general, estimate(text.words, text.tokens), weight)
    return Mixture(model, weight, len(model.words) - len(general.words))


def interpolated(general: Trigram, other: Trigram, weight: float) -> Trigram:
    """Return one back-off model that has the weighted mean for each n-gram of either model."""
    words, ids = list(general.words), []
    for word in other.words:
        ids.append(at := general.ids.get(word.lower(), len(words)))
        if at == len(words):
            words.append(word)
        elif general.orders[0].scores[at] < _RARE_SCORE and not word.islower():
            words[at] = word
    models = [
        _renumbered(general, np.arange(len(general.words)), words),
        _renumbered(other, np.array(ids), words),
    ]
    keys = [_union(*(model.orders[at].keys for model in models)) for at in range(3)]
    scores = [
        _mean(models[0].scores(own, length), models[1].scores(own, length), weight)
        for length, own in enumerate(keys, 1)
    ]
    return Trigram.normalised(words, keys, scores)


def _mean(general: NDArray, other: NDArray, weight: float) -> NDArray:
    return np.logaddexp(general + np.log1p(-weight), other + np.log(weight))


def _union(*sorted_keys: NDArray[np.int64]) -> NDArray[np.int64]:
    keys = np.sort(np.concatenate(sorted_keys), kind="stable")
    return keys[np.diff(keys, prepend=-1) != 0]


def _renumbered(model: Trigram, ids: NDArray[np.integer], words: list[str]) -> Trigram:
    """Return the model over a larger lexicon, whose other words it never predicts."""
    scores, backoffs = np.full(len(words), NEVER, np.float32), np.zeros(len(words), np.float32)
    scores[ids], backoffs[ids] = model.orders[0].scores, model.orders[0].backoffs
    orders = [Order(np.arange(len(words)), scores, backoffs)]
    for length, order in enumerate(model.orders[1:], 2):
        keys = packed([ids[own] for own in word_ids(order.keys, length)])
        by_key = np.argsort(keys, kind="stable")
        orders.append(Order(keys[by_key], order.scores[by_key], order.backoffs[by_key]))
    return Trigram(words, tuple(orders))


def _best_weight(general: Trigram, text: Text) -> float:
    """Choose the weight by cross-validation, with each fold a run of whole sentences."""
    ends = np.flatnonzero(text.tokens == END) + 1
    edges = [0, *(own[-1] for own in np.array_split(ends, _FOLDS) if len(own))]
    if len(edges) < 3:
        return float(_WEIGHTS[0])
    known = np.array([general.ids.get(word.lower(), UNKNOWN) for word in text.words])
    totals, held_tokens = np.zeros(len(_WEIGHTS)), 0
    for start, end in pairwise(edges):
        held, rest = text.tokens[start:end], np.delete(text.tokens, slice(start, end))
        seen = np.isin(held, rest)
        theirs = np.where(known[held] != UNKNOWN, general.scores(trigram_keys(known[held])), NEVER)
        ours = np.where(seen, estimate(text.words, rest).scores(trigram_keys(held)), NEVER)
        either = seen | (known[held] != UNKNOWN)
        totals += [_mean(theirs[either], ours[either], weight).sum() for weight in _WEIGHTS]
        held_tokens += len(held)
        if held_tokens > _MOST_HELD_TOKENS:
            break
    return float(_WEIGHTS[totals.argmax()])
