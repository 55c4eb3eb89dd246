"""Chooses the fields to leave out of a page that is too large for its budget."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from stapes.errors import StapesError
from stapes.forms.page import Field, Section
from stapes.forms.spoken import Form, compiled
from stapes.forms.values import either

_TOO_LARGE = "no ROM has room for all that could be said to it"
NO_ROOM = "the ROM has no room for it"


def fitted(page: Sequence[Section], fits: Callable[[Form], bool]) -> Form:
    """Return the form with as many fields as `fits` allows. The largest are left out first.

    `fits` may also raise a `StapesError`, for a form that passes one of a ROM's limits.
    """
    whole = Form.of(page)
    sharing = Counter(own.value.rule for own in whole.fields)
    sizes: dict[Field, float] = {}
    reasons = dict(whole.unserved)
    for own in whole.fields:
        try:
            sizes[own.field] = _size(own.value.rule) / sharing[own.value.rule]
            sizes[own.field] += _size(either(own.names)) if own.names else 0
        except StapesError:
            sizes.pop(own.field, None)
            reasons[own.field] = _TOO_LARGE
    largest = sorted(reversed(sizes), key=sizes.__getitem__, reverse=True)

    def without(count: int) -> Form:
        return Form.of(page, {*reasons, *largest[:count]})

    def has_room(count: int) -> bool:
        try:
            return fits(without(count))
        except StapesError:
            return False

    count = 0 if sizes and has_room(0) else bisect_left(range(len(sizes)), True, key=has_room)
    reasons |= dict.fromkeys(largest[:count], NO_ROOM)
    in_order = (field for section in page for field in section.fields if field in reasons)
    return replace(without(count), unserved={field: reasons[field] for field in in_order})


def _size(rule: str) -> int:
    return compiled(f"public <part> = {rule};").rom_bytes()
