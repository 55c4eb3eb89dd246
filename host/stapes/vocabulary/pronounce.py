"""How a typed word or phrase sounds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

from stapes.errors import StapesError
from stapes.names import spelling
from stapes.vocabulary.aloud import Words, letter_sounds, read_aloud, spells_out
from stapes.vocabulary.guess import guess
from stapes.vocabulary.lexicon import pronunciations
from stapes.vocabulary.phonemes import PHONEMES, VOWELS, Pronunciation, unstressed

MAX_PHRASE_LETTERS = 200
_MOST_SOUNDS = 32

Spoken = tuple[Pronunciation, ...]  # the ways to say one word
Reading = tuple[Spoken, ...]
Own = Mapping[str, tuple[str, ...]]  # a user's ways to say some words or phrases


@dataclass(frozen=True)
class Pronounced:
    readings: tuple[Reading, ...]  # the usual one first
    spellings: tuple[Words, ...]  # the words of each reading
    guesses: dict[str, Pronunciation]  # for the words that are in no dictionary

    @property
    def text(self) -> str:
        """The usual reading."""
        return " ".join(self.spellings[0])

    @cached_property
    def sounds(self) -> frozenset[Pronunciation]:
        """The commoner ways to say the whole of it."""
        ways = (way for words in self.readings for way in islice(product(*words), _MOST_SOUNDS))
        return frozenset(sum(way, ()) for way in ways)


def pronounce(phrase: str, own: Own | None = None) -> Pronounced:
    """`own` adds to the dictionary's ways, and takes the place of a guess."""
    ways = {spelling(name): said for name, said in (own or {}).items()}
    whole = ways.get(spelling(phrase), ())
    spellings = _readable(phrase) if whole else _read(phrase)
    if len(spellings) == 1 and len(spellings[0]) == 1:
        whole = ()
    for name, said in (own or {}).items():
        for part in _readable(name)[:1]:
            if len(part) == 1:
                ways[spelling(part[0])] = said  # "cafe" for "café"
            elif spelling(name) != spelling(phrase) and spellings:
                spellings += _as_one_word(spellings[0], part, spelling(name))

    guesses: dict[str, Pronunciation] = {}
    readings: dict[Reading, Words] = {}
    for words in spellings:
        if not whole or all(_known(word) or spelling(word) in ways for word in words):
            spoken = (_spoken(word, ways.get(spelling(word), ()), guesses) for word in words)
            readings.setdefault(tuple(spoken), words)
    for way in whole:
        parts = sounded(way)
        words = tuple(word for word, _ in parts) if len(parts) > 1 else (phrase,)
        readings.setdefault(tuple((sounds,) for _, sounds in parts), words)
    return Pronounced(tuple(readings), tuple(readings.values()), guesses)


def unknown_words(phrase: str) -> list[str]:
    """The words in the usual reading of `phrase` that are in no dictionary. Nothing is guessed."""
    return [word for words in _readable(phrase)[:1] for word in words if not _known(word)]


def sounded(way: str) -> list[tuple[str, Pronunciation]]:
    """The words of a user's way to say something. It is phonemes, or words that sound right."""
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
    """The dictionary has many a syllable, such as "ul", only as its letters."""
    ways = (way for way in _known(word) if len(word) == 1 or not spells_out(way, word))
    return next(ways, None) or guess(word)


def _read(phrase: str) -> list[Words]:
    if len(phrase) > MAX_PHRASE_LETTERS:
        raise StapesError(f'"{phrase[:20]}..." is longer than {MAX_PHRASE_LETTERS} characters')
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
    """The readings in which `name` stands for a run of words, as "gpio" does for its letters."""
    starts = [at for at in range(len(words)) if words[at : at + len(part)] == part]
    return [(*words[:at], name, *words[at + len(part) :]) for at in starts]


def _known(word: str) -> list[Pronunciation]:
    return letter_sounds(word) if word[0].isupper() else pronunciations(word)


def _spoken(word: str, own: tuple[str, ...], guesses: dict[str, Pronunciation]) -> Spoken:
    ways = _known(word) + [sum((sounds for _, sounds in sounded(way)), ()) for way in own]
    return tuple(dict.fromkeys(ways or [guesses.setdefault(word, guess(word))]))
