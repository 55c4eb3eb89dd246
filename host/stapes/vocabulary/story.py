"""Reads a story's file, and gives each of its words the ways in which it may be said."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice, product
from pathlib import Path

from stapes.errors import StapesError
from stapes.paths import DATA
from stapes.toolchain.source import abi, layout
from stapes.vocabulary.aloud import read_aloud
from stapes.vocabulary.lexicon import pronunciations
from stapes.vocabulary.phonemes import Pronunciation
from stapes.vocabulary.pronounce import pronounce, sounded, unknown_words
from stapes.vocabulary.story_text import Written, letters_of, written_words
from stapes.vocabulary.text_files import read_text

STORIES = DATA / "stories"

_MOST_BYTES, _MOST_LINES = 200_000, 20_000
_MOST_WAYS = 4  # each pronunciation that is being followed takes tokens from the others
_MOST_GUESSES = 300
_OTHER_FORMATS = {
    b"{\\rtf": "rich text",
    b"PK\3\4": "a word processor's file",
    b"%PDF": "a PDF",
    b"\xd0\xcf\x11\xe0": "a word processor's file",
}
# A reader who leaves out or changes one of these has still understood the sentence.
_SMALL_WORDS = {
    *("a", "an", "the", "and", "or", "but", "so", "if", "as", "of", "to", "in", "on", "at", "by"),
    *("for", "from", "with", "up", "is", "am", "are", "was", "were", "be", "has", "had", "have"),
    *("do", "did", "it", "its", "it's", "i", "he", "she", "we", "you", "they", "me", "him", "her"),
    *("us", "them", "my", "his", "our", "your", "this", "that", "then", "than", "oh"),
}
# What people say for abbreviations that the dictionary lacks, or has only in another sense.
_IN_FULL = {
    **{"mr": ("mister",), "dr": ("doctor", "drive"), "st": ("saint", "street"), "mt": ("mount",)},
    **{"prof": ("professor",), "capt": ("captain",), "sgt": ("sergeant",), "vs": ("versus",)},
    **{"jr": ("junior",), "sr": ("senior",), "rd": ("road",), "e.g": ("for example", "E G")},
}
_FRACTIONS = {"1/2": ("a half", "one half", "half"), "1/4": ("a quarter", "one quarter")}
_FRACTIONS |= {"3/4": ("three quarters",), "1/3": ("a third", "one third")}
_NUMERALS = ("II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
_RESPELT = str.maketrans({"þ": "th", "Þ": "Th", "ð": "th", "ß": "ss", "ø": "o", "Ø": "O", "™": ""})
_RESPELT |= str.maketrans({"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "ł": "l", "Ł": "L"})
_KEPT_SIGNS = "'\u2019\u02bc`\xb4-\u2010\u2011\u2013.,:/$£€%&+@=°"
# The endings of a possessive, each with the sounds that it follows. The last follows any other.
_POSSESSIVE = (("IH Z", "S Z SH ZH CH JH"), ("S", "P T K F TH"), ("Z", ""))


@dataclass(frozen=True)
class Printed:
    """One word on the page."""

    written: str  # with its punctuation, and the space or line break after it
    ways: tuple[Pronunciation, ...]  # the usual one first
    ends_sentence: bool
    small: bool


@dataclass(frozen=True)
class Text:
    """A story whose words all have pronunciations."""

    words: tuple[Printed, ...]
    guesses: dict[str, Pronunciation]  # for the words that are in no dictionary
    spelt_out: dict[str, str]  # the usual reading of each number, sign and abbreviation


def shipped_stories() -> dict[str, Path]:
    """Return the files of the stories that come with Stapes, by name."""
    return {path.stem: path for path in sorted(STORIES.glob("*.txt"))}


def story_path(name: str | Path) -> Path:
    """Return the file of this name or, if there is none, that of the shipped story."""
    path = Path(name)
    if path.is_file() or (path.exists() and str(name) not in shipped_stories()):
        return path
    if str(name) not in shipped_stories():
        raise StapesError(
            f"there is no file {name}: name a text file, or a shipped story: "
            f"{', '.join(shipped_stories())}"
        )
    return shipped_stories()[str(name)]


def read_story(path: Path, said: Mapping[str, str] | None = None) -> Text:
    """Read a text file. `said` gives some words other pronunciations, as a vocabulary's `say`."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(8)
        for mark, kind in _OTHER_FORMATS.items():
            if start.startswith(mark):
                raise StapesError(f"{path} is {kind}: save the story as plain text, in UTF-8")
    text = read_text(path, "story", _MOST_BYTES, _MOST_LINES)
    if "\0" in text:
        raise StapesError(f"{path} is not UTF-8 text. Save it again as UTF-8")
    return story_of(text, str(path), said)


