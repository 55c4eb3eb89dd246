"""In a quiet, steady room the network dozes. In a hushed one the filters also nap."""

import micropython
from micropython import const

from .abi import *
from .layout import *

# The louder the room, the more of a word's start can go by before the change is noticed.
_QUIET_ROOM = const(128)
_HUSHED_ROOM = const(104)
# Over all bands, in quarters of a dB. The room alone can flicker, so that gets only a glance.
_FLICKER = const(4)
_CHANGE = const(8)
_WAKEFUL_STEPS = const(8)  # more than the network's memory, which so holds only the room
_NAP_FRAMES = const(3)  # before one that is filtered
_WAKING_Q4 = const(19)  # 1.5 dB
_LEAST_STIR = const(16)


@micropython.viper
def doze(arena: int, rom: int, value: int) -> int:
    """Between utterances, run the network only for a while after the sound has changed."""
    byte = ptr8(arena)
    word = ptr32(arena)
    if not byte[A_SPEECH]:
        loudest = 0  # A_ROOM would take over half a second to catch up after a reset
        for i in range(BANDS):
            value += byte[A_NEW + i] + byte[A_HISTORY + i]
            if byte[A_NEW + i] > loudest:
                loudest = byte[A_NEW + i]
        loudest += byte[A_REFERENCE + 1] - MAX_INPUT
        value = ((value >> 4) + 2 * byte[A_REFERENCE + 1] - byte[A_CALM] + 128 & 255) - 128
        if value > _CHANGE or value < -_CHANGE or loudest > _QUIET_ROOM:
            byte[A_WAITED] = 0
        else:
            if value > _FLICKER and byte[A_WAITED] >= _WAKEFUL_STEPS - 1:
                byte[A_WAITED] = _WAKEFUL_STEPS - 2
            value = 1 if value > 0 else value >> 8
        byte[A_CALM] = byte[A_CALM] + value
        if byte[A_WAITED] >= _WAKEFUL_STEPS:
            for i in range(BANDS >> 2):
                word[(A_HISTORY >> 2) + i] = word[(A_NEW >> 2) + i]
            if byte[A_INTAKE] == INTAKE_FILTERS:
                for i in range(A_STIR >> 2, (A_NAPS >> 2) + 1):
                    word[i] = 0
            # A take is kept as levels, so it needs every frame.
            naps = loudest <= _HUSHED_ROOM and byte[A_MODE] < MODE_TEACH
            byte[A_INTAKE] = INTAKE_NAP if naps else INTAKE_FILTERS
            return S_LISTEN + (1 << STAGE_BITS)
    byte[A_INTAKE] = INTAKE_FILTERS
    return S_MIX + (T_BLOCKS << STAGE_BITS)


@micropython.viper
def hold(arena: int, rom: int, value: int) -> int:
    """Let the last levels stand for what the filters missed, and say what ends the next nap."""
    byte = ptr8(arena)
    word = ptr32(arena)
    if word[A_WAKING >> 2]:
        for i in range(BANDS):
            value = byte[A_HISTORY + i] + byte[A_REFERENCE + 1] - MAX_INPUT
            if value > byte[A_NEW + i] and byte[A_HISTORY + i]:
                byte[A_NEW + i] = value
        if word[A_STIR >> 2] >= word[A_WAKING >> 2]:
            byte[A_NAPS] = _NAP_FRAMES
    value = 0
    if byte[A_NAPS] < _NAP_FRAMES:
        value = (word[A_STIR >> 2] * _WAKING_Q4 >> 4) + _LEAST_STIR
        ptr16(arena)[A_PEAK >> 1] = 0x8000 >> byte[A_EXPONENT]  # which keeps the exponent
    byte[A_NAPS] = byte[A_NAPS] + 1 if value else 0
    word[A_WAKING >> 2] = value
    word[A_STIR >> 2] = 0
    return S_FOLLOW
