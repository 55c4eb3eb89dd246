"""Reads and writes the compact file that holds the general English model."""

import io
import re
import zipfile
from functools import cache

import numpy as np
from numpy.typing import NDArray

from stapes.dictation.trigram import WORD_BITS, Keys, Trigram, suffixes
from stapes.paths import DATA
from stapes.vocabulary.lexicon import entries

ENGLISH_FILE = DATA / "english.npz"

# Scores are stored in steps of the square root of their size, which is finest for likely words.
_STEP = 0.06
# The unigram probability of a word that is in the pronouncing dictionary and not in the text.
_UNSEEN_SCORE = np.log(5e-8)
_PLAIN_WORD = re.compile(r"[a-z]+(?:'[a-z]+)*")


@cache
def general_english() -> Trigram:
    """Return the shipped model. Its words come commonest first, and the dictionary's come last."""
    return decoded(ENGLISH_FILE.read_bytes(), [*filter(_PLAIN_WORD.fullmatch, entries())])


def encoded(model: Trigram) -> bytes:
    """Return the bytes of a model in which both pairs of words in each trigram are bigrams.

    Each history has the number of words that follow it, and those words are stored as gaps. A
    trigram's last word is first replaced by its rank among the words that follow the second.
    """
    _, bigrams, trigrams = (order.keys for order in model.orders)
    firsts = _first_bigrams(bigrams, len(model.words))
    ranks = np.searchsorted(bigrams, suffixes(trigrams, 2))
    ranks -= firsts[suffixes(trigrams >> WORD_BITS, 1)]
    histories = np.searchsorted(bigrams, trigrams >> WORD_BITS)
    arrays = {
        "words": np.frombuffer("\n".join(model.words).encode(), np.uint8),
        **_runs("bigram", bigrams >> WORD_BITS, suffixes(bigrams, 1), len(model.words)),
        **_runs("trigram", histories, ranks, len(bigrams)),
    }
    for length, order in enumerate(model.orders, 1):
        steps = np.rint(np.sqrt(np.maximum(-order.scores, 0)) / _STEP)
        arrays[f"scores_{length}"] = steps.clip(1, 255).astype(np.uint8)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, array in arrays.items():
            np.save(member := io.BytesIO(), array)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), zipfile.ZIP_LZMA)
    return content.getvalue()


def decoded(content: bytes, more_words: list[str]) -> Trigram:
    """Return the model that was `encoded`, with any of `more_words` that it lacks as rare words."""
    with np.load(io.BytesIO(content)) as file:
        arrays = dict(file)
    words = arrays["words"].tobytes().decode().split("\n")
    first, second = _from_runs(arrays, "bigram")
    bigrams = first << WORD_BITS | second
    histories, ranks = _from_runs(arrays, "trigram")
    third = second[_first_bigrams(bigrams, len(words))[second[histories]] + ranks]
    trigrams = bigrams[histories] << WORD_BITS | third
    scores = [-((arrays[f"scores_{length}"] * np.float32(_STEP)) ** 2) for length in (1, 2, 3)]
    known = {word.lower() for word in words}
    words += [word for word in more_words if word not in known]
    scores[0] = np.append(scores[0], np.full(len(words) - len(scores[0]), _UNSEEN_SCORE))
    return Trigram.normalised(words, [np.arange(len(words)), bigrams, trigrams], scores)


def _first_bigrams(bigrams: Keys, words: int) -> NDArray[np.intp]:
    return np.searchsorted(bigrams, np.arange(words) << WORD_BITS)


def _runs(name: str, histories: Keys, followers: Keys, size: int) -> dict[str, NDArray[np.uint8]]:
    opens = np.diff(histories, prepend=-1) != 0
    gaps = np.where(opens, followers, np.diff(followers, prepend=0))
    counts = np.bincount(histories, minlength=size)
    return {f"{name}_counts": _varints(counts), f"{name}_gaps": _varints(gaps)}


def _from_runs(arrays: dict[str, NDArray[np.uint8]], name: str) -> tuple[Keys, Keys]:
    counts, gaps = (_numbers(arrays[f"{name}_{part}"]) for part in ("counts", "gaps"))
    histories = np.repeat(np.arange(len(counts)), counts)
    sums = np.append(0, np.cumsum(gaps))
    return histories, sums[1:] - sums[np.cumsum(counts) - counts][histories]


def _varints(numbers: Keys) -> NDArray[np.uint8]:
    """Give each number up to three bytes of 7 bits, highest first. Only the last is under 128."""
    digits = np.stack([numbers >> 14 | 128, numbers >> 7 & 127 | 128, numbers & 127], 1)
    needed = np.stack([numbers >= 1 << 14, numbers >= 1 << 7, numbers >= 0], 1)
    return digits[needed].astype(np.uint8)


def _numbers(varints: NDArray[np.uint8]) -> Keys:
    padded = np.append(np.zeros(2, np.uint8), varints)
    last = np.flatnonzero(varints < 128) + 2
    low, middle, high = (padded[last - back].astype(np.int64) for back in range(3))
    return low | (middle >= 128) * ((middle & 127) << 7 | (high >= 128) * (high & 127) << 14)
