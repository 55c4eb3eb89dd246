"""Splits a list of words, as people type or paste it after `--words`."""

import re
from itertools import pairwise

from stapes.errors import StapesError

# Separators other than line breaks and commas: tabs from a spreadsheet, semicolons, and the Chinese
# and Arabic commas.
_SEPARATORS = re.compile("[\t;\uff0c\u3001\u060c]")
_COMMA_BESIDE_TEXT = re.compile(r"(?<!\d),|,(?!\d)")
_DIGITS_AND_COMMAS = re.compile(r"\d+(?:,\d+)+")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")


def split_words(text: str) -> list[str]:
    """Return the words and phrases of a list that has commas or line breaks between them.

    A comma between digits separates two words in `10,20,50,100`, and belongs to the number in
    `1,000`. Where it could be either, as in `100,200`, that is an error.
    """
    lines = text.removeprefix("\ufeff").splitlines()
    cells = [cell for line in lines for cell in _SEPARATORS.split(line)]
    # If the list separates its words in another way, a bare comma between digits is not a
    # separator.
    parted_otherwise = sum(bool(cell.strip()) for cell in cells) > 1 or ", " in text
    words = []
    for piece in (piece for cell in cells for piece in _COMMA_BESIDE_TEXT.split(cell)):
        commas = [
            digits.start() + at
            for digits in _DIGITS_AND_COMMAS.finditer(piece)
            for at in _separating_commas(digits[0], parted_otherwise)
        ]
        words += [piece[start + 1 : end] for start, end in pairwise([-1, *commas, len(piece)])]
    return [word.strip() for word in words if word.strip()]


def _separating_commas(digits: str, parted_otherwise: bool) -> list[int]:
    """Return the positions of the commas that separate words, in a run of digits and commas."""
    # A group like 000 or 050 continues a number, except in a list of codes like 001,002.
    commas = "," if digits.startswith("0") else r",(?!0\d\d(?!\d))"
    separating = [comma.start() for comma in re.finditer(commas, digits)]
    if not _THOUSANDS.fullmatch(digits):
        return separating
    if parted_otherwise or not separating:
        return []
    raise StapesError(
        f"{digits} in --words could be one number or several: write {digits.replace(',', '')}, "
        "or put a space after each comma that separates two words"
    )
