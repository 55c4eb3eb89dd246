"""What the filters need at a reset, and between frames."""

import micropython

from .abi import *
from .layout import *


@micropython.viper
def start(arena: int, rom: int, value: int) -> int:
    """Pretend that the first sample has always been there, so that a DC offset is no click."""
    byte = ptr8(arena)
    u16 = ptr16(arena)
    field = ptr32(rom)
    rest = ptr8(rom + field[R_SILENT_HISTORY])
    for i in range(3):
        u16[(A_RECENT >> 1) + i] = u16[A_CHUNK >> 1]
    for i in range(ptr16(rom)[H_ARENA_BYTES >> 1] - field[R_HISTORY]):
        byte[field[R_HISTORY] + i] = rest[i]
    byte[A_EXPONENT] = MAX_EXPONENT
    byte[A_STARTED] = 1
    return S_PRE_EMPHASISE


@micropython.viper
def next_frame(arena: int, rom: int, event: int) -> int:
    """Hand the scratch back to the filters, once the caller has seen any event.

    The call after an event starts here, with that `event`.
    """
    if event == EVENT_ENERGIES:
        return S_FOLLOW_LEVEL
    if not ptr8(arena)[A_EVENT]:
        for i in range((POLES + 1) >> 1):
            ptr32(arena + A_SUMS)[i] = 0
    return S_DONE
