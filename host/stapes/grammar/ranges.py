"""Generates JSGF for the numbers in a range, with the tags that compute their values."""

from collections.abc import Iterator
from itertools import groupby

from stapes.vocabulary.numbers import cardinal, ordinal

MAX_NUMBER = 999_999
MAX_ORDINAL = 99


def cardinals(low: int, high: int) -> str:
    """Return JSGF for the cardinal numbers from `low` to `high`, inclusive."""
    size = next((size for size in (1000, 100) if high >= size), 0)
    if not size:
        return _listed(low, high, ordinals=False)
    ways = [cardinals(low, size - 1)] if low < size else []
    scale = f"{cardinal(size).split()[1]} {{*{size}}}" + " {bank}" * (size > 100)
    for first, last, least, most in _runs(max(low, size), high, size):
        many = cardinals(first, last) + " | a {+1}" * (first == 1)
        rest = f"[and] {cardinals(max(least, 1), most)}" if most else "<NULL>"
        ways.append(f"({many}) {scale} " + (rest if least else f"[{rest}]"))
    return f"({' | '.join(ways)})"


def ordinals(low: int, high: int) -> str:
    """Return JSGF for the ordinal numbers from `low` to `high`, which must be below 100."""
    return _listed(low, high, ordinals=True)


def _runs(low: int, high: int, size: int) -> Iterator[tuple[int, int, int, int]]:
    """Group the multiples of `size` in the range by the remainders that can follow them.

    Each item is a run's first and last multiplier, and its least and greatest remainder.
    """

    def rests(many: int) -> tuple[int, int]:
        return max(low - many * size, 0), min(high - many * size, size - 1)

    for (least, most), run in groupby(range(low // size, high // size + 1), rests):
        multiples = list(run)
        yield multiples[0], multiples[-1], least, most


def _listed(low: int, high: int, ordinals: bool) -> str:
    """Return JSGF for a range of numbers below 100."""

    def said(number: int) -> str:
        return f"{ordinal(cardinal(number)) if ordinals else cardinal(number)} {{+{number}}}"

    ways = [said(number) for number in range(low, high + 1) if number < 20 or not number % 10]
    for first, last, least, most in _runs(max(low, 20), high, 10):
        if most >= max(least, 1):
            tens = " | ".join(f"{cardinal(10 * n)} {{+{10 * n}}}" for n in range(first, last + 1))
            ways.append(f"({tens}) {_listed(max(least, 1), most, ordinals)}")
    return f"({' | '.join(ways)})"
