"""Turns the engine's output, or a text, into a sentence with slots by a ROM's symbol table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import NamedTuple

from stapes.rom.graph import Graph, Sums
from stapes.toolchain.source import abi, execute, joined_source, layout, portable

read_sentence = portable("sentence").read_sentence
# The wildcard's symbol, and what comes before each forced word that a symbol brings with it.
WILDCARD: str = portable("sentence").WILDCARD
JOINER: str = portable("sentence").JOINER


class Sentence(NamedTuple):
    words: str
    slots: dict


class _Parse(NamedTuple):
    """A path that has matched the start of a text."""

    skipped: int = 0  # the words that wildcards took
    said: tuple[str, ...] = ()
    sums: Sums = ()


def parse_text(graph: Graph, symbols: dict, readings: Iterable[Sequence[str]]) -> Sentence | None:
    """Return what the chip would report for the reading that the graph accepts, or None.

    The best parse leaves the fewest words to wildcards. Of equal ones, the first reading wins.
    """
    firsts = [symbol.partition(JOINER)[0] for symbol in symbols["words"].split(" ")]
    parses = [parse for reading in readings for parse in _parses(graph, firsts, reading)]
    if not parses:
        return None
    _, said, sums = min(parses, key=lambda parse: parse.skipped)
    return Sentence(" ".join(said), slots_given(symbols, sums))


def slots_given(symbols: dict, sums: Sums) -> dict:
    """Return the slots that the sums along a path fill."""
    words = symbols["words"].split(" ")
    return portable("sentence").slots_of(symbols, words, resolved(_records(sums)))[0]


def _parses(graph: Graph, labels: Sequence[str], reading: Sequence[str]) -> list[_Parse]:
    """Return the best path to each node where the reading can end.

    A wildcard goes on for as many words as it likes, so a path also records whether it is in one.
    """
    paths = {(0, False): _Parse()}
    for word in reading:
        reached: dict[tuple[int, bool], _Parse] = {}
        # The letter A and the word "a" look the same in a transcript.
        spellings = word.upper(), word.lower(), word
        for (at, is_skipping), (skipped, said, sums) in paths.items():
            ways = [((at, True), _Parse(skipped + 1, said, sums))] * is_skipping
            for label in *spellings, WILDCARD:
                skips = label == WILDCARD
                ways += [
                    (
                        (arc.to, skips),
                        _Parse(skipped + skips, said + (label,) * (not skips), sums + arc.sums),
                    )
                    for arc in graph[at].arcs
                    if labels[arc.label] == label
                ]
            for place, parse in ways:
                if parse.skipped <= reached.get(place, parse).skipped:
                    reached[place] = parse
        paths = reached
    ended = ((graph[at], parse) for (at, _), parse in reversed(paths.items()))
    return [
        parse._replace(sums=parse.sums + node.sums)
        for node, parse in ended
        if node.word is not None and parse.said
    ]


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
