"""A back-off trigram language model, held in sorted arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

# An n-gram's key has this many bits for each word, with the last word in the lowest.
WORD_BITS = 21
NO_WORD = (1 << WORD_BITS) - 1  # stands in a history that is shorter than two words
MARKS: tuple[str, ...] = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(len(MARKS))
NEVER = -99 * np.log(10)  # the score that ARPA files give to a word that cannot come

_LEAST_LEFT = 1e-4  # rounded probabilities may leave a history nothing to back off with

Keys = NDArray[np.int64]
Logs = NDArray[np.float32]


@dataclass(frozen=True)
class Order:
    """The n-grams of one length, sorted by key. Scores and back-off weights are natural logs."""

    keys: Keys
    scores: Logs
    backoffs: Logs

    def find(self, keys: Keys) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Return the index of each key that is here, and a mask of those keys."""
        at = np.searchsorted(self.keys, keys)
        found = at < len(self.keys)
        found[found] = self.keys[at[found]] == keys[found]
        return at[found], found


@dataclass(frozen=True, repr=False)
class Trigram:
    """`words` starts with MARKS, and has each word as it is written. A word's id is its index."""

    words: list[str]
    orders: tuple[Order, ...]

    @classmethod
    def normalised(
        cls, words: list[str], keys: Sequence[Keys], scores: Sequence[NDArray[np.floating]]
    ) -> "Trigram":
        """Make a model whose back-off weights give every history a total probability of one.

        The history of each n-gram must itself be among the `keys`.
        """
        unigrams = scores[0] - np.log(np.exp(scores[0].astype(float)).sum())
        orders = tuple(
            Order(own, logs.astype(np.float32), np.zeros(len(own), np.float32))
            for own, logs in zip(keys, [unigrams, *scores[1:]], strict=True)
        )
        model = cls(words, orders)
        for length in (1, 2):
            shorter, longer = orders[length - 1], orders[length]
            history = np.searchsorted(shorter.keys, longer.keys >> WORD_BITS)
            lower = model.scores(suffixes(longer.keys, length), length)
            left, left_lower = (
                np.maximum(1 - np.bincount(history, np.exp(own), len(shorter.keys)), _LEAST_LEFT)
                for own in (longer.scores.astype(float), lower.astype(float))
            )
            shorter.backoffs[:] = np.log(left / left_lower)
        return model

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id of each word, by its lower case."""
        return {word.lower(): at for at, word in reversed(list(enumerate(self.words)))}

    def scores(self, keys: Keys, length: int = 3) -> Logs:
        """Return the log probability of the last word of each n-gram, given the others."""
        order = self.orders[length - 1]
        if length == 1:
            return order.scores[keys]
        at, found = order.find(keys)
        scores = np.empty(len(keys), np.float32)
        scores[found] = order.scores[at]
        unseen = keys[~found]
        lower = self.scores(suffixes(unseen, length - 1), length - 1)
        at, has_history = self.orders[length - 2].find(unseen >> WORD_BITS)
        lower[has_history] += self.orders[length - 2].backoffs[at]
        scores[~found] = lower
        return scores

    def perplexity(self, sentences: Sequence[Sequence[str]]) -> float:
        """Return the perplexity of the words and of each sentence's end. New words are <unk>."""
        ids = (
            [*(self.ids.get(word.lower(), UNKNOWN) for word in sentence), END]
            for sentence in sentences
        )
        keys = trigram_keys(np.concatenate(list(ids)))
        return float(np.exp(-self.scores(keys).mean(dtype=float)))

    def commonest(self, count: int) -> "Trigram":
        """Return the model for just its first `count` words."""
        size = min(len(MARKS) + count, len(self.words))
        kept = [
            np.all([own < size for own in word_ids(order.keys, length)], axis=0)
            for length, order in enumerate(self.orders, 1)
        ]
        return self.only(kept, self.words[:size])

    def only(self, kept: Sequence[NDArray[np.bool_]], words: list[str]) -> "Trigram":
        """Return the model with the n-grams that are marked in a mask for each order."""
        keys = [order.keys[mask] for order, mask in zip(self.orders, kept, strict=True)]
        scores = [order.scores[mask] for order, mask in zip(self.orders, kept, strict=True)]
        return Trigram.normalised(words, keys, scores)


def word_list(words: Sequence[str]) -> Trigram:
    """Return a model in which all these words are equally likely, whatever came before."""
    none = np.zeros(0, np.int64)
    scores = np.zeros(len(MARKS) + len(words))
    scores[START] = NEVER
    keys = [np.arange(len(scores)), none, none]
    return Trigram.normalised([*MARKS, *words], keys, [scores, np.zeros(0), np.zeros(0)])


def suffixes(keys: Keys, length: int) -> Keys:
    """Return the keys of the last `length` words."""
    return keys & (1 << WORD_BITS * length) - 1


def word_ids(keys: Keys, length: int) -> list[Keys]:
    """Return the ids of the first words of the n-grams, then those of the second, and so on."""
    return [keys >> WORD_BITS * place & NO_WORD for place in reversed(range(length))]


def packed(ids: Sequence[NDArray[np.integer]]) -> Keys:
    """The inverse of `word_ids`."""
    keys = np.zeros(len(ids[0]), np.int64)
    for own in ids:
        keys = keys << WORD_BITS | own
    return keys


def trigram_keys(tokens: NDArray[np.integer]) -> Keys:
    """Return each token with its history, for a text whose sentences each finish with END."""
    second = np.roll(tokens, 1)
    second[second == END] = START
    first = np.where(second == START, NO_WORD, np.roll(second, 1))
    return packed([first, second, tokens])