def story_of(text: str, name: str = "the story", said: Mapping[str, str] | None = None) -> Text:
    """Split a text into words and pronounce them. `name` stands for the text in an error."""
    written = written_words(text)
    if not written:
        raise StapesError(f"{name} has no words to read")
    if len(written) > abi.MAX_STORY_WORDS:
        raise StapesError(f"{name} has {len(written):,} words, which no ROM holds: split it up")
    given = {letters_of(word): way for word, way in (said or {}).items()}
    present = {letters_of(word.text) for word in written}
    if absent := given.keys() - present - set(map(_stem, present)):
        raise StapesError(f'--say names "{min(absent)}", which is not a word of {name}')
    unknown = {own for word in written for own in _unknown(_plain(word.text))}
    if len(unknown) > _MOST_GUESSES:
        raise StapesError(
            f"{name} has {len(unknown):,} words that are in no dictionary, and Stapes guesses at "
            f"most {_MOST_GUESSES}: a story must be in English"
        )
    words, guesses, spelt_out = [], {}, {}
    for word in written:
        try:
            ways = _given(word, given)
            if not ways:
                ways, guessed, reading = _pronounced(_plain(word.text))
                guesses |= guessed
                if reading:
                    spelt_out[_plain(word.text)] = reading
            ways = _fitting(ways, word)
        except StapesError as error:
            raise StapesError(f"{name}, line {word.line}: {error}") from error
        # Many readers leave out a title, and should not be asked for it.
        small = word.in_heading or letters_of(word.text) in _SMALL_WORDS
        words.append(Printed(word.text, ways, word.ends_sentence, small))
    return Text(tuple(words), guesses, spelt_out)


def _plain(written: str) -> str:
    """Return what is read aloud of a word: no accents, quotes, emoji or other decoration."""
    parts = re.sub(r"(?<=\d)(?=[¼½¾])", " and ", written).translate(_RESPELT)
    parts = unicodedata.normalize("NFKD", parts)
    parts = parts.replace("\u2044", "/").replace(" \u0301", "'")
    bare = (own for own in parts if unicodedata.category(own) != "Mn")
    kept = "".join(own if own.isalnum() or own in _KEPT_SIGNS else " " for own in bare)
    kept = re.sub(r"(?<!\d)/|/(?!\d)", " ", kept)
    return re.sub(r"^(?:[^\w$£€&+@=%-]|-(?!\d))+|[^\w%°&+@=]+$", "", kept)


def _stem(word: str) -> str:
    return re.sub("['\u2019]s$", "", word)


@cache
def _unknown(plain: str) -> tuple[str, ...]:
    return tuple(unknown_words(_stem(plain)))


def _given(word: Written, given: Mapping[str, str]) -> tuple[Pronunciation, ...]:
    """Return the user's pronunciation of a word, or of the name whose possessive it is."""
    bare = letters_of(word.text)
    if not (way := given.get(bare) or given.get(_stem(bare))):
        return ()
    sounds = sum((own for _, own in sounded(way)), ())
    return (sounds if bare in given else _possessive(sounds),)


def _possessive(way: Pronunciation) -> Pronunciation:
    ending = next(own for own, after in _POSSESSIVE if not after or way[-1] in after.split())
    return (*way, *ending.split())


def _phrases(plain: str) -> tuple[str, ...]:
    """Return the texts that a word may stand for, in forms that `pronounce` can read."""
    start, _, last = plain.rpartition(" ")
    if last in _FRACTIONS:
        return tuple(f"{start} {own}" for own in _FRACTIONS[last])
    if span := re.fullmatch(r"(\d{1,4})[-\u2013](\d{1,4})", plain):
        return f"{span[1]} to {span[2]}", f"{span[1]} {span[2]}"
    if decade := re.fullmatch(r"(\d{1,3}0)['\u2019]?s", plain):
        return (re.sub("ys$", "ies", " ".join(read_aloud(decade[1])[0]) + "s"),)
    if plain in _NUMERALS:
        number = _NUMERALS.index(plain) + 2
        return str(number), f"the {number}th", *[plain] * (len(plain) == 1)
    if plain.lower() in _IN_FULL:
        return _IN_FULL[plain.lower()]
    # A word in capitals is shouted more often than it is spelt out. A dropped G is as in "goin'".
    if pronunciations(plain) and plain.isupper():
        return plain.lower(), plain
    if not pronunciations(plain) and plain.endswith("in") and pronunciations(plain + "'"):
        return (plain + "g",)
    return (plain,)


@cache
def _pronounced(plain: str) -> tuple[tuple[Pronunciation, ...], dict[str, Pronunciation], str]:
    """Return a word's pronunciations, any guesses, and its usual reading if that is not obvious."""
    stem = _stem(plain)
    if stem != plain and stem.isalpha() and not pronunciations(plain.replace("\u2019", "'")):
        ways, guesses, reading = _pronounced(stem)
        return tuple(map(_possessive, ways)), guesses, reading and f"{reading}'s"
    if any(own.isalpha() and not own.isascii() for own in plain.replace("\u02bc", "'")):
        raise StapesError(
            f'"{plain}" is not in English letters: write it as it sounds, or pass --say'
        )
    found = [pronounce(phrase) for phrase in _phrases(plain)]
    choices = [
        [sum(way, ()) for way in islice(product(*words), _MOST_WAYS)]
        for own in found
        for words in own.readings
    ]
    # Each reading's usual pronunciation comes before any reading's second.
    ways = dict.fromkeys(own[at] for at in range(_MOST_WAYS) for own in choices if at < len(own))
    usual = found[0].text
    is_obvious = re.sub(r"[\W_]", "", usual).lower() == re.sub(r"[\W_]", "", plain).lower()
    guesses = {word: way for own in found for word, way in own.guesses.items()}
    return tuple(ways), guesses, "" if is_obvious and plain[0].isalpha() else usual


def _fitting(ways: tuple[Pronunciation, ...], word: Written) -> tuple[Pronunciation, ...]:
    """Return as many of a word's pronunciations as a ROM has room for."""
    ways = ways[:_MOST_WAYS]
    while sum(2 * len(way) + 1 for way in ways) >= layout.MAX_ENTRY_BYTES:
        ways = ways[:-1]
    if not ways:
        raise StapesError(f'"{word.text[:20]}..." is too long for one word: put spaces in it')
    return ways
