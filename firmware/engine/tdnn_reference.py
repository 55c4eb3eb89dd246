"""The reference implementation of `tdnn`, which is what a PC runs."""

import micropython

from .abi import *
from .layout import *


@micropython.viper
def tdnn_hidden(arena: int, rom: int, value: int) -> int:
    """Compute a block's hidden ReLU layer, and accumulate it into the bottleneck layer's sums.

    `value` is the offset of the block's fields. Hidden units are computed eight at a time and never
    stored, so the width of the layer costs no RAM.
    """
    block = ptr32(rom + value)
    new = ptr8(arena + A_NEW)
    history = ptr8(arena + block[B_HISTORY])
    lanes = ptr32(arena + A_LANES)
    inputs = KERNEL_WIDTH * (1 + block[B_CONTEXT])
    row_words = block[B_OUTPUTS] >> 3
    for i in range(4 * row_words):
        lanes[i] = 0
    allowance = MAX_ACTIVATION
    for group in range(block[B_GROUPS]):
        weights = ptr32(rom + block[B_WEIGHTS] + 4 * group * (4 + inputs + 8 * row_words))
        # Each of these holds the 16-bit sums of two units.
        pair0, pair1, pair2, pair3 = weights[0], weights[1], weights[2], weights[3]
        for i in range(inputs):
            x = new[i] if i < KERNEL_WIDTH else history[i - KERNEL_WIDTH]
            nibbles = weights[4 + i]
            pair0 += x * ((nibbles & 0xF000F) - WEIGHT_ZERO * 0x10001)
            pair1 += x * ((nibbles >> 4 & 0xF000F) - WEIGHT_ZERO * 0x10001)
            pair2 += x * ((nibbles >> 8 & 0xF000F) - WEIGHT_ZERO * 0x10001)
            pair3 += x * ((nibbles >> 12 & 0xF000F) - WEIGHT_ZERO * 0x10001)
        for unit in range(8):
            total = (pair0 >> 16 * (unit & 1) & 0xFFFF) - 0x8000
            if unit & 1:
                pair0, pair1, pair2 = pair1, pair2, pair3
            activation = total * block[B_GAIN] >> 16
            if activation > allowance:
                activation = allowance
            if activation > 0:
                allowance -= activation
                for i in range(row_words):
                    nibbles = weights[4 + inputs + unit * row_words + i]
                    for k in range(4):
                        lanes[4 * i + k] = lanes[4 * i + k] + activation * (
                            nibbles >> 4 * k & 0xF000F
                        )
    return S_TDNN_BOTTLENECK + (
        (value + ((MAX_ACTIVATION - allowance) << BLOCK_OFFSET_BITS)) << STAGE_BITS
    )


@micropython.viper
def tdnn_bottleneck(arena: int, rom: int, value: int) -> int:
    """Scale the bottleneck sums into the block's outputs, and move its input into its history.

    `value` has the total of the hidden activations, above the offset of the block's fields.
    """
    new = ptr8(arena + A_NEW)
    block = ptr32(rom + (value & ((1 << BLOCK_OFFSET_BITS) - 1)))
    history = ptr8(arena + block[B_HISTORY])
    for i in range(KERNEL_WIDTH * block[B_CONTEXT] - 1, -1, -1):
        history[i] = history[i - KERNEL_WIDTH] if i >= KERNEL_WIDTH else new[i]

    excess = WEIGHT_ZERO * (value >> BLOCK_OFFSET_BITS)
    lanes = ptr16(arena + A_LANES)
    scales = ptr16(rom + block[B_SCALES])
    offsets = ptr32(rom + block[B_SCALES])
    # Outputs past the 16th overwrite lanes that have been read, and have a carry of 0.
    for i in range(block[B_OUTPUTS]):
        total = (lanes[i] - excess) * scales[4 * i] + new[i] * scales[4 * i + 1]
        new[i] = min(max((total + offsets[2 * i + 1]) >> BOTTLENECK_SHIFT, 0), MAX_INPUT)
    return block[B_THEN]


@micropython.viper
def score_unit(arena: int, rom: int, value: int) -> int:
    """Compute the score of one output unit, such as an HMM state's, from the TDNN's outputs.

    `value` is the unit's number, and the score is passed to the stage in A_THEN.
    """
    field = ptr32(rom)
    unit = rom + field[R_UNITS] + value * (4 + field[R_UNIT_INPUTS])
    total = ptr32(unit)[0]
    for i in range(field[R_UNIT_INPUTS]):
        total += ptr8(arena)[A_NEW + i] * ((ptr8(unit)[4 + i] ^ 0x80) - 0x80)
    return ptr8(arena)[A_THEN] + (total >> field[R_SCORE_SHIFT] << STAGE_BITS)
