"""Judges from their phonemes whether two entries of a vocabulary can be told apart."""

import math
from functools import cache
from itertools import product
from typing import Literal

from stapes.vocabulary.phonemes import Pronunciation
from stapes.vocabulary.pronounce import Pronounced

# Edit costs, in tenths of the distance between two phonemes that have nothing in common.
_TOO_NEAR = 7
_DROPPED = 5
_VOICING, _PLACE, _MANNER = 2, 3, 4
_UNLIKE = 10

_VOICED = "B D G JH V DH Z ZH M N NG L R W Y"
_PLACES = ("P B M F V W", "TH DH T D S Z N L", "CH JH SH ZH R Y", "K G NG HH")
_MANNERS = ("P B T D K G CH JH", "F V TH DH S Z SH ZH HH", "M N NG", "L R W Y")
# Each vowel's openness and backness at its start, and then at its end.
_TONGUE = {
    **{"IY": (0, 0, 0, 0), "IH": (1, 1, 1, 1), "EY": (2, 0, 0, 0), "EH": (3, 1, 3, 1)},
    **{"AE": (5, 1, 5, 1), "AX": (2, 2, 2, 2), "ER": (2, 3, 1, 3), "AH": (4, 3, 4, 3)},
    **{"AA": (5, 4, 5, 4), "AO": (4, 5, 4, 5), "OW": (3, 5, 1, 5), "UH": (1, 4, 1, 4)},
    **{"UW": (0, 5, 0, 5), "AY": (5, 3, 1, 0), "AW": (5, 2, 2, 5), "OY": (3, 5, 1, 0)},
    "IY0": (0, 0, 0, 0),
}


def alike(one: Pronounced, other: Pronounced) -> Literal["same", "close"] | None:
    """Return "same" or "close" if two entries are confusable, and otherwise None.

    They are the "same" if every pronunciation of one is also a pronunciation of the other, so that
    it could never win. They are "close" if they differ by little, or if one contains the other.
    """
    if one.sounds <= other.sounds or other.sounds <= one.sounds:
        return "same"
    near = any(_within(*pair, _TOO_NEAR) for pair in product(one.sounds, other.sounds))
    return "close" if near or is_inside(one, other) or is_inside(other, one) else None


def is_inside(part: Pronounced, whole: Pronounced) -> bool:
    """Return whether one entry's phonemes are a run of another's, as "no" is in "seven oh five"."""
    pairs = product(part.sounds, whole.sounds)
    return any(f" {' '.join(inner)} " in f" {' '.join(outer)} " for inner, outer in pairs)


def _within(one: Pronunciation, other: Pronunciation, spare: float) -> bool:
    """Return whether the weighted edit distance between two pronunciations is at most `spare`."""
    if spare < _DROPPED * abs(len(one) - len(other)):
        return False
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    return not (one and other) or (
        _within(one[1:], other[1:], spare - _difference(one[0], other[0]))
        or _within(one[1:], other, spare - _DROPPED)
        or _within(one, other[1:], spare - _DROPPED)
    )


@cache
def _difference(one: str, other: str) -> float:
    if one in _TONGUE and other in _TONGUE:
        return 2 * math.dist(_TONGUE[one], _TONGUE[other])
    if one in _TONGUE or other in _TONGUE:
        return _UNLIKE

    def parted(*groups: str) -> bool:
        return any((one in group.split()) != (other in group.split()) for group in groups)

    cost = _VOICING * parted(_VOICED) + _PLACE * parted(*_PLACES) + _MANNER * parted(*_MANNERS)
    return cost or _PLACE
