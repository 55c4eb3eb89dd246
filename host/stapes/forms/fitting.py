"""Chooses the fields to leave out of a page that is too large for its budget."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from stapes.errors import StapesError
from stapes.forms.page import Field, Section
from stapes.forms.spoken import Form, compiled
from stapes.forms.values import either

_TOO_LARGE = "no ROM has room for all that could be said to it"
NO_ROOM = "the ROM has no room for it"
_MOST_RETRIED = 12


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

    def has_room(left_out: Collection[Field]) -> bool:
        try:
            return fits(Form.of(page, {*reasons, *left_out}))
        except StapesError:
            return False

    left_out: list[Field] = []
    if largest and not has_room(left_out):
        counts = range(len(largest))
        left_out = largest[: bisect_left(counts, True, 1, key=lambda n: has_room(largest[:n]))]
        # The sizes are only estimates, and the last field to go may have made room for others.
        for field in left_out[-2::-1][:_MOST_RETRIED]:
            fewer = [own for own in left_out if own is not field]
            left_out = fewer if has_room(fewer) else left_out
    reasons |= dict.fromkeys(left_out, NO_ROOM)
    in_order = (field for section in page for field in section.fields if field in reasons)
    return replace(Form.of(page, reasons), unserved={field: reasons[field] for field in in_order})


def _size(rule: str) -> int:
    return compiled(f"public <part> = {rule};").rom_bytes()
