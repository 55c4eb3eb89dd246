"""The stages that prepare the front end after a reset and between frames."""

import micropython

from .abi import *
from .layout import *


@micropython.viper
def start(arena: int, rom: int, value: int) -> int:
    """After a reset, initialise the filterbank and give the TDNN the history of a long silence.

    The first sample is treated as if it had always been there, so a DC offset causes no click.
    """
    byte = ptr8(arena)
    u16 = ptr16(arena)
    field = ptr32(rom)
    silent_history = ptr8(rom + field[R_SILENT_HISTORY])
    for i in range(3):
        u16[(A_RECENT >> 1) + i] = u16[A_CHUNK >> 1]
    for i in range(ptr16(rom)[H_ARENA_BYTES >> 1] - field[R_HISTORY]):
        byte[field[R_HISTORY] + i] = silent_history[i]
    byte[A_EXPONENT] = MAX_EXPONENT
    byte[A_FRAMES] = STARTED
    return S_PRE_EMPHASISE


@micropython.viper
def next_frame(arena: int, rom: int, event: int) -> int:
    """Clear the bands' sums for the next frame, unless the caller has an event to read first.

    The sums share the scratch area with an event's payload. The call after an event starts here,
    with that `event`, and after EVENT_ENERGIES it goes on to process the energies.
    """
    if event == EVENT_ENERGIES:
        return S_FOLLOW_LEVEL
    if not ptr8(arena)[A_EVENT]:
        for i in range((POLES + 1) >> 1):
            ptr32(arena + A_SUMS)[i] = 0
    return S_DONE
