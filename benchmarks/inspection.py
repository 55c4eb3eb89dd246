"""Draws what an inspector might say to the example's form, without the help of its grammar."""

import random
import string
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from stapes.forms.page import Field, read_page
from stapes.forms.values import NATO
from stapes.vocabulary.numbers import cardinal, numeral, ordinal

EXAMPLE = Path(__file__).parent.parent / "examples" / "inspection"

_WITH_LABEL = 2 / 3


class Saying(NamedTuple):
    text: str
    focus: str  # the name of the field that is in focus
    name: str
    value: str | None  # as the form would send it


def sayings(count: int, seed: int) -> Iterator[Saying]:
    """Take the fields in turn. If the label is said, any field of its section may be in focus."""
    draw = random.Random(seed)
    page = read_page(EXAMPLE / "index.html")
    fields = [(field, section.fields) for section in page for field in section.fields]
    for field, neighbours in islice(cycle(fields), count):
        words, value = _value(field, draw)
        if draw.random() < _WITH_LABEL:
            label = field.label.partition(" (")[0].lower()
            yield Saying(f"{label} {words}", draw.choice(neighbours).name, field.name, value)
        else:
            yield Saying(words, field.name, field.name, value)


def _value(field: Field, draw: random.Random) -> tuple[str, str | None]:
    limits = field.attributes
    if field.options:
        option = draw.choice([own for own in field.options if own.value])
        return option.text.lower(), option.value
    if field.type == "checkbox":
        return draw.choice([("yes", field.sent), ("no", None)])
    if field.type == "date":
        first, last = (date.fromisoformat(limits[end]) for end in ("min", "max"))
        day = first + timedelta(draw.randint(0, (last - first).days))
        nth, month = ordinal(cardinal(day.day)), f"{day:%B}"
        start = draw.choice([f"{month} {nth}", f"the {nth} of {month}"])
        return f"{start} {numeral(str(day.year))[0]}", day.isoformat()
    if field.type == "text":
        digits = "".join(draw.choices(string.digits, k=draw.randint(4, 6)))
        # A registration has two letters, two digits and three letters.
        plate = [*draw.choices(NATO, k=2), *digits[:2], *draw.choices(NATO, k=3)]
        parts = digits if limits.get("inputmode") else plate
        words = (cardinal(int(own)) if own.isdigit() else own for own in parts)
        return " ".join(words), "".join(own[0].upper() for own in parts)
    least, most, step = float(limits["min"]), float(limits["max"]), float(limits.get("step", 1))
    number = f"{least + step * draw.randint(0, round((most - least) / step)):g}"
    return numeral(number)[0], number
