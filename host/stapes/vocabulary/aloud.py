"""Text normalisation: turns typed text into the words that a person would say for it.

Words come out in lower case, and letters that are spelt out come out in upper case.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice, product

from stapes.errors import StapesError
from stapes.vocabulary import numbers
from stapes.vocabulary.lexicon import pronunciations

MAX_READINGS = 8
MAX_WORD_LETTERS = 64

Words = tuple[str, ...]

_PLAIN = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc`\xb4", "'")
    | dict.fromkeys("\u2010\u2011\u2013\u2212", "-")
    | {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "º": "°"}
    | {"Æ": "Ae", "Œ": "Oe", "Ø": "O", "Ł": "L", "Đ": "D", "ﬁ": "fi", "ﬂ": "fl", "℃": "°C"}
)
_SIGNS = {"%": "percent", "&": "and", "+": "plus", "@": "at", "=": "equals", "°": "degrees"}
_MONEY = {"$": ("dollar", "cents"), "£": ("pound", "pence"), "€": ("euro", "cents")}
_SCALES = {"C": "celsius", "F": "fahrenheit"}
_INSTEAD = {"/": '"slash", "or" or "half"', "*": '"star" or "times"', "#": '"hash" or "sharp"'}
# These may also be spelt out letter by letter, though the dictionary has them only as words.
_ALSO_SPELT = {"led", "leds", "ir", "os", "pa", "sim"}
_ONLY_IN_CAPITALS = {"it", "who"}
_ONSET = re.compile(
    r"(?:[^aeiouy]|s?[cpt]h?r?|[bcfgkpsv]l|s[kmnqw]|spl|[bdfgkvw]r|[gkrswz]h|[dgkt]w|[gk]n|[pt]s"
    r"|shr|skr|sch[lmnw]|mc.)?(?:[aeiou]|(?<=.)y|y[aeiou])"
)

_WHOLE = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,3}(?!\d)|\d+)"
_PIECE = re.compile(
    rf"""(?P<unclear>\d+(?:[-/]\d+)+|\d+(?:[.:]\d+){{2,}}|\d+,(?:\d\d?|\d{{4,}})(?!\d)|\d{{25}})
    |(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?!\d)
    |(?P<ratio>\d+:\d+)
    |(?P<ordinal>{_WHOLE})(?i:st|nd|rd|th)\b
    |(?P<money>[$£€])(?P<units>{_WHOLE})(?:\.(?P<cents>\d\d))?(?!\.?\d)
    |(?P<numeral>{_WHOLE}(?:\.\d+)?|(?<![\w.])\.\d+)
    |(?P<noon>(?:(?<=\d)|(?<=\d\ ))(?i:[ap]\.?m)\b)
    |(?P<dotted>(?:[A-Za-z]\.)+[A-Za-z]\b|[A-Z]\.)
    |(?P<word>[A-Za-z]+(?:['-][A-Za-z]+)*)
    |°\ ?(?P<scale>[CFcf])\b
    |(?P<minus>(?<![^\s(])-(?=\.?\d))
    |(?P<number>\#(?=\ ?\d))
    |(?P<dot>(?<=[a-z])\.(?=[a-z]))
    |[-\s_.,!?;:'"()\u201c\u201d\u201e\u2014\u2026¡¿«»]
    |(?P<sign>.)""",
    re.VERBOSE | re.ASCII,
)
_HUMP = re.compile(r"[A-Z]{2,}'?s(?![a-z])|[A-Z]+(?:'[A-Z]+)?(?![a-z'])|[A-Z]?[a-z']+|[A-Z]")


def read_aloud(text: str) -> list[Words]:
    """Return the ways to read `text` aloud, the usual one first. A reading may have no words."""
    bare = (c for c in unicodedata.normalize("NFD", text) if unicodedata.category(c) != "Mn")
    plain = "".join(c for c in bare if unicodedata.category(c) != "Cf").translate(_PLAIN)
    plain = " ".join(plain.split())
    shouted = plain.isupper()
    choices = [
        dict.fromkeys(ways)
        for piece in _PIECE.finditer(plain)
        for ways in _read(piece, text, shouted)
    ]
    return [tuple(" ".join(parts).split()) for parts in islice(product(*choices), MAX_READINGS)]


def letter_sounds(letter: str) -> list[tuple[str, ...]]:
    """Return the pronunciations of a letter that is spelt out, such as "D" or "D's"."""
    return pronunciations(f"{letter[0]}.{letter[1:]}") + [("Z", "EH", "D")] * (letter == "Z")


def spells_out(way: tuple[str, ...], letters: Iterable[str]) -> bool:
    """Return whether a pronunciation is just the names of the letters, ignoring stress."""
    names = [sound for letter in letters for name in letter_sounds(letter)[:1] for sound in name]
    return [sound.rstrip("0") for sound in way] == names


def _read(piece: re.Match[str], text: str, shouted: bool) -> Iterator[list[str]]:
    """Yield the alternative readings of each part of one match of _PIECE."""
    written = piece[0]
    match piece.lastgroup:
        case "unclear" | "ratio":
            raise StapesError(
                f'"{written}" in "{text}" can be read in many ways: type it in words, as you say it'
            )
        case "minute":
            yield numbers.clock(int(piece["hour"]), int(piece["minute"]))
        case "ordinal":
            yield [*map(numbers.ordinal, numbers.quantity(_whole(piece["ordinal"]))[:2])]
        case "units" | "cents":
            yield _money(_whole(piece["units"]), int(piece["cents"] or 0), *_MONEY[piece["money"]])
        case "numeral":
            yield numbers.numeral(written)
        case "noon" | "dotted":
            yield [" ".join(written.replace(".", "").upper())]
        case "word":
            for part in [written] if pronunciations(written) else written.split("-"):
                humps = [part] if pronunciations(part) else _HUMP.findall(part)
                yield from (_word(hump, shouted) for hump in humps)
        case "scale":
            scale = piece["scale"].upper()
            yield [f"degrees {_SCALES[scale]}", f"degrees {scale}", "degrees"]
        case "minus" | "number" | "dot":
            yield [piece.lastgroup]
        case "sign":
            if written not in _SIGNS:
                raise StapesError(_refusal(written, text))
            yield [_SIGNS[written]]


def _whole(digits: str) -> int:
    return int(digits.replace(",", ""))


def _money(units: int, cents: int, unit: str, small: str) -> list[str]:
    whole = f"{numbers.cardinal(units)} {unit}{'s' * (units != 1)}"
    if not cents:
        return [whole]
    change = numbers.cardinal(cents)
    if not units:
        return [f"{change} {small}"]
    return [f"{whole} {change}", f"{whole} and {change} {small}", *numbers.clock(units, cents)]


def _word(written: str, shouted: bool) -> list[str]:
    if len(written) > MAX_WORD_LETTERS:
        raise StapesError(f'"{written[:20]}..." is too long for a word: put spaces in it')
    word, known = written.lower(), pronunciations(written)
    if len(word) == 1:
        return [word if word in "ai" else word.upper()]
    stem = re.sub(r"(?<=[A-Z]{2})'?s$|(?<=^led)s$", "", written)
    if not stem.isalpha():
        return [word]
    letters = " ".join(stem.upper()) + "'s" * (stem != written)
    if known:
        if stem.isupper() and spells_out(known[0], letters.split()):
            return [letters]
        if word in _ALSO_SPELT or (word in _ONLY_IN_CAPITALS and stem.isupper() and not shouted):
            return [letters, word] if stem.isupper() else [word, letters]
        return [word]
    if not re.search("[aeiouy]", word) or (len(stem) <= 5 and not _ONSET.match(word)):
        return [letters]
    if stem.isupper() and len(stem) <= 5:
        return [letters, word] if len(stem) <= 4 else [word, letters]
    return [word]


def _refusal(sign: str, text: str) -> str:
    if sign.isalpha():
        return (
            f'"{text}" is not in English letters, so Stapes cannot tell how it sounds: record it '
            "for `stapes train`, or use `stapes teach`"
        )
    name = unicodedata.name(sign, f"U+{ord(sign):04X}").lower()
    such = f", such as {_INSTEAD[sign]}" if sign in _INSTEAD else ""
    return f"cannot read {sign!r} ({name}) in {text!r}: type the words that you say for it{such}"
