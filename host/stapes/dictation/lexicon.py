"""The lexicon as a tree of spellings, and a model of the spellings of words that it lacks."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from stapes.dictation.alphabet import BLANK, FIRST_LETTER, SPACE, Alphabet
from stapes.dictation.trigram import MARKS, Logs
from stapes.errors import StapesError
from stapes.vocabulary.aloud import read_aloud

ROOT = 0
NONE = -1

_MOST_LETTER_GRAMS = 1_000_000

Indexes = NDArray[np.int32]


class Tree(NamedTuple):
    """Each node is the start of some spellings. Its children, and its entries, are linked lists."""

    column: Indexes  # the letter, or the space, that leads to a node
    child: Indexes
    sibling: Indexes
    look_ahead: Logs  # the best unigram score of any word at or below a node
    entry: Indexes  # the first of the entries whose spelling ends at a node
    next_entry: Indexes
    word: Indexes  # an entry's word
    # The log probability of each column after some others, which are the digits of its row's index.
    # A space ends the word, and blanks stand before its start.
    letter_scores: Logs


def spellings(word: str, alphabet: Alphabet, english: bool) -> list[str]:
    """Return what an acoustic model may write for a word, such as "u s b" for "USB"."""
    lower = word.lower()
    found = [lower] if alphabet.can_spell(lower) else []
    if english and (not found or word[1:] != lower[1:]):
        with suppress(StapesError):
            found += [" ".join(reading).lower() for reading in read_aloud(word)[:3]]
        return [own for own in dict.fromkeys(found) if alphabet.can_spell(own.replace(" ", ""))]
    return found


def tree_of(words: Sequence[str], scores: Logs, alphabet: Alphabet, english: bool) -> Tree:
    """Build the tree for a language model's words, given their unigram scores."""
    entries = [
        (at, spelling)
        for at, word in enumerate(words[len(MARKS) :], len(MARKS))
        for spelling in (spellings(word, alphabet, english) if " " not in word else [word])
    ]
    ids = np.array([at for at, _ in entries], np.int32)
    # A blank ends each spelling.
    to_column = {ord(letter): at for at, letter in enumerate(alphabet.letters, FIRST_LETTER)}
    joined = "".join(f"{spelling}\n" for _, spelling in entries)
    text = joined.translate(to_column | {ord(" "): SPACE, ord("\n"): BLANK})
    columns = np.frombuffer(text.encode("utf-32-le"), np.int32)
    width = FIRST_LETTER + len(alphabet.letters)
    return Tree(*_grown(columns, scores[ids]), ids, _letter_scores(columns, width))


@numba.njit(cache=True)
def _grown(
    columns: Indexes, scores: Logs
) -> tuple[Indexes, Indexes, Indexes, Logs, Indexes, Indexes]:
    most = len(columns) + 1
    label, child = np.zeros(most, np.int32), np.full(most, NONE, np.int32)
    sibling, entry = child.copy(), child.copy()
    best = np.full(most, -np.inf, np.float32)
    next_entry = np.zeros(len(scores), np.int32)
    node, size, number = ROOT, 1, 0
    for column in columns:
        if column == BLANK:
            next_entry[number], entry[node] = entry[node], number
            node, number = ROOT, number + 1
            continue
        below = child[node]
        while below != NONE and label[below] != column:
            below = sibling[below]
        if below == NONE:
            below, size = size, size + 1
            label[below], sibling[below], child[node] = column, child[node], below
        node = below
        best[node] = max(best[node], scores[number])
    return label[:size], child[:size], sibling[:size], best[:size], entry[:size], next_entry


def _letter_scores(columns: Indexes, width: int) -> Logs:
    """Estimate the longest letter n-gram that fits a table, with Witten-Bell smoothing."""
    letters = np.where(columns == BLANK, SPACE, columns).astype(np.int64)
    probabilities = np.full((1, width), 1 / width)
    keys, before, inside = letters, letters, np.ones(len(letters), np.bool_)
    while True:
        rows = len(probabilities)
        counts = np.bincount(keys, minlength=rows * width).reshape(rows, width)
        kinds = np.count_nonzero(counts, axis=1)[:, None] + 1
        probabilities = (counts + kinds * probabilities) / (counts.sum(1)[:, None] + kinds)
        if rows * width**2 > _MOST_LETTER_GRAMS:
            return np.log(probabilities).astype(np.float32)
        before = np.roll(before, 1)
        inside &= before != SPACE
        keys = keys + rows * width * before * inside
        probabilities = np.tile(probabilities, (width, 1))
