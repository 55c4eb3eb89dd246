"""Finds the line of a TOML file on which a key is set. `tomllib` keeps no record of it."""

import bisect
import tomllib
from typing import Any

Key = tuple[str, ...]


def line_of(text: str, key: Key, holding: str = "") -> int:
    """Return the number of the line that sets `key`.

    If the value spans several lines, return the last of them that has `holding` in quotes.
    """
    lines = text.split("\n")

    def parsed(count: int) -> dict[str, Any] | None:
        try:
            return tomllib.loads("\n".join(lines[:count]) + "\n")
        except tomllib.TOMLDecodeError:
            return None  # The text was cut inside a value.

    def value_end(count: int) -> tuple[int, Any]:
        ends = ((end, parsed(end)) for end in range(count, len(lines) + 1))
        return next((end, found) for end, found in ends if found is not None)

    def is_set(count: int) -> bool:
        _, found = value_end(count)
        for part in key:
            if not isinstance(found, dict) or part not in found:
                return False
            found = found[part]
        return True

    first = min(max(bisect.bisect_left(range(len(lines) + 1), True, key=is_set), 1), len(lines))
    span = range(first, value_end(first)[0] + 1)
    quoted = (f'"{holding}"', f"'{holding}'")
    return max((n for n in span if any(form in lines[n - 1] for form in quoted)), default=first)
