"""A grammar's sentence as words and slots. The PC reads this file too.

The engine gives a list of numbers. Each makes a value, or puts the values made so far in a slot,
or both. The legend has `words` and the slots' `names`, each parted by spaces, and `constants`. A
name has a dot before it for each slot that it is inside, and a plus after it if it holds a list.
"""

import struct

from engine.abi import P_SLOT_COUNT, P_SLOTS, P_WORDS, VALUE_BITS
from micropython import const

# A number's index is its kind, below 1 more than the index of its slot's name.
KIND_BITS = const(3)
KIND_GROUP = const(0)  # the slots that are this deep; 0 makes no value
KIND_NUMBER = const(1)
KIND_HUNDREDTHS = const(2)
KIND_TIME = const(3)  # as 1430, where a minute of 75 is 15 to the hour
KIND_CONSTANT = const(4)
KIND_CHARACTER = const(5)  # characters run together
KIND_WORD = const(6)  # these two run together too, with spaces
KIND_TEXT = const(7)  # a constant

_HALF_DAY = const(2500)  # added to a time once for a.m., and twice for p.m.


def sentence_of(
    symbols: dict, matched: bool, index: int, payload: bytes | bytearray
) -> tuple[str, dict] | None:
    """An event's words and slots, or None if it is about a plain word. No match has no slots."""
    # Where no path reached a sentence's end, `index` is left over from an earlier event.
    if index not in symbols["grammars"] and (matched or payload[P_WORDS]):
        return None
    said, slots = read_sentence(symbols, payload)
    return said, slots if matched else {}


def read_sentence(symbols: dict, payload: bytes | bytearray | memoryview) -> tuple[str, dict]:
    """From the ROM's legend, once parsed, and the arena from A_PAYLOAD on."""
    words = symbols["words"].split()
    said = " ".join([words[payload[P_WORDS + 1 + at]] for at in range(payload[P_WORDS])])
    given = struct.unpack_from(f"<{payload[P_SLOT_COUNT]}I", payload, P_SLOTS)
    return said, fill_slots(symbols, words, given)


def fill_slots(symbols: dict, words: list[str], given: tuple[int, ...]) -> dict:
    names = symbols["names"].split()
    levels: dict[int, dict] = {}
    values = []
    last = KIND_GROUP
    for packed in given:
        number, index = packed & ((1 << VALUE_BITS) - 1), packed >> VALUE_BITS
        kind = index & ((1 << KIND_BITS) - 1)
        if kind >= KIND_CHARACTER:
            if kind == KIND_CHARACTER:
                text = chr(number)
            else:
                text = words[number] if kind == KIND_WORD else symbols["constants"][number]
                kind = KIND_WORD
            if values and kind == last:
                text = values.pop() + (" " if kind == KIND_WORD else "") + text
            values.append(text)
        elif kind == KIND_CONSTANT:
            values.append(symbols["constants"][number])
        elif kind == KIND_TIME:
            values.append(_time(number))
        elif kind:
            values.append(number if kind == KIND_NUMBER else number / 100)
        elif number and number in levels:
            values.append(levels.pop(number))
        last = kind
        if index >> KIND_BITS and values:
            marked = names[(index >> KIND_BITS) - 1]
            name, depth = marked.strip(".+"), marked.count(".")
            slots = levels.setdefault(depth, {})
            slots[name] = slots.get(name, []) + values if marked[-1] == "+" else values[0]
            values = []
    return levels.get(0, {})


def _time(number: int) -> dict:
    half, rest = divmod(number, _HALF_DAY)
    hour, minute = divmod(rest, 100)
    if half:
        hour = hour % 12 + 12 * (half - 1)
    if minute >= 60:
        hour, minute = (hour - 1) % 24 if half else hour - 1 or 12, 120 - minute
    return {"hour": hour, "minute": minute}
