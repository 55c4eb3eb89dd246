"""Turns a typed word or phrase into phonemes.

A word's pronunciations come from the dictionary and from the user. If neither has any, the
grapheme-to-phoneme (G2P) model guesses one. A word that is plainly not English has only the user's.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

from stapes.errors import StapesError
from stapes.names import spelling
from stapes.vocabulary.aloud import Words, letter_sounds, read_aloud, spells_out
from stapes.vocabulary.foreign import foreign_words, not_english
from stapes.vocabulary.g2p import guess
from stapes.vocabulary.lexicon import pronunciations
from stapes.vocabulary.phonemes import PHONEMES, VOWELS, Pronunciation, unstressed

MAX_PHRASE_LETTERS = 200
_MOST_SOUNDS = 32

Spoken = tuple[Pronunciation, ...]  # the pronunciations of one word
Reading = tuple[Spoken, ...]
Own = Mapping[str, tuple[str, ...]]  # a user's pronunciations of some words or phrases


@dataclass(frozen=True)
class Pronounced:
    """Holds each reading of a phrase, with the pronunciations of each word in it."""

    readings: tuple[Reading, ...]  # the usual one first
    spellings: tuple[Words, ...]  # the words of each reading
    guesses: dict[str, Pronunciation]  # for the words that are in no dictionary

    @property
    def text(self) -> str:
        """Return the words of the usual reading."""
        return " ".join(self.spellings[0])

    @cached_property
    def sounds(self) -> frozenset[Pronunciation]:
        """Return the commoner pronunciations of the whole phrase."""
        ways = (way for words in self.readings for way in islice(product(*words), _MOST_SOUNDS))
        return frozenset(sum(way, ()) for way in ways)


def pronounce(phrase: str, own: Own | None = None) -> Pronounced:
    """Return the readings of `phrase`, or raise a `StapesError` that says why it has none.

    The pronunciations in `own` are added to the dictionary's, and take the place of a G2P guess.
    """
    _limit_length(phrase)
    ways = {spelling(name): said for name, said in (own or {}).items()}
    whole = ways.get(spelling(phrase), ())
    foreign = {word: _readable(word) for word in foreign_words(phrase)}
    if not whole and (unreadable := [word for word, read in foreign.items() if not read]):
        raise not_english(unreadable[0], phrase)
    spellings = _readable(phrase) if whole else _read(phrase)
    if len(spellings) == 1 and len(spellings[0]) == 1:
        whole = ()
    for name, said in (own or {}).items():
        for part in _readable(name)[:1]:
            if len(part) == 1:
                ways[spelling(part[0])] = said  # "cafe" for "café"
            elif spelling(name) != spelling(phrase) and spellings:
                spellings += _as_one_word(spellings[0], part, spelling(name))

    # Reading has dropped the accents by now, so this maps "grosser" back to "größer".
    as_typed = {part: word for word, read in foreign.items() for parts in read for part in parts}
    guesses: dict[str, Pronunciation] = {}
    readings: dict[Reading, Words] = {}
    for words in spellings:
        listed = {word: _listed(word, ways, word in as_typed) for word in words}
        missing = [word for word, spoken in listed.items() if not spoken]
        # A guess never stands beside a user's way to say the whole phrase, or for a foreign word.
        if not any(whole or word in as_typed for word in missing):
            guesses |= {word: guess(word) for word in missing}
            readings.setdefault(tuple(listed[word] or (guesses[word],) for word in words), words)
    for way in whole:
        parts = sounded(way)
        words = tuple(word for word, _ in parts) if len(parts) > 1 else (phrase,)
        readings.setdefault(tuple((sounds,) for _, sounds in parts), words)
    if not readings:
        unsaid = (word for part, word in as_typed.items() if spelling(part) not in ways)
        raise not_english(next(unsaid), phrase)
    return Pronounced(tuple(readings), tuple(readings.values()), guesses)


def unknown_words(phrase: str) -> list[str]:
    """Return the words of the usual reading that are in no dictionary, without running G2P."""
    return [word for words in _readable(phrase)[:1] for word in words if not _known(word)]


def sounded(way: str) -> list[tuple[str, Pronunciation]]:
    """Return the words and phonemes of a `say`, which is phonemes or words that sound right."""
    marked = way.upper().split()
    sounds = unstressed(marked)
    strange = [sound for sound in sounds if sound not in PHONEMES]
    if set(sounds) & set(VOWELS) and len(way) <= MAX_PHRASE_LETTERS:
        if not strange:
            return [(way, sounds)]
        if 2 * len(strange) < len(sounds):
            raise StapesError(f'{strange[0]} in "{way}" is none of {" ".join(PHONEMES)}')
    # Capitals show stress here, as in "KET ul".
    words = _read(re.sub(r"[A-Z]{3,}", lambda stressed: stressed[0].lower(), way))[0]
    return [(word, _as_it_looks(word)) for word in words]


def _as_it_looks(word: str) -> Pronunciation:
    """Pronounce a syllable such as "ul", which the dictionary may have only as an abbreviation."""
    ways = (way for way in _known(word) if len(word) == 1 or not spells_out(way, word))
    return next(ways, None) or guess(word)


def _limit_length(phrase: str) -> None:
    if len(phrase) > MAX_PHRASE_LETTERS:
        raise StapesError(f'"{phrase[:20]}..." is longer than {MAX_PHRASE_LETTERS} characters')


def _read(phrase: str) -> list[Words]:
    _limit_length(phrase)
    spellings = read_aloud(phrase)
    if not spellings[0]:
        raise StapesError(f"{phrase!r} has nothing to say: type a word")
    return spellings


def _readable(name: str) -> list[Words]:
    try:
        return _read(name)
    except StapesError:
        return []


def _as_one_word(words: Words, part: Words, name: str) -> list[Words]:
    """Return the readings in which `name` replaces a run of words, as "gpio" does its letters."""
    starts = [at for at in range(len(words)) if words[at : at + len(part)] == part]
    return [(*words[:at], name, *words[at + len(part) :]) for at in starts]


def _known(word: str) -> list[Pronunciation]:
    return letter_sounds(word) if word[0].isupper() else pronunciations(word)


def _listed(word: str, own: Own, is_foreign: bool) -> Spoken:
    """Return the dictionary's pronunciations, unless the word is foreign, and then the user's."""
    known = [] if is_foreign else _known(word)
    given = [sum((sounds for _, sounds in sounded(way)), ()) for way in own.get(spelling(word), ())]
    return tuple(dict.fromkeys(known + given))
