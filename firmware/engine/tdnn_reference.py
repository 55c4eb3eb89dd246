"""The reference implementation of `tdnn`, which is what a PC runs."""

import micropython

from .abi import *
from .layout import *


@micropython.viper
def frame_at(rom: int, block: int, age: int) -> int:
    """Return the offset in the arena of a block's input frame from `age` steps ago."""
    return ptr32(rom + block)[B_HISTORY] + KERNEL_WIDTH * (age - 1) if age else A_NEW


@micropython.viper
def add_to_lanes(arena: int, row: int, weights: int, activation: int) -> int:
    """Add a hidden unit's activation to eight of the bottleneck's sums, each by its own weight."""
    lanes = ptr32(arena + A_LANES + 16 * row)
    for k in range(4):
        lanes[k] = lanes[k] + (activation & 0xFFFFFFFF) * (weights >> 4 * k & 0xF000F)
    return 0


@micropython.viper
def tdnn_hidden(arena: int, rom: int, value: int) -> int:
    """Compute a block's hidden ReLU layer, and accumulate it into the bottleneck layer's sums.

    `value` is the offset of the block's fields. Hidden units are computed eight at a time and never
    stored, so the width of the layer costs no RAM.
    """
    block = ptr32(rom + value)
    lanes = ptr32(arena + A_LANES)
    row_words = block[B_OUTPUTS] >> 3
    for i in range(4 * row_words):
        lanes[i] = 0
    # Weights are stored WEIGHT_ZERO too high, so every sum is too high by this much.
    excess = 0
    for age in range(1 + block[B_CONTEXT]):
        frame = ptr8(arena + frame_at(rom, value, age))
        for i in range(KERNEL_WIDTH):
            excess += frame[i]
    excess = (excess & 0xFFFFFFFF) * (WEIGHT_ZERO * 0x10001)
    allowance = MAX_ACTIVATION
    at = rom + block[B_WEIGHTS]
    for _ in range(block[B_GROUPS]):
        biases = ptr32(at)
        at += 16
        # Each of these holds the 16-bit sums of two units, so one multiply makes two products.
        pair0 = pair1 = pair2 = pair3 = 0
        for age in range(1 + block[B_CONTEXT]):
            frame, weights = ptr8(arena + frame_at(rom, value, age)), ptr32(at)
            at += 4 * KERNEL_WIDTH
            for i in range(KERNEL_WIDTH):
                x, nibbles = frame[i] & 0xFFFFFFFF, weights[i] & 0xFFFFFFFF
                pair0 += x * nibbles  # unmasked: the other three pairs are taken out below
                pair1 += x * (nibbles >> 4 & 0xF000F)
                pair2 += x * (nibbles >> 8 & 0xF000F)
                pair3 += x * (nibbles >> 12 & 0xF000F)
        pair0 -= (pair1 << 4) + (pair2 << 8) + (pair3 << 12)
        for pair in range(4):
            sums = pair0 + biases[pair] - excess
            pair0, pair1, pair2 = pair1, pair2, pair3
            for _half in range(2):
                if sums & 0x8000:  # a sum is stored plus 0x8000, so this is the ReLU's test
                    activation = min((sums & 0x7FFF) * block[B_GAIN] >> 16, allowance)
                    if activation:
                        allowance -= activation
                        for row in range(row_words):
                            add_to_lanes(arena, row, ptr32(at)[row], activation)
                sums >>= 16
                at += 4 * row_words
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
