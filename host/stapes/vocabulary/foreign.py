"""Finds the words whose letters show that they are not English.

The pronouncing dictionary writes no accents, so "café" is looked up as "cafe". The same step would
turn "größer" into "grosser" and "für" into "fur". A word with letters beyond A to Z therefore
counts as English only if English borrows those letters, and the dictionary has the word.

A foreign word in plain letters is not found. Its spelling does not set it apart from the names and
brands that must be read.
"""

import unicodedata
from itertools import groupby

from stapes.errors import StapesError
from stapes.vocabulary.aloud import read_aloud
from stapes.vocabulary.lexicon import pronunciations

_APOSTROPHES = "'\u2019\u02bc"
# English keeps these letters in loan words, which are mostly from French and Spanish.
_BORROWED_LETTERS = set("àáâæçèéêëíîïñóôœúû")
# These loan words and names are in the dictionary too, though their letters are not borrowed.
_BORROWED_WORDS = {
    *("coöperate", "coördinate", "führer", "māori", "möbius", "smörgåsbord", "ångström", "über"),
    *("björk", "björn", "bjørn", "dvořák", "günther", "händel", "jürgen", "müller", "škoda"),
    *("düsseldorf", "gdańsk", "kyōto", "são", "tōkyō", "zürich", "ōsaka"),
}


def foreign_words(text: str) -> list[str]:
    """Return the words of `text` that are plainly not English."""
    # This joins accents to their letters, splits ligatures, and drops soft hyphens and the like.
    visible = (c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    words = ("".join(run).strip(_APOSTROPHES) for _, run in groupby(visible, _is_in_word))
    return [word for word in words if not _may_be_english(word)]


def not_english(word: str, phrase: str) -> StapesError:
    """Return the error for a phrase that cannot be typed, because of one foreign word in it."""
    named = f'"{word}"' if word == phrase else f'"{word}" in "{phrase}"'
    it = "it" if word == phrase else "the phrase"
    accented = unicodedata.name(word[0], "").startswith("LATIN")
    problem = "does not look like English" if accented else "is not in English letters"
    return StapesError(
        f"{named} {problem}, so Stapes cannot tell how it sounds: record {it} "
        f"for `stapes train`, use `stapes teach`, or give {it} a `say` in a vocabulary file"
        + ". To have it read as English, type it with the letters A to Z"
        * accented
    )


def _is_in_word(character: str) -> bool:
    return unicodedata.category(character)[0] in "LM" or character in _APOSTROPHES


def _may_be_english(word: str) -> bool:
    unusual = {c for c in word.lower() if c.isalpha() and not c.isascii()} - set(_APOSTROPHES)
    if not unusual:
        return True
    # The dictionary lacks many plurals and possessives, such as that of "jalapeño".
    stems = (word, word.removesuffix("s").rstrip(_APOSTROPHES))
    if unusual <= _BORROWED_LETTERS:
        return any(map(_is_in_dictionary, stems))
    return any(stem.lower() in _BORROWED_WORDS for stem in stems)


def _is_in_dictionary(word: str) -> bool:
    """A word that would be spelt out letter by letter, in capitals, does not count."""
    return all(part.islower() and pronunciations(part) for part in read_aloud(word)[0])
