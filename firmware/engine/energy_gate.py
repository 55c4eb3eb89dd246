"""The energy gate, which saves cycles by running only the front end while the room is quiet."""

import micropython
from micropython import const

from .abi import *
from .layout import *

# Above this log energy the gate stays open, because a word could start with too small a change.
_QUIET_ROOM = const(128)
# These thresholds are on the change in the mean over all bands, in quarters of a dB. Background
# noise alone can cross the lower one, so that opens the gate only for the short hangover.
_FLICKER = const(2)
_CHANGE = const(6)
# This is longer than the TDNN's context, so its history holds only background when the gate closes.
_HANGOVER_STEPS = const(8)
_SHORT_HANGOVER_STEPS = const(2)


@micropython.viper
def energy_gate(arena: int, rom: int, value: int) -> int:
    """Between utterances in a quiet room, skip the TDNN unless the sound has recently changed."""
    byte = ptr8(arena)
    if not byte[A_SPEECH]:
        # A_NOISE_FLOOR is not used, as it takes over half a second to settle after a reset.
        loudest = 0
        for i in range(BANDS):
            value += byte[A_NEW + i] + byte[A_HISTORY + i]
            if byte[A_NEW + i] > loudest:
                loudest = byte[A_NEW + i]
        loudest += byte[A_REFERENCE + 1] - MAX_INPUT
        value = ((value >> 4) + 2 * byte[A_REFERENCE + 1] - byte[A_NOISE_MEAN] + 128 & 255) - 128
        if value > _CHANGE or value < -_CHANGE or loudest > _QUIET_ROOM:
            byte[A_WAITED] = 0
        else:
            if value > _FLICKER and byte[A_WAITED] > _HANGOVER_STEPS - _SHORT_HANGOVER_STEPS:
                byte[A_WAITED] = _HANGOVER_STEPS - _SHORT_HANGOVER_STEPS
            value = 1 if value > 0 else value >> 8
        byte[A_NOISE_MEAN] = byte[A_NOISE_MEAN] + value
        if byte[A_WAITED] >= _HANGOVER_STEPS:
            for i in range(BANDS >> 2):
                ptr32(arena + A_HISTORY)[i] = ptr32(arena + A_NEW)[i]
            return S_START_STEP + (1 << STAGE_BITS)
    return S_TDNN_HIDDEN + (T_BLOCKS << STAGE_BITS)
