"""The steps that make a sentence's slots, before a legend has numbered what they name."""

from typing import NamedTuple

SUM, VALUE, SLOT = "sum", "value", "slot"


class Step(NamedTuple):
    does: str
    kind: int  # of sum, or of value
    what: int | str  # a sum's operand, a word, a constant's JSON, or a slot's name after its dots


Steps = tuple[Step, ...]
