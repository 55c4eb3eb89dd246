"""The inner loop of the beam search, which passes tokens through the lexicon's tree.

A token is one hypothesis: the last two words, the letters of the word in hand, and whether the last
frame was a blank. Tokens that agree on all of these are merged by adding their probabilities.
"""

from typing import Any, NamedTuple

import numba
import numpy as np

from stapes.dictation.alphabet import BLANK, SPACE, Scores
from stapes.dictation.lexicon import NONE, ROOT, Indexes, Tree
from stapes.dictation.trigram import END, NO_WORD, START, UNKNOWN, WORD_BITS, Keys, Logs

_TOKEN = np.dtype(
    [
        ("score", "f8"),  # includes the weighted `guess`
        ("guess", "f8"),  # the best language score that the word in hand may get
        ("letters_score", "f8"),  # of the letters in hand, by the letter n-gram
        ("letters_hash", "i8"),
        ("letters_row", "i8"),
        ("first", "i8"),
        ("second", "i8"),
        ("node", "i8"),  # NONE once the letters have left the tree
        ("column", "i8"),  # what the last frame was taken for
        ("parent", "i8"),  # the token of the frame before
        ("ended", "i8"),  # the word that the last frame ended, or NONE
    ],
    align=True,
)
_MULTIPLIER = 0x2545F4914F6CDD1D
_OFFERS_PER_TOKEN = 32

Tokens = Any  # an array of _TOKEN
Token = Any


class Grams(NamedTuple):
    """A trigram model's arrays. Words from `first_command` on have only a unigram score."""

    unigram_scores: Logs
    unigram_backoffs: Logs
    bigram_keys: Keys
    bigram_scores: Logs
    bigram_backoffs: Logs
    trigram_keys: Keys
    trigram_scores: Logs
    first_command: int


class Weights(NamedTuple):
    """The settings of the search. Scores are natural logs."""

    language: float = 0.55  # multiplies each language score
    word_penalty: float = 0.5
    blank_penalty: float = 1.0  # makes up for the cost that the language model puts on letters
    split_penalty: float = 4.0  # for a space that is heard inside a word
    unknown: float = -4.0  # the unigram score of all the words that the lexicon lacks
    beam: float = 18.0  # tokens that are further than this behind the best are dropped
    tokens: int = 64


# A language model of the speaker's own subject deserves more trust than the general one.
FOR_OWN_TEXT = Weights(language=0.75, word_penalty=2.0, unknown=-6.0)


@numba.njit(nogil=True, cache=True)
def best_path(
    scores: Scores, tree: Tree, grams: Grams, weights: Weights
) -> tuple[Indexes, Indexes]:
    """Return the column of each frame, and the word that each frame ends or NONE.

    The last frame must be a certain space.
    """
    frames = len(scores)
    trace = np.zeros((frames, weights.tokens, 3), np.int32)
    tokens = np.zeros(weights.tokens, _TOKEN)
    offers = np.zeros(_OFFERS_PER_TOKEN * weights.tokens, _TOKEN)
    tokens[0].first, tokens[0].second, count = NO_WORD, START, 1
    for frame in range(frames):
        row = scores[frame].copy()
        row[BLANK] -= weights.blank_penalty
        by_score = np.argsort(-row)
        made, floor = 0, -np.inf
        for parent in range(count):
            token = tokens[parent]
            token.parent, token.ended = parent, NONE
            for column in by_score:
                if token.score + row[column] < floor or made + 8 > len(offers):
                    break
                before = made
                made = _follow(token, column, offers, made, tree, grams, weights)
                for at in range(before, made):
                    offers[at].score += row[column]
                    floor = max(floor, offers[at].score - weights.beam)
        count = _keep_best(offers[:made], floor, tokens)
        for at in range(count):
            trace[frame, at, 0] = tokens[at].parent
            trace[frame, at, 1] = tokens[at].column
            trace[frame, at, 2] = tokens[at].ended

    at, best = 0, -np.inf
    for own in range(count):
        token = tokens[own]
        # A phrase may be the end of a sentence, or only a part of one.
        ending = 0.0
        if token.second != START:
            ending = np.log(0.05 + np.exp(_score(grams, token.first, token.second, END)))
        total = token.score + weights.language * ending - 1e3 * (token.node != ROOT)
        if total > best:
            at, best = own, total
    columns, ended = np.zeros(frames, np.int32), np.zeros(frames, np.int32)
    for frame in range(frames - 1, -1, -1):
        columns[frame], ended[frame] = trace[frame, at, 1], trace[frame, at, 2]
        at = trace[frame, at, 0]
    return columns, ended


