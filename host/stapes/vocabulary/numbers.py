"""Spells out numerals in words. Where people differ, the usual reading is listed first."""

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))
_ODD_ORDINALS = {
    **{"one": "first", "two": "second", "three": "third", "five": "fifth"},
    **{"eight": "eighth", "nine": "ninth", "twelve": "twelfth"},
}
# A longer run of digits with no commas is read as a code or a telephone number.
_MOST_DIGITS = 6
_YEARS = range(1100, 2100)


def cardinal(number: int, joint: str = "") -> str:
    """Return a number in words. `joint`, such as "and ", goes before a final part below 100."""
    for size, name in _SCALES:
        if number >= size:
            many, rest = divmod(number, size)
            tail = f" {joint * (rest < 100)}{cardinal(rest, joint)}" if rest else ""
            return f"{cardinal(many, joint)} {name}{tail}"
    if number < len(_SMALL):
        return _SMALL[number]
    return _TENS[number // 10 - 2] + (f" {_SMALL[number % 10]}" if number % 10 else "")


def ordinal(words: str) -> str:
    """Turn the words of a cardinal number into those of its ordinal."""
    *first, last = words.split()
    regular = f"{last[:-1]}ieth" if last.endswith("y") else f"{last}th"
    return " ".join([*first, _ODD_ORDINALS.get(last, regular)])


def quantity(number: int) -> list[str]:
    """Return the readings of an amount, such as "one hundred" and "a hundred"."""
    ways = [cardinal(number), cardinal(number, "and ")]
    return ways + [f"a {ways[0][4:]}"] * (number in dict(_SCALES))


def one_by_one(digits: str) -> list[str]:
    """Return the readings of digits that are said one at a time, with "zero" and with "oh"."""
    words = " ".join(_SMALL[int(digit)] for digit in digits)
    return [words, words.replace("zero", "oh")]


def _pair(number: int) -> str:
    return f"oh {_SMALL[number]}" if number < 10 else cardinal(number)


def numeral(written: str) -> list[str]:
    """Return the readings of a numeral, which may have commas and a decimal point."""
    whole, _, fraction = written.partition(".")
    if fraction:
        starts = [f"{cardinal(int(whole.replace(',', '')))} "] if whole else []
        starts += [""] * (whole in ("", "0"))
        return [f"{start}point {end}" for start in starts for end in one_by_one(fraction)]
    if "," not in whole and (len(whole) > _MOST_DIGITS or (len(whole) > 1 and whole[0] == "0")):
        return one_by_one(whole)
    number = int(whole.replace(",", ""))
    ways, (hundreds, rest) = quantity(number), divmod(number, 100)
    if "," not in whole and number in _YEARS and number != 2000:
        year = f"{cardinal(hundreds)} {_pair(rest) if rest else 'hundred'}"
        return [*ways, year] if 2000 < number < 2010 else [year, *ways]
    if 0 < hundreds < 10 and rest:
        ways.append(f"{cardinal(hundreds)} {_pair(rest)}")
    return ways + one_by_one(whole) if hundreds and rest and "," not in whole else ways


def clock(hour: int, minute: int) -> list[str]:
    """Return the readings of a time of day."""
    if minute:
        return [f"{cardinal(hour)} {_pair(minute)}"]
    return [cardinal(hour) + (" hundred" if hour > 12 else " o'clock"), cardinal(hour)]
