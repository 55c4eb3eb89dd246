"""Viterbi along the chain of states of each word in the active set."""

import micropython
from micropython import const

from .abi import *
from .layout import *

# Between utterances no path may rise past this, so hours of background add up to nothing.
_IDLE_CEILING = const(PATH_START + 3 * SCORES_PER_NAT)


@micropython.viper
def listen(arena: int, rom: int, value: int) -> int:
    """Ask the first output unit whether this step is speech, unless the caller wants a new set."""
    byte = ptr8(arena)
    wanted = byte[A_ENTER]
    byte[A_ENTER] = 0
    if wanted and wanted <= ptr16(rom)[H_SETS >> 1]:
        return S_ENTER + ((wanted - 1) << STAGE_BITS)
    byte[A_THEN] = S_GATE
    return S_SCORE


@micropython.viper
def gate(arena: int, rom: int, value: int) -> int:
    """Count speech and quiet, then score the states from the last to the first."""
    byte = ptr8(arena)
    half = ptr16(arena)
    if byte[A_SPEECH] == 0:
        byte[A_TOP] = 0
        byte[A_RIVAL] = 0
        byte[A_AFTER] = 0
    if value > 0:
        byte[A_QUIET] = 0
        if byte[A_SPEECH] < 255:
            byte[A_SPEECH] = byte[A_SPEECH] + 1
            byte[A_AFTER] = byte[A_AFTER] + 1
    elif byte[A_SPEECH]:
        byte[A_QUIET] = byte[A_QUIET] + 1
    byte[A_WAITED] = byte[A_WAITED] + 1
    active = ptr32(rom + ptr32(rom)[R_SETS] + SET_BYTES * byte[A_SET])
    state = active[SET_STATE_COUNT] - 1
    half[A_STATE >> 1] = state
    ptr32(arena)[A_STATES >> 2] = active[SET_STATES]
    byte[A_THEN] = S_ADVANCE
    return S_SCORE + (ptr16(rom + active[SET_STATES])[2 * state] << STAGE_BITS)


@micropython.viper
def advance(arena: int, rom: int, value: int) -> int:
    """Add a state's score to the better of the two paths that reach it."""
    byte = ptr8(arena)
    state = ptr16(arena)[A_STATE >> 1]
    entry = rom + ptr32(arena)[A_STATES >> 2] + 4 * state
    at = ptr32(rom)[R_PATHS] + state
    flags = ptr8(entry)[3]
    path = PATH_START if flags & STATE_FIRST else byte[at - 1]
    if byte[at] > path:
        path = byte[at]
    if path:
        path += value
        ceiling = 255 if byte[A_SPEECH] else _IDLE_CEILING
        if path > ceiling:
            path = ceiling
        if path < 0:
            path = 0
        byte[at] = path
        if flags & STATE_LAST:
            word = ptr8(entry)[2]
            if path > byte[A_TOP]:
                if word != byte[A_BEST]:
                    byte[A_RIVAL] = byte[A_TOP]
                    byte[A_BEST] = word
                byte[A_TOP] = path
                byte[A_NEXT_SET] = flags >> STATE_FLAG_BITS
                byte[A_AFTER] = 0
                byte[A_WAITED] = 0
            elif path > byte[A_RIVAL] and word != byte[A_BEST]:
                byte[A_RIVAL] = path
    if state:
        ptr16(arena)[A_STATE >> 1] = state - 1
        return S_SCORE + (ptr16(entry - 4)[0] << STAGE_BITS)
    mode = byte[A_MODE] if byte[A_MODE] else ptr16(rom)[H_MODE >> 1]
    margin = byte[A_TOP] - (byte[A_RIVAL] if byte[A_RIVAL] > PATH_START else PATH_START)
    return (S_SPOT if mode == MODE_SPOT else S_DECIDE) + (margin << STAGE_BITS)
