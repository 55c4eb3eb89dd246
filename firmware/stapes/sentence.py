"""Turns the engine's answer under a grammar into text and a dict. The PC runs this file too.

Nothing is decided here. The engine has chosen the words, worked out each value and named its slot,
and this module only looks those numbers up in the ROM's symbol table. That table has `words` and
the slots' `names`, each separated by spaces, and `constants`. A slot's name has a dot before it for
each slot that it is inside, and a plus after it if the slot holds a list.
"""

import struct

from engine.abi import (
    JOINED_BIT,
    KIND_BITS,
    KIND_CHARACTER,
    KIND_GROUP,
    KIND_HUNDREDTHS,
    KIND_NUMBER,
    KIND_TIME,
    KIND_WORD,
    P_SLOT_COUNT,
    P_SLOTS,
    P_WORDS,
    SLOT_SHIFT,
    VALUE_BITS,
)


def sentence_of(
    symbols: dict, matched: bool, index: int, payload: bytes | bytearray
) -> tuple[str, dict] | None:
    """Return an event's words and slots, or None if the event is about a plain word."""
    # Where no path reached a sentence's end, `index` is left over from an earlier event.
    if index not in symbols["grammars"] and (matched or payload[P_WORDS]):
        return None
    return read_sentence(symbols, payload)


def read_sentence(symbols: dict, payload: bytes | bytearray | memoryview) -> tuple[str, dict]:
    """Return the words and slots in `payload`, which is the arena from A_PAYLOAD on."""
    words = symbols["words"].split()
    said = " ".join([words[payload[P_WORDS + 1 + at]] for at in range(payload[P_WORDS])])
    records = struct.unpack_from(f"<{payload[P_SLOT_COUNT]}I", payload, P_SLOTS)
    return said, slots_of(symbols, words, records)


def slots_of(symbols: dict, words: list[str], records: tuple[int, ...]) -> dict:
    """Return the slots that the engine's records describe, as a dict by name."""
    names = symbols["names"].split()
    by_depth: dict[int, dict] = {}
    for record in records:
        kind, number = record >> VALUE_BITS & ((1 << KIND_BITS) - 1), record & (1 << JOINED_BIT) - 1
        if kind == KIND_GROUP and number not in by_depth:
            continue  # none of the slots inside this one was said
        value = by_depth.pop(number) if kind == KIND_GROUP else _value(symbols, words, kind, number)
        marked = names[(record >> SLOT_SHIFT) - 1]
        holder, key = by_depth.setdefault(marked.count("."), {}), marked.strip(".+")
        joined = record >> JOINED_BIT & 1
        if marked[-1] == "+":
            holder, key = holder.setdefault(key, []), -1
            holder.extend([] if joined else [None])
        separator = "" if kind == KIND_CHARACTER else " "
        holder[key] = f"{holder[key]}{separator}{value}" if joined else value
    return by_depth.get(0, {})


def _value(symbols: dict, words: list[str], kind: int, number: int) -> object:
    if kind == KIND_NUMBER:
        return number
    if kind == KIND_HUNDREDTHS:
        return number / 100
    if kind == KIND_TIME:
        return {"hour": number >> 8, "minute": number & 255}
    if kind == KIND_CHARACTER:
        return chr(number)
    return words[number] if kind == KIND_WORD else symbols["constants"][number]
