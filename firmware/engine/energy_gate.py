"""In a quiet, steady room only the filters run."""

import micropython
from micropython import const

from .abi import *
from .layout import *

_QUIET_ROOM = const(128)  # in a louder one, a word can start with too little change to notice
# Over all bands, in quarters of a dB. The room alone can flicker, so that gets only a glance.
_FLICKER = const(2)
_CHANGE = const(6)
_HANGOVER_STEPS = const(8)  # more than the network's memory, which so holds only the room
_SHORT_HANGOVER_STEPS = const(2)


@micropython.viper
def energy_gate(arena: int, rom: int, value: int) -> int:
    """Between utterances in a quiet room, run the network only after the sound has changed."""
    byte = ptr8(arena)
    if not byte[A_SPEECH]:
        loudest = 0  # A_ROOM would take over half a second to catch up after a reset
        for i in range(BANDS):
            value += byte[A_NEW + i] + byte[A_HISTORY + i]
            if byte[A_NEW + i] > loudest:
                loudest = byte[A_NEW + i]
        loudest += byte[A_REFERENCE + 1] - MAX_INPUT
        value = ((value >> 4) + 2 * byte[A_REFERENCE + 1] - byte[A_ROOM_MEAN] + 128 & 255) - 128
        if value > _CHANGE or value < -_CHANGE or loudest > _QUIET_ROOM:
            byte[A_WAITED] = 0
        else:
            if value > _FLICKER and byte[A_WAITED] > _HANGOVER_STEPS - _SHORT_HANGOVER_STEPS:
                byte[A_WAITED] = _HANGOVER_STEPS - _SHORT_HANGOVER_STEPS
            value = 1 if value > 0 else value >> 8
        byte[A_ROOM_MEAN] = byte[A_ROOM_MEAN] + value
        if byte[A_WAITED] >= _HANGOVER_STEPS:
            for i in range(BANDS >> 2):
                ptr32(arena + A_HISTORY)[i] = ptr32(arena + A_NEW)[i]
            return S_START_STEP + (1 << STAGE_BITS)
    return S_TDNN_HIDDEN + (T_BLOCKS << STAGE_BITS)
