"""When the network runs, and what it does between one block's multiply-adds and the next's."""

import micropython
from micropython import const

from .abi import *
from .layout import *

_STIR = const(5)  # 1.25 dB, over all bands
_WAKEFUL_STEPS = const(8)  # more than the network's memory, which so holds only the room


@micropython.viper
def doze(arena: int, rom: int, value: int) -> int:
    """Between utterances, run the network only for a while after the sound has changed."""
    byte = ptr8(arena)
    if not byte[A_SPEECH]:
        for i in range(BANDS):
            value += byte[A_NEW + i] + byte[A_HISTORY + i]
        value = (value >> 4) - byte[A_CALM]
        if value > _STIR or value < -_STIR:
            byte[A_WAITED] = 0
        else:
            value = 1 if value > 0 else value >> 8
        byte[A_CALM] = byte[A_CALM] + value
        if byte[A_WAITED] >= _WAKEFUL_STEPS:
            for i in range(BANDS >> 2):
                ptr32(arena + A_HISTORY)[i] = ptr32(arena + A_NEW)[i]
            return S_LISTEN + (1 << STAGE_BITS)
    return S_MIX + (T_BLOCKS << STAGE_BITS)


@micropython.viper
def narrow(arena: int, rom: int, value: int) -> int:
    """Keep the block's newest input as history, and put its outputs in that input's place."""
    byte = ptr8(arena)
    block = ptr32(rom + (value & ((1 << BLOCK_OFFSET_BITS) - 1)))
    history = ptr32(arena + block[B_HISTORY])
    i = block[B_KEPT] * (BANDS >> 2)
    while i > BANDS >> 2:
        i -= 1
        history[i] = history[i - (BANDS >> 2)]
    while i > 0:
        i -= 1
        history[i] = ptr32(arena + A_NEW)[i]

    excess = WEIGHT_ZERO * (value >> BLOCK_OFFSET_BITS)
    lanes = ptr16(arena + A_LANES)
    scales = ptr16(rom + block[B_SCALES])
    offsets = ptr32(rom + block[B_SCALES])
    # Outputs past the 16th overwrite lanes that have been read, and have a carry of 0.
    for i in range(block[B_OUTPUTS]):
        total = (lanes[i] - excess) * scales[4 * i] + byte[A_NEW + i] * scales[4 * i + 1]
        total = (total + offsets[2 * i + 1]) >> NARROW_SHIFT
        if total < 0:
            total = 0
        if total > MAX_INPUT:
            total = MAX_INPUT
        byte[A_NEW + i] = total
    return block[B_THEN]