@numba.njit(inline="always")
def _follow(
    token: Token,
    column: int,
    offers: Tokens,
    made: int,
    tree: Tree,
    grams: Grams,
    weights: Weights,
) -> int:
    """Add the token's successors for one column to the `made` offers, and return the new count."""
    after_space = token.node == ROOT or (token.node != NONE and tree.column[token.node] == SPACE)
    if column in (BLANK, token.column) or (column == SPACE and after_space):
        offers[made] = token
        offers[made].column = column
        return made + 1

    below = NONE if token.node == NONE else tree.child[token.node]
    while below != NONE and tree.column[below] != column:
        below = tree.sibling[below]
    letters_score = token.letters_score + tree.letter_scores[token.letters_row, column]
    if column != SPACE or below != NONE:
        offers[made] = token
        offer = offers[made]
        offer.column, offer.node = column, below
        # Letters that have a space among them cannot be one unknown word.
        offer.letters_score = -np.inf if column == SPACE else letters_score
        offer.letters_hash = (token.letters_hash + column) * _MULTIPLIER
        rows, width = tree.letter_scores.shape
        offer.letters_row = 0 if column == SPACE else (token.letters_row * width + column) % rows
        offer.guess = weights.unknown + offer.letters_score
        if below != NONE:
            offer.guess = max(offer.guess, tree.look_ahead[below])
        offer.score += weights.language * (offer.guess - token.guess)
        made += offer.guess > -np.inf
    if column != SPACE:
        return made

    if token.node != NONE and below == NONE:  # a space may be heard inside a word, as in "form at"
        offers[made] = token
        offer = offers[made]
        offer.column, offer.letters_score, offer.guess = SPACE, -np.inf, tree.look_ahead[token.node]
        offer.score += weights.language * (offer.guess - token.guess) - weights.split_penalty
        made += 1
    entry = NONE if token.node == NONE else tree.entry[token.node]
    unknown = entry == NONE and letters_score > -np.inf
    while (unknown or entry != NONE) and made + 2 <= len(offers):
        word = UNKNOWN if unknown else tree.word[entry]
        score = _score(grams, token.first, token.second, word) + (letters_score if unknown else 0.0)
        offers[made] = token
        offer = offers[made]
        offer.score += weights.language * (score - token.guess) - weights.word_penalty
        offer.column, offer.node, offer.ended = SPACE, ROOT, word
        offer.guess = offer.letters_score = 0.0
        offer.letters_hash = offer.letters_row = 0
        offer.first, offer.second = token.second, word
        made += 1
        if word >= grams.first_command:  # the sentence either goes on, or starts again
            offer.first, offer.second = token.first, token.second
            offers[made] = offer
            offers[made].first, offers[made].second = NO_WORD, START
            made += 1
        entry, unknown = NONE if unknown else tree.next_entry[entry], False
    return made


@numba.njit
def _keep_best(offers: Tokens, floor: float, tokens: Tokens) -> int:
    """Merge the offers that are in the same state, and put the best in `tokens`, best first."""
    slots = np.full(4 * len(offers) + 1, NONE, np.int32)
    kept, totals, count = np.empty(len(offers), np.int32), np.empty(len(offers)), 0
    for at in range(len(offers)):
        offer = offers[at]
        if offer.score < floor:
            continue
        state = (offer.first << WORD_BITS | offer.second) * _MULTIPLIER + offer.letters_hash
        slot = ((state + offer.column) * _MULTIPLIER >> 33 & 0x3FFFFFFF) % len(slots)
        while slots[slot] != NONE and not _same_state(offers[kept[slots[slot]]], offer):
            slot = (slot + 1) % len(slots)
        own = slots[slot]
        if own == NONE:
            slots[slot], kept[count], totals[count] = count, at, offer.score
            count += 1
        else:
            totals[own] = np.logaddexp(totals[own], offer.score)
            if offer.score > offers[kept[own]].score:
                kept[own] = at
    order = np.argsort(-totals[:count])[: len(tokens)]
    for at, own in enumerate(order):
        tokens[at] = offers[kept[own]]
        tokens[at].score = totals[own]
    return len(order)


@numba.njit(inline="always")
def _same_state(one: Token, other: Token) -> bool:
    return (
        one.letters_hash == other.letters_hash
        and one.column == other.column
        and one.second == other.second
        and one.first == other.first
    )


@numba.njit
def _score(grams: Grams, first: int, second: int, word: int) -> float:
    """Return what `Trigram.scores` does, for one word."""
    if word >= grams.first_command:
        return grams.unigram_scores[word]
    history = first << WORD_BITS | second
    backoff, at = 0.0, _find(grams.bigram_keys, history)
    if at != NONE:
        backoff = grams.bigram_backoffs[at]
        at = _find(grams.trigram_keys, history << WORD_BITS | word)
        if at != NONE:
            return grams.trigram_scores[at]
    at = _find(grams.bigram_keys, second << WORD_BITS | word)
    if at != NONE:
        return backoff + grams.bigram_scores[at]
    return backoff + grams.unigram_backoffs[second] + grams.unigram_scores[word]


@numba.njit(inline="always")
def _find(keys: Keys, key: int) -> int:
    at = np.searchsorted(keys, key)
    return int(at) if at < len(keys) and keys[at] == key else NONE
