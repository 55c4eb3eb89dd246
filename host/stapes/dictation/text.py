"""Turns written text into the sentences and words that a language model counts."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from stapes.dictation.trigram import END, MARKS, NO_WORD
from stapes.errors import StapesError
from stapes.vocabulary.aloud import MAX_WORD_LETTERS, read_aloud

_TITLES = {"Mr": "mister", "Mrs": "missus", "Dr": "doctor", "St": "saint"}
_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc", "'") | {"\xad": None})
# Many scripts write vowels as combining marks, which \w does not match.
_COMBINING = "".join(c for c in map(chr, range(0x300, 0x1E00)) if unicodedata.category(c)[0] == "M")
_LETTERS = rf"[^\W_](?:[^\W_]|[{_COMBINING}])*+"
_TOKEN = re.compile(
    rf"""(?:https?://|www\.)\S+
    |(?:{"|".join(_TITLES)})\.
    |[$£€]?\d++(?:[.,:]\d++)*+(?:st|nd|rd|th|%)?(?![^\W_])
    |{_LETTERS}(?:'{_LETTERS})*+
    |(?<!\b[A-Z])[.!?](?=[^\w\s]{{0,4}}\s\W{{0,4}}+(?![a-z]))
    |\n[^\S\n]*+\n""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"[$£€]?[\d.,:]+(?:st|nd|rd|th|%)?")


@dataclass(frozen=True, repr=False)
class Text:
    """A text as ids, with END after each sentence. `words` has MARKS, and then the commonest."""

    words: list[str]
    tokens: NDArray[np.int32]

    @property
    def length(self) -> int:
        return int(np.count_nonzero(self.tokens != END))


def tokenised(documents: Iterable[str], english: bool = True) -> Text:
    """Split documents into sentences and words. In English, numerals and titles become words.

    A word is the same word in any case, and is kept as it is usually written inside a sentence.
    """
    kinds: dict[str, int] = defaultdict(count().__next__)
    parts = [np.fromiter(map(kinds.__getitem__, _tokens(own)), np.int32) for own in documents]
    forms: dict[str, int] = defaultdict(count(len(MARKS)).__next__)
    readings = [[forms[own] for own in _reading(kind, english)] or [END] for kind in kinds]
    tokens = _expanded(np.concatenate([np.zeros(0, np.int32), *parts]), readings)
    tokens = tokens[(tokens != END) | (np.roll(tokens, 1) != END)]
    return _with_one_form_each([*MARKS, *forms], tokens)


def _tokens(document: str) -> Iterable[str]:
    plain = unicodedata.normalize("NFKC", document.translate(_APOSTROPHES)) + "\n\n"
    tokens = (found[0] for found in _TOKEN.finditer(plain))
    # In a text that has only capitals, they say nothing about its words.
    return map(str.lower, tokens) if plain.isupper() else tokens


def _reading(token: str, english: bool) -> list[str]:
    """Return the words of a token. One that has none, such as a full stop, ends a sentence."""
    if len(token) > MAX_WORD_LETTERS or token.startswith(("http:", "https:", "www.")):
        return []
    if english and token.rstrip(".") in _TITLES:
        return [_TITLES[token.rstrip(".")]]
    if _NUMBER.fullmatch(token):
        with suppress(StapesError):
            return list(read_aloud(token)[0]) if english else []
        return []
    return [token.rstrip(".")] if token[0].isalnum() else []


def _expanded(kinds: NDArray[np.int32], readings: list[list[int]]) -> NDArray[np.int32]:
    lengths = np.array([len(reading) for reading in readings], np.int32)
    flat = np.array([own for reading in readings for own in reading], np.int32)
    shifts = np.cumsum(lengths)[kinds] - np.cumsum(lengths[kinds])
    at = np.repeat(shifts, lengths[kinds])
    return flat[at + np.arange(len(at))]


def _with_one_form_each(forms: list[str], tokens: NDArray[np.int32]) -> Text:
    counts = np.bincount(tokens, minlength=len(forms))
    inside = np.bincount(tokens[np.roll(tokens, 1) != END], minlength=len(forms))
    alike: dict[str, list[int]] = defaultdict(list)
    for at in range(len(MARKS), len(forms)):
        alike[forms[at].lower()].append(at)
    if len(alike) >= NO_WORD // 2:
        raise StapesError(f"the text has {len(alike):,} different words, which is too many")
    words, ids = list(MARKS), np.arange(len(forms), dtype=np.int32)
    for own in sorted(alike.values(), key=lambda own: -sum(counts[at] for at in own)):
        usual = max(own, key=lambda at: (inside[at], forms[at]))
        ids[own] = len(words)
        # A capital that is only ever at the start of a sentence says nothing about the word.
        only_opens = not inside[usual] and forms[usual][1:] == forms[usual][1:].lower()
        words.append(forms[usual].lower() if only_opens else forms[usual])
    return Text(words, ids[tokens])
