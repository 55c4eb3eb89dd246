"""What the network does between one block's multiply-adds and the next's."""

import micropython

from .abi import *
from .layout import *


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
