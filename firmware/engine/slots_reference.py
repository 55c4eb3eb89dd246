"""The reference implementation of `slots`, which is what a PC runs."""

import micropython

from .abi import *
from .layout import *


@micropython.viper
def clock_time(spoken: int) -> int:
    """Convert a time that the grammar's sums computed to the hour times 256 plus the minute.

    The sums give 100 for each hour. A minute past 59 counts back from the hour, so 75 is a quarter
    to. A time that was said with a.m. or p.m. goes on the 24-hour clock, and any other stays on the
    clock that the speaker used.
    """
    hour, minute, last_hour = 0, spoken & ((1 << SPOKEN_TIME_BITS) - 1), 12
    while minute >= 100:
        hour, minute = hour + 1, minute - 100
    if hour >= HALF_DAY_HOURS:
        afternoon = 1 if hour >= 2 * HALF_DAY_HOURS else 0
        hour -= HALF_DAY_HOURS * (1 + afternoon)
        hour, last_hour = (0 if hour == 12 else hour) + 12 * afternoon, 23
    if minute >= 60:
        hour, minute = hour - 1, 120 - minute
        if hour < 0 or (hour == 0 and last_hour == 12):
            hour = last_hour
    return hour << 8 | minute


@micropython.viper
def resolve_slots(arena: int, rom: int, margin: int) -> int:
    """Compute each slot's final value, and label each value's record with its slot.

    The backtrace has left records that give a value, or name the slot of the values before them, or
    do both. A sentence that was rejected has no slots.
    """
    byte = ptr8(arena)
    records = ptr32(arena + A_PAYLOAD + P_SLOTS)
    written = assigned = 0
    previous_kind = KIND_GROUP
    for i in range(byte[A_PAYLOAD + P_SLOT_COUNT] if byte[A_EVENT] == EVENT_WORD else 0):
        slot = records[i] >> SLOT_SHIFT & ((1 << (32 - SLOT_SHIFT)) - 1)
        kind = records[i] >> VALUE_BITS & ((1 << KIND_BITS) - 1)
        value = records[i] & ((1 << VALUE_BITS) - 1)
        if kind or value:
            if kind == KIND_TIME:
                value = clock_time(value) | value & WORST_DOUBT << NUMBER_BITS
            value |= kind << VALUE_BITS
            kind = KIND_WORD if kind == KIND_TEXT else kind
            if kind >= KIND_CHARACTER and kind == previous_kind:
                value |= 1 << JOINED_BIT
            previous_kind = kind
            records[written] = value
            written += 1
        if slot:
            for pending in range(assigned, written):
                records[pending] = records[pending] | slot << SLOT_SHIFT
            assigned, previous_kind = written, KIND_GROUP
    byte[A_PAYLOAD + P_SLOT_COUNT] = assigned
    return S_ANSWER + (margin << STAGE_BITS)
