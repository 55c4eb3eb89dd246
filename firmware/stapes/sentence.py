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
    NUMBER_BITS,
    P_SLOT_COUNT,
    P_SLOTS,
    P_WORDS,
    SLOT_SHIFT,
    VALUE_BITS,
    WORST_DOUBT,
)

WILDCARD = "..."
JOINER = "\t"
# For each of the engine's doubts from 0 up, the percentage of such values that are right.
_CONFIDENCES = (98, 94, 92, 89, 86, 80, 72, 60)


def sentence_of(
    symbols: dict, matched: bool, index: int, payload: bytes | bytearray
) -> tuple[str, dict, dict] | None:
    """Return what `read_sentence` does, or None if the event is about a plain word."""
    # Where no path reached a sentence's end, `index` is left over from an earlier event.
    if index not in symbols["grammars"] and (matched or payload[P_WORDS]):
        return None
    return read_sentence(symbols, payload)


def read_sentence(symbols: dict, payload: bytes | bytearray | memoryview) -> tuple[str, dict, dict]:
    """Return the words, the slots and their confidences from the arena's bytes at A_PAYLOAD."""
    words = symbols["words"].split(" ")
    said = [words[payload[P_WORDS + 1 + at]] for at in range(payload[P_WORDS])]
    text = " ".join([word.replace(JOINER, " ") for word in said if word != WILDCARD])
    records = struct.unpack_from(f"<{payload[P_SLOT_COUNT]}I", payload, P_SLOTS)
    slots, confidences = slots_of(symbols, words, records)
    return text, slots, confidences


def slots_of(symbols: dict, words: list[str], records: tuple[int, ...]) -> tuple[dict, dict]:
    """Return the slots that the engine's records describe, and their confidences, both by name.

    A slot of several values has the confidence of its most doubtful one.
    """
    names = symbols["names"].split()
    by_depth: dict[int, dict] = {}
    confidences: dict[str, float] = {}
    least = 1.0
    for record in records:
        kind = record >> VALUE_BITS & ((1 << KIND_BITS) - 1)
        number = record & ((1 << NUMBER_BITS) - 1)
        if kind == KIND_GROUP and number not in by_depth:
            continue  # none of the slots inside this one was said
        value = by_depth.pop(number) if kind == KIND_GROUP else _value(symbols, words, kind, number)
        marked = names[(record >> SLOT_SHIFT) - 1]
        holder, key = by_depth.setdefault(marked.count("."), {}), marked.strip(".+")
        joined = record >> JOINED_BIT & 1
        least = min(least, _CONFIDENCES[record >> NUMBER_BITS & WORST_DOUBT] / 100)
        if marked[0] != ".":
            adds = joined or marked[-1] == "+"
            confidences[key], least = min(least, confidences.get(key, 1) if adds else 1), 1.0
        if marked[-1] == "+":
            holder, key = holder.setdefault(key, []), -1
            holder.extend([] if joined else [None])
        separator = "" if kind == KIND_CHARACTER else " "
        holder[key] = f"{holder[key]}{separator}{value}" if joined else value
    if "form" in symbols:
        from stapes.form import form_slots  # imported only for a form, to save RAM

        return form_slots(symbols["form"], by_depth.get(0, {}), confidences)
    return by_depth.get(0, {}), confidences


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
