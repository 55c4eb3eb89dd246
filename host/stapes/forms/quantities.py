"""Writes the JSGF for a field's numbers, dates and times, within the field's own limits.

The tags name the parts of a value, and firmware/stapes/form.py puts those together.
"""

import math
import re
from collections.abc import Mapping
from fractions import Fraction

from stapes.errors import StapesError
from stapes.grammar.ranges import MAX_NUMBER
from stapes.vocabulary.numbers import cardinal

_USUAL_MOST = 9999  # for a field with no max
_MOST_LISTED = 60
_YEARS = 1901, 2099
MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_MONTH = " | ".join(f"{name} {{month={n}}}" for n, name in enumerate(MONTH_NAMES, 1))
_HUNDREDTH = Fraction(1, 100)

TIME = "<time> {time}"


def number(attributes: Mapping[str, str], is_range: bool) -> tuple[str, str]:
    """Return the rule for a number field or a slider, and a description of it for people."""
    least, most, step, first = (_read(attributes.get(n)) for n in ("min", "max", "step", "value"))
    base = first or Fraction(0) if least is None else least
    if most is None:
        most = Fraction(100 if is_range else _USUAL_MOST if base < _USUAL_MOST else MAX_NUMBER)
    if least is None:
        least = Fraction(0 if most > 0 or is_range else -_USUAL_MOST)
    step = _HUNDREDTH if attributes.get("step", "").lower() == "any" else max(step or 0, 0) or 1
    least, most = max(least, -MAX_NUMBER), min(most, MAX_NUMBER)
    least += (base - least) % step
    if least > most:
        raise StapesError(f"its min and max allow no number from {-MAX_NUMBER:,} to {MAX_NUMBER:,}")
    count = (most - least) // step + 1
    most = least + (count - 1) * step
    hint = f"a number from {_shown(least)} to {_shown(most)}"
    hint += f", in steps of {_shown(max(step, _HUNDREDTH))}" * (step != 1)
    if 1 % step and step > _HUNDREDTH and count <= _MOST_LISTED:
        each = (_shown(least + n * step) for n in range(count))
        return " | ".join(f'"{own}" {{number={own}}}' for own in each), hint
    ways = [_unsigned(max(least, 0), most, least, step)] if most >= 0 else []
    if least < 0:
        ways.append(f"minus {{minus=1}} ({_unsigned(max(-most, 0), -least, -least, step)})")
    return " | ".join(ways), hint


def date(attributes: Mapping[str, str], has_day: bool = True) -> tuple[str, int]:
    """Return the rule for a date or a month, and a year that it allows."""
    written = (re.match(r"\d{4}(?=-)", attributes.get(name, "")) for name in ("min", "max"))
    first, last = (
        int(own[0]) if own else usual for own, usual in zip(written, _YEARS, strict=True)
    )
    first, last = max(first, _YEARS[0]), min(last, _YEARS[1])
    if first > last:
        raise StapesError(f"its min and max allow no year from {_YEARS[0]} to {_YEARS[1]}")
    years = []
    for century in range(first // 100, last // 100 + 1):
        low, high = max(first - 100 * century, 0), min(last - 100 * century, 99)
        start = f"{cardinal(century)} {{century={century}}}"
        years += [f"{start} oh <{max(low, 1)}-{min(high, 9)}> {{year}}"] * (low < 10 and high > 0)
        years += [f"{start} <{max(low, 10)}-{high}> {{year}}"] * (high >= 10)
        if century == 20:
            rests = [f"[and] <{max(low, 1)}-{high}> {{year}}"] * (high > 0) + ["<NULL>"] * (not low)
            years.append(f"two thousand {{century=20}} ({' | '.join(rests)})")
    day = "[the] <1st-31st> {day}"
    start = f"({_MONTH}) {day} | {day} [of] ({_MONTH})" if has_day else _MONTH
    return f"({start}) ({' | '.join(years)})", min(max(2025, first), last)


def _unsigned(
    least: Fraction | int, most: Fraction | int, base: Fraction | int, step: Fraction | int
) -> str:
    """Return the rule for numbers from 0 up. The page refuses the few that lie between steps."""
    spacing = Fraction(1, Fraction(step).denominator)
    parts = [part for part in range(100) if not (part * _HUNDREDTH - base) % spacing] or [0]
    whole = f"<{math.floor(least)}-{math.floor(most)}> {{number}}"
    if parts == [0]:
        return whole
    figures = {part: " ".join(f"{part:02}".rstrip("0") or "0") for part in parts}
    listed = (
        f"{said.replace('0', '(zero | oh)')} {{hundredths={n}}}" for n, said in figures.items()
    )
    any_two = "<digit> {tenths} [<digit> {hundredths}]"
    point = f"point ({any_two if len(parts) > 20 else ' | '.join(listed)})"
    rest = point + " | and a half {hundredths=50}" * (50 in parts) + " | <NULL>" * (0 in parts)
    return f"{whole} ({rest})" + f" | {point}" * (least < 1)


def _read(text: str | None) -> Fraction | None:
    """Return None for an attribute that is missing or is no number, which a browser ignores."""
    if not re.fullmatch(
        r"\s*-?(\d{1,20}|\d{0,20}\.\d{1,20})([eE][-+]?\d{1,2})?\s*", text or "", re.ASCII
    ):
        return None
    return Fraction(str(text))


def _shown(value: Fraction | int) -> str:
    return f"{float(value):.6f}".rstrip("0").rstrip(".")
