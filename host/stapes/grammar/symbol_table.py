"""Numbers the words, slots and constants of a ROM's grammars, and writes steps as sums."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from stapes.errors import StapesError
from stapes.grammar.steps import SLOT, SUM, VALUE, Steps, sentence
from stapes.rom.graph import Graph, Sums
from stapes.toolchain.source import abi, layout

MAX_GRAMMAR_WORDS = 256
MAX_SLOT_NAMES = (1 << (32 - abi.VALUE_BITS - sentence.KIND_BITS)) - 1
MAX_SYMBOL_BYTES = 2**16 - 1

read_sentence = sentence.read_sentence

_ADD, _GIVE = layout.SUM_ADD, layout.SUM_GIVE


class Sentence(NamedTuple):
    words: str
    slots: dict


class SymbolTable:
    """It fills as graphs are made, so take its `text` last."""

    def __init__(self) -> None:
        self.grammars: list[int] = []  # the ROM's words that stand for grammars
        self._words: dict[str, int] = {}
        self._names: dict[str, int] = {}
        self._constants: dict[str, int] = {}

    @property
    def text(self) -> str:
        """JSON, or nothing for a ROM with no grammar."""
        text = json.dumps(self.parsed(), ensure_ascii=False, separators=(",", ":"))
        if len(text.encode()) > MAX_SYMBOL_BYTES:
            raise StapesError("the grammars' tags are too long for a ROM: shorten their values")
        return text if self.grammars else ""

    def word(self, word: str) -> int:
        return _number(self._words, word, MAX_GRAMMAR_WORDS, "different words")

    def sums(self, steps: Steps, lists: Collection[str]) -> Sums:
        """A value and the slot that it goes straight into share one of the payload's places."""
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
                sums.append((_GIVE, index << sentence.KIND_BITS | made))
            elif does == VALUE:
                if kind == sentence.KIND_WORD:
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
        }


def follow(graph: Graph, symbols: dict, readings: Iterable[Sequence[str]]) -> Sentence | None:
    """What a chip gives for the first of the readings that is a sentence of the graph."""
    words = symbols["words"].split()
    for reading in readings:
        paths: dict[int, tuple[tuple[str, ...], Sums]] = {0: ((), ())}
        for word in reading:
            # The letter A and the word "a" look the same in a transcript.
            paths = {
                arc.to: ((*said, spelling), sums + arc.sums)
                for at, (said, sums) in paths.items()
                for spelling in (word.upper(), word.lower(), word)
                for arc in graph[at].arcs
                if words[arc.label] == spelling
            }
        for at, (said, sums) in reversed(paths.items()):
            if graph[at].word is not None:
                given = _given(sums + graph[at].sums)
                return Sentence(" ".join(said), sentence.fill_slots(symbols, words, given))
    return None


def _given(sums: Sums) -> list[int]:
    given, number, bank = [], 0, 0
    for kind, operand in sums:
        if kind == _GIVE:
            given.append(operand << abi.VALUE_BITS | bank + number)
            number = bank = 0
        elif kind == layout.SUM_BANK:
            number, bank = 0, bank + number
        else:
            number = number + operand if kind == _ADD else number * operand
    return given


def _number(numbers: dict[str, int], key: str, most: int, things: str) -> int:
    if numbers.setdefault(key, len(numbers)) >= most:
        raise StapesError(f"the grammars of one ROM may have {most:,} {things}: use fewer")
    return numbers[key]
