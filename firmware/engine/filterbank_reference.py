"""The reference implementation of `filterbank`, which is what a PC runs."""

import micropython

from .abi import *
from .layout import *


@micropython.viper
def signed(u16: int) -> int:
    return (u16 & 0xFFFF ^ 0x8000) - 0x8000


@micropython.viper
def pre_emphasise(arena: int, rom: int, value: int) -> int:
    """Filter the chunk with (1 - 1/z)(1 - 1/z²): pre-emphasis and the resonators' shared zeros.

    It also tracks the frame's peak, and counts the chunk if it ends near full scale.
    """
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
    return S_RESCALE if (peak << ptr8(arena)[A_EXPONENT]) >> 16 else S_FILTERBANK


@micropython.viper
def rescale(arena: int, rom: int, value: int) -> int:
    """Lower the shared exponent until the frame's largest difference of samples fits 16 bits."""
    byte = ptr8(arena)
    u16 = ptr16(arena)
    shift = 1
    while (u16[A_PEAK >> 1] << (byte[A_EXPONENT] - shift)) >> 16:
        shift += 1
    byte[A_EXPONENT] = byte[A_EXPONENT] - shift
    for i in range(A_POLES >> 1, (A_POLES >> 1) + 2 * POLES):
        u16[i] = signed(u16[i]) >> shift
    for i in range(A_SUMS >> 1, (A_SUMS >> 1) + POLES):
        u16[i] = u16[i] >> shift
    return S_FILTERBANK


@micropython.viper
def filterbank(arena: int, rom: int, value: int) -> int:
    """Run each resonator over the chunk, and add to each band's sum of magnitudes.

    A band is the difference of two neighbouring resonators. Away from their centre frequencies the
    two move together, so the difference is a fourth-order band-pass filter for the cost of a
    second-order one. Every second sample is enough to measure its magnitude.
    """
    byte = ptr8(arena)
    chunk = ptr32(arena + A_CHUNK)
    outputs = ptr16(arena + A_POLES)
    sums = ptr16(arena + A_SUMS)
    filters = ptr32(rom + T_FILTERS)
    for i in range(CHUNK_SAMPLES):
        chunk[i] = (chunk[i] << (byte[A_EXPONENT] + INPUT_SHIFT)) + (1 << 13)
    dither = (DITHER_STEP * byte[A_CHUNKS] & 255) << (SUM_SHIFT - 8)
    below0 = below1 = below2 = below3 = 0
    for pole in range(POLES):
        a1 = filters[4 * pole]
        a2 = filters[4 * pole + 1]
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
        sums[pole] = sums[pole] + ((total * filters[4 * pole + 2] + dither) >> SUM_SHIFT)
    byte[A_CHUNKS] = byte[A_CHUNKS] + 1
    return S_LOG_ENERGIES if byte[A_CHUNKS] == FRAME_CHUNKS else S_DONE


@micropython.viper
def log_energies(arena: int, rom: int, value: int) -> int:
    """Turn the frame's sums into log filterbank energies, and raise the exponent if it can."""
    byte = ptr8(arena)
    u16 = ptr16(arena)
    for band in range(BANDS):
        total = u16[(A_SUMS >> 1) + 1 + band] | 1
        level = 12 * (15 + MAX_EXPONENT - byte[A_EXPONENT]) - ENERGY_OFFSET
        while total < 0x8000:
            total <<= 1
            level -= 12
        byte[A_NEW + band] = min(max(level + ptr8(rom + T_LOGS)[(total >> 10) - 32], 0), 255)
    if byte[A_EXPONENT] < MAX_EXPONENT and (u16[A_PEAK >> 1] << byte[A_EXPONENT]) < 0x8000:
        byte[A_EXPONENT] = byte[A_EXPONENT] + 1
        for i in range(A_POLES >> 1, (A_POLES >> 1) + 2 * POLES):
            u16[i] = u16[i] << 1
    u16[A_PEAK >> 1] = 0
    byte[A_CHUNKS] = 0
    return S_REPORT_ENERGIES if byte[A_MODE] >> 1 == MODE_TEACH >> 1 else S_FOLLOW_LEVEL


@micropython.viper
def follow_level(arena: int, rom: int, value: int) -> int:
    """Normalise the log energies to a reference level that jumps to each peak and falls slowly.

    This is the automatic gain control. When the reference rises, the earlier frames are lowered to
    match. Every second frame completes a step and goes on to the energy gate.
    """
    byte = ptr8(arena)
    u16 = ptr16(arena)
    loudest = 0
    for i in range(A_NEW, A_NEW + BANDS):
        loudest = max(loudest, byte[i])
    byte[A_NOISE_FLOOR] = min(byte[A_NOISE_FLOOR] + NOISE_RISE, loudest)
    loudest = min(max(loudest, byte[A_NOISE_FLOOR] + NOISE_HEADROOM, MAX_INPUT), 255)
    reference = max(u16[A_REFERENCE >> 1] - RELEASE_Q8, loudest << 8)
    rise = (reference >> 8) - (u16[A_REFERENCE >> 1] >> 8)
    u16[A_REFERENCE >> 1] = reference
    for i in range(A_NEW, A_NEW + BANDS):
        byte[i] = max(byte[i] + MAX_INPUT - (reference >> 8), 0)
    if rise > 0:
        for i in range(A_HISTORY, A_HISTORY + 2 * BANDS):
            byte[i] = max(byte[i] - rise, 0)

    byte[A_FRAMES] = byte[A_FRAMES] ^ (STEP_FRAMES - 1)
    if not byte[A_FRAMES] & (STEP_FRAMES - 1):
        return S_ENERGY_GATE
    word = ptr32(arena)
    for i in range(BANDS >> 2):
        word[((A_HISTORY + BANDS) >> 2) + i] = word[(A_HISTORY >> 2) + i]
        word[(A_HISTORY >> 2) + i] = word[(A_NEW >> 2) + i]
    return S_NEXT_FRAME
