"""Turns the engine's output, or a text, into a sentence with slots by a ROM's symbol table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import NamedTuple

from stapes.rom.graph import Graph, Sums
from stapes.toolchain.source import abi, execute, joined_source, layout, portable

read_sentence = portable("sentence").read_sentence


class Sentence(NamedTuple):
    words: str
    slots: dict


def parse_text(graph: Graph, symbols: dict, readings: Iterable[Sequence[str]]) -> Sentence | None:
    """Return what the chip would report for the first reading that the graph accepts, or None."""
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
                records = resolved(_records(sums + graph[at].sums))
                return Sentence(
                    " ".join(said), portable("sentence").slots_of(symbols, words, records)
                )
    return None


def resolved(records: Sequence[int]) -> list[int]:
    """Run the engine's `resolve_slots` stage on any number of the backtrace's records."""
    count_at = abi.A_PAYLOAD + abi.P_SLOT_COUNT
    arena, result = {abi.A_EVENT: abi.EVENT_WORD, count_at: len(records)}, list(records)
    _resolve_slots()(_Arena(arena, result), 0, 0)
    return result[: arena[count_at]]


@dataclass
class _Arena:
    """Stands in for an address, so that the stage runs on a dict of bytes and a list of records."""

    bytes: dict[int, int]
    records: list[int]

    def __add__(self, _: object) -> "_Arena":
        return self


@cache
def _resolve_slots() -> Callable[[_Arena, int, int], int]:
    return execute(
        joined_source("engine.slots_reference"),
        **vars(layout),
        micropython=SimpleNamespace(viper=lambda function: function),
        ptr8=lambda arena: arena.bytes,
        ptr32=lambda arena: arena.records,
    )["resolve_slots"]


def _records(sums: Sums) -> list[int]:
    """Evaluate the sums along a path into records, as the engine's backtrace does."""
    records, number, bank = [], 0, 0
    for kind, operand in sums:
        if kind == layout.SUM_GIVE:
            records.append(operand << abi.VALUE_BITS | bank + number)
            number = bank = 0
        elif kind == layout.SUM_BANK:
            number, bank = 0, bank + number
        else:
            number = number + operand if kind == layout.SUM_ADD else number * operand
    return records
