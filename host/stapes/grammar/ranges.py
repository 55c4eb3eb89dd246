"""Generates JSGF for the numbers in a range, with the tags that compute their values."""

from collections.abc import Iterator
from itertools import groupby

from stapes.vocabulary.numbers import cardinal, ordinal

MAX_NUMBER = 999_999
MAX_ORDINAL = 99
_MAX_PAIRED = 9999


def cardinals(low: int, high: int) -> str:
    """Return JSGF for the cardinal numbers from `low` to `high`, inclusive.

    Those of three or four figures may also be said in pairs, as in "sixteen ten" and "one oh five",
    or in hundreds, as in "sixteen hundred and ten".
    """
    ways = [_in_full(low, high)]
    for first, last, least, most in _runs(max(low, 100), min(high, _MAX_PAIRED), 100):
        rests = [f"oh {_in_full(max(least, 1), min(most, 9))}"] if least < 10 and most else []
        rests += [_in_full(max(least, 10), most)] if most >= 10 else []
        ways += [f"{_in_full(first, last)} {{*100}} ({' | '.join(rests)})"] * bool(rests)
        if last > 10:
            ways.append(_scaled(_in_full(max(first, 11), last), 100, least, most))
    return f"({' | '.join(ways)})"


def _in_full(low: int, high: int) -> str:
    size = next((size for size in (1000, 100) if high >= size), 0)
    if not size:
        return _listed(low, high, ordinals=False)
    ways = [_in_full(low, size - 1)] if low < size else []
    for first, last, least, most in _runs(max(low, size), high, size):
        ways.append(_scaled(_in_full(first, last) + " | a {+1}" * (first == 1), size, least, most))
    return f"({' | '.join(ways)})"


def _scaled(many: str, size: int, least: int, most: int) -> str:
    """Return JSGF for `many` hundreds or thousands, and a remainder from `least` to `most`."""
    scale = f"{cardinal(size).split()[1]} {{*{size}}}" + " {bank}" * (size > 100)
    rest = f"[and] {_in_full(max(least, 1), most)}" if most else "<NULL>"
    return f"({many}) {scale} " + (rest if least else f"[{rest}]")


def ordinals(low: int, high: int) -> str:
    """Return JSGF for the ordinal numbers from `low` to `high`, which must be below 100."""
    return _listed(low, high, ordinals=True)


def _runs(low: int, high: int, size: int) -> Iterator[tuple[int, int, int, int]]:
    """Group the multiples of `size` in the range by the remainders that can follow them.

    Each item is a run's first and last multiplier, and its least and greatest remainder.
    """

    def rests(many: int) -> tuple[int, int]:
        return max(low - many * size, 0), min(high - many * size, size - 1)

    multipliers = range(low // size, high // size + 1) if low <= high else ()
    for (least, most), run in groupby(multipliers, rests):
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
