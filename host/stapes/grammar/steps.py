"""The steps that compute a sentence's slots, before the symbol table has numbered their names."""

from typing import NamedTuple

SUM, VALUE, SLOT = "sum", "value", "slot"


class Step(NamedTuple):
    """One step, which does arithmetic (SUM), produces a value (VALUE) or fills a slot (SLOT)."""

    does: str
    kind: int  # which kind of sum or of value it is
    # A sum's operand, a word, a constant as JSON, or a slot's name with a leading dot for each slot
    # that encloses it.
    what: int | str


Steps = tuple[Step, ...]
