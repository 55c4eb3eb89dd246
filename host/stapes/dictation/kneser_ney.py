"""Estimates a trigram model with interpolated, modified Kneser-Ney smoothing (Chen and Goodman)."""

import numpy as np
from numpy.typing import NDArray

from stapes.dictation.trigram import (
    NEVER,
    NO_WORD,
    START,
    WORD_BITS,
    Keys,
    Trigram,
    suffixes,
    trigram_keys,
)

_SMALL_TEXT_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


def estimate(words: list[str], tokens: NDArray[np.integer]) -> Trigram:
    """Return the model of a text, which is given as ids with END after each sentence."""
    seen = trigram_keys(tokens)
    opens = seen >> 2 * WORD_BITS == NO_WORD
    trigrams = np.unique(seen[~opens], return_counts=True)
    # A shorter n-gram counts the different words that come before it. None comes before START.
    endings = suffixes(np.concatenate([trigrams[0], seen[opens]]), 2)
    bigrams = np.unique(endings, return_counts=True)
    unigrams = np.arange(len(words)), np.bincount(suffixes(bigrams[0], 1), minlength=len(words))

    probabilities = [_interpolated(*unigrams, np.full(len(words), 1 / (len(words) - 1)))]
    probabilities.append(_interpolated(*bigrams, probabilities[0][suffixes(bigrams[0], 1)]))
    lower = probabilities[1][np.searchsorted(bigrams[0], suffixes(trigrams[0], 2))]
    probabilities.append(_interpolated(*trigrams, lower))
    scores = [np.log(own) for own in probabilities]
    scores[0][START] = NEVER
    return Trigram.normalised(words, [unigrams[0], bigrams[0], trigrams[0]], scores)


def _interpolated(keys: Keys, counts: NDArray[np.integer], lower: NDArray) -> NDArray[np.float64]:
    """Discount each count, and share what its history saves by the lower order's probabilities."""
    discounts = _discounts(counts)[np.minimum(counts, 3)]
    history = np.cumsum(np.diff(keys >> WORD_BITS, prepend=-1) != 0) - 1
    totals, saved = (np.bincount(history, own)[history] for own in (counts, discounts))
    return (counts - discounts + saved * lower) / totals


def _discounts(counts: NDArray[np.integer]) -> NDArray[np.float64]:
    """Return the discounts for counts of zero, one, two, and three or more."""
    having = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not having.all():
        return _SMALL_TEXT_DISCOUNTS
    count = np.arange(1, 4)
    scale = having[0] / (having[0] + 2 * having[1])
    discounts = count - (count + 1) * scale * having[1:] / having[:3]
    return np.append(0, discounts) if (discounts > 0).all() else _SMALL_TEXT_DISCOUNTS
