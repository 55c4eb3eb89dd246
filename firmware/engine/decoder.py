"""Viterbi along each word's chain of states, and one answer for each utterance."""

import micropython
from micropython import const

from .abi import *
from .layout import *

# Between utterances no path may rise past this, so hours of background add up to nothing.
_IDLE_CEILING = const(PATH_START + 3 * SCORES_PER_NAT)
# Speech that the best word does not account for costs it this much a step.
_STRAY_COST = const(SCORES_PER_NAT)
_AFTER_ALLOWED = const(3)


@micropython.viper
def listen(arena: int, rom: int, value: int) -> int:
    """Ask the first output unit whether this step is speech."""
    ptr8(arena)[A_THEN] = S_GATE
    return S_SCORE


@micropython.viper
def gate(arena: int, rom: int, value: int) -> int:
    """Count speech and quiet, then score the states from the last to the first."""
    byte = ptr8(arena)
    field = ptr32(rom)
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
    state = field[R_STATE_COUNT] - 1
    ptr16(arena)[A_STATE >> 1] = state
    byte[A_THEN] = S_ADVANCE
    return S_SCORE + (ptr16(rom + field[R_STATES])[2 * state] << STAGE_BITS)


@micropython.viper
def advance(arena: int, rom: int, value: int) -> int:
    """Add a state's score to the better of the two paths that reach it."""
    byte = ptr8(arena)
    state = ptr16(arena)[A_STATE >> 1]
    entry = rom + ptr32(rom)[R_STATES] + 4 * state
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
                byte[A_AFTER] = 0
            elif path > byte[A_RIVAL] and word != byte[A_BEST]:
                byte[A_RIVAL] = path
    if state == 0:
        return S_DECIDE
    ptr16(arena)[A_STATE >> 1] = state - 1
    return S_SCORE + (ptr16(entry - 4)[0] << STAGE_BITS)


@micropython.viper
def decide(arena: int, rom: int, value: int) -> int:
    """After a pause, answer with the best word if it beat its rival and "anything else" enough."""
    byte = ptr8(arena)
    field = ptr32(rom)
    if byte[A_QUIET] < field[R_PAUSE]:
        return S_NEXT_FRAME
    rule = ptr8(rom + field[R_WORDS] + WORD_BYTES * byte[A_BEST])
    margin = byte[A_TOP] - (byte[A_RIVAL] if byte[A_RIVAL] > PATH_START else PATH_START)
    if byte[A_SPEECH] > rule[W_LONGEST]:
        margin -= _STRAY_COST * (byte[A_SPEECH] - rule[W_LONGEST])
    if byte[A_AFTER] > _AFTER_ALLOWED:
        margin -= _STRAY_COST * (byte[A_AFTER] - _AFTER_ALLOWED)
    byte[A_EVENT] = EVENT_WORD if margin >= rule[W_THRESHOLD] else EVENT_NO_MATCH
    step = (margin + 64) >> 1  # at most (255 - PATH_START + 64) / 2
    byte[A_CONFIDENCE] = ptr8(rom + field[R_CONFIDENCE])[step if step > 0 else 0]
    byte[A_SPEECH] = 0
    byte[A_QUIET] = 0
    for at in range(field[R_PATHS], field[R_PATHS] + field[R_STATE_COUNT]):
        byte[at] = 0
    return S_NEXT_FRAME
