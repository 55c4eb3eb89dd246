"""The assembler of `kernels` as plain code, which is what a PC runs."""

import micropython

from .abi import *
from .layout import *


@micropython.viper
def signed(half: int) -> int:
    return (half ^ 0x8000) - 0x8000


@micropython.viper
def emphasise(arena: int, rom: int, value: int) -> int:
    """Apply (1 - 1/z)(1 - 1/z²): pre-emphasis, and the numerator that the resonators share."""
    chunk = ptr32(arena + A_CHUNK)
    recent = ptr16(arena + A_RECENT)
    x1 = signed(recent[0])
    x2 = signed(recent[1])
    x3 = signed(recent[2])
    peak = ptr16(arena + A_PEAK)[0]
    for i in range(CHUNK_SAMPLES):
        x = chunk[i]
        step = x - x1
        chunk[i] = step - (x2 - x3)
        peak |= step ^ (step >> 31)
        x1, x2, x3 = x, x1, x2
    if not -7 <= x1 >> 12 < 7:
        ptr8(arena)[A_CLIPPED] = ptr8(arena)[A_CLIPPED] + 1
    recent[0] = x1
    recent[1] = x2
    recent[2] = x3
    ptr16(arena + A_PEAK)[0] = peak
    return S_TURN_DOWN if (peak << ptr8(arena)[A_EXPONENT]) >> 16 else S_RESONATE


@micropython.viper
def resonate(arena: int, rom: int, value: int) -> int:
    """Run each resonator over the chunk, and sum how far it is from the one below.

    Away from their pitch two neighbours move together, so the difference is a fourth-order
    band-pass at the price of a second-order one. Every second sample is enough for its level.
    """
    byte = ptr8(arena)
    chunk = ptr32(arena + A_CHUNK)
    outputs = ptr16(arena + A_POLES)
    sums = ptr16(arena + A_SUMS)
    filters = ptr32(rom + T_FILTERS)
    for i in range(CHUNK_SAMPLES):
        chunk[i] = (chunk[i] << (byte[A_EXPONENT] + INPUT_SHIFT)) + (1 << 13)
    dither = (157 * byte[A_CHUNKS] & 255) << (SUM_SHIFT - 8)
    below0 = below1 = below2 = below3 = 0
    for pole in range(POLES):
        a1 = filters[3 * pole]
        a2 = filters[3 * pole + 1]
        last = signed(outputs[2 * pole])
        before = signed(outputs[2 * pole + 1])
        total = 0
        for i in range(0, CHUNK_SAMPLES, 2):
            before = (chunk[i] + a1 * last + a2 * before) >> 14
            last = (chunk[i + 1] + a1 * before + a2 * last) >> 14
            gap = below0 - last
            total += gap ^ (gap >> 31)
            below0, below1, below2, below3 = below1, below2, below3, last
        outputs[2 * pole] = last
        outputs[2 * pole + 1] = before
        sums[pole] = sums[pole] + ((total * filters[3 * pole + 2] + dither) >> SUM_SHIFT)
    byte[A_CHUNKS] = byte[A_CHUNKS] + 1
    return S_MEASURE if byte[A_CHUNKS] == FRAME_CHUNKS else S_DONE


@micropython.viper
def mix(arena: int, rom: int, value: int) -> int:
    """Work out a block's wide units eight at a time, and add each into the narrow lanes."""
    block = ptr32(rom + value)
    new = ptr8(arena + A_NEW)
    history = ptr8(arena + block[B_HISTORY])
    lanes = ptr32(arena + A_LANES)
    inputs = BANDS * (1 + block[B_KEPT])
    row_words = block[B_OUTPUTS] >> 3
    for i in range(4 * row_words):
        lanes[i] = 0
    allowance = MAX_ACTIVITY
    for group in range(block[B_GROUPS]):
        weights = ptr32(rom + block[B_WEIGHTS] + 4 * group * (4 + inputs + 8 * row_words))
        # Each of these holds the 16-bit sums of two units.
        pair0, pair1, pair2, pair3 = weights[0], weights[1], weights[2], weights[3]
        for i in range(inputs):
            x = new[i] if i < BANDS else history[i - BANDS]
            nibbles = weights[4 + i]
            pair0 += x * ((nibbles & 0xF000F) - WEIGHT_ZERO * 0x10001)
            pair1 += x * ((nibbles >> 4 & 0xF000F) - WEIGHT_ZERO * 0x10001)
            pair2 += x * ((nibbles >> 8 & 0xF000F) - WEIGHT_ZERO * 0x10001)
            pair3 += x * ((nibbles >> 12 & 0xF000F) - WEIGHT_ZERO * 0x10001)
        for unit in range(8):
            total = (pair0 >> 16 * (unit & 1) & 0xFFFF) - 0x8000
            if unit & 1:
                pair0, pair1, pair2 = pair1, pair2, pair3
            activity = total * block[B_GAIN] >> 16
            if activity > allowance:
                activity = allowance
            if activity > 0:
                allowance -= activity
                for i in range(row_words):
                    nibbles = weights[4 + inputs + unit * row_words + i]
                    for k in range(4):
                        lanes[4 * i + k] = lanes[4 * i + k] + activity * (
                            nibbles >> 4 * k & 0xF000F
                        )
    return S_NARROW + ((value + ((MAX_ACTIVITY - allowance) << BLOCK_OFFSET_BITS)) << STAGE_BITS)


@micropython.viper
def score(arena: int, rom: int, value: int) -> int:
    """Work out output unit number `value`."""
    field = ptr32(rom)
    unit = rom + field[R_UNITS] + value * (4 + field[R_FEATURES])
    total = ptr32(unit)[0]
    for i in range(field[R_FEATURES]):
        total += ptr8(arena)[A_NEW + i] * ((ptr8(unit)[4 + i] ^ 0x80) - 0x80)
    return ptr8(arena)[A_THEN] + (total >> field[R_SCORE_SHIFT] << STAGE_BITS)
