"""The symbol table, which numbers the words, slots and constants of a ROM's grammars.

It also encodes slot-filling steps as sums, which are the operations that the engine runs.
"""

import json
from collections.abc import Collection, Mapping

from stapes.errors import StapesError
from stapes.grammar.steps import SLOT, SUM, VALUE, Steps
from stapes.rom.graph import Sums
from stapes.toolchain.source import abi, layout

MAX_GRAMMAR_WORDS = 256
MAX_SLOT_NAMES = (1 << (32 - abi.VALUE_BITS - abi.KIND_BITS)) - 1
MAX_SYMBOL_BYTES = 2**16 - 1


_ADD, _GIVE = layout.SUM_ADD, layout.SUM_GIVE


class SymbolTable:
    """A symbol table that grows as graphs are built, so read its `text` after the last of them."""

    def __init__(self, form: Mapping[str, object] | None = None) -> None:
        self._form = {"form": form} if form else {}
        self.grammars: list[int] = []  # the ROM's words that stand for grammars
        self._words: dict[str, int] = {}
        self._names: dict[str, int] = {}
        self._constants: dict[str, int] = {}

    @property
    def text(self) -> str:
        """The table as JSON, or an empty string for a ROM with no grammar."""
        text = json.dumps(self.parsed(), ensure_ascii=False, separators=(",", ":"))
        if len(text.encode()) > MAX_SYMBOL_BYTES:
            raise StapesError("the grammars' tags are too long for a ROM: shorten their values")
        return text if self.grammars else ""

    def word(self, word: str) -> int:
        return _number(self._words, word, MAX_GRAMMAR_WORDS, "different words")

    def sums(self, steps: Steps, lists: Collection[str]) -> Sums:
        """Encode steps as the engine's sums.

        `lists` names the slots that hold lists. A value and the slot that it goes straight into
        share one entry of the event's payload.
        """
        sums: list[tuple[int, int]] = []

        def add(number: int) -> None:
            if sums and sums[-1][0] == _ADD:
                number += sums.pop()[1]
            sums.extend([(_ADD, number)] * bool(number))

        for at, (does, kind, what) in enumerate(steps):
            if does == SLOT:
                name = f"{what}{'+' * (what in lists)}"
                index = 1 + _number(self._names, name, MAX_SLOT_NAMES, "names of slots")
                made = sums.pop()[1] if at and steps[at - 1].does == VALUE else 0
                sums.append((_GIVE, index << abi.KIND_BITS | made))
            elif does == VALUE:
                if kind == abi.KIND_WORD:
                    add(self.word(str(what)))
                elif isinstance(what, str):
                    add(_number(self._constants, what, 1 << layout.SUM_BITS, "values in tags"))
                sums.append((_GIVE, kind))
            elif (does, kind) == (SUM, _ADD):
                add(int(what))
            else:
                sums.append((kind, int(what)))
        return tuple(sums)

    def parsed(self) -> dict:
        return {
            "grammars": self.grammars,
            "words": " ".join(self._words),
            "names": " ".join(self._names),
            "constants": [json.loads(constant) for constant in self._constants],
            **self._form,
        }


def _number(numbers: dict[str, int], key: str, most: int, things: str) -> int:
    if numbers.setdefault(key, len(numbers)) >= most:
        raise StapesError(f"the grammars of one ROM may have {most:,} {things}: use fewer")
    return numbers[key]
