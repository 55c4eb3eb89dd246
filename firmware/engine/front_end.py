"""From filtered sound to what the network sees: 16 levels a frame, relative to the room's."""

import micropython
from micropython import const

from .abi import *
from .layout import *

# Levels are in steps of 0.5 dB, which is 12 to an octave.
_LEVEL_OFFSET = const(52)
_LOWEST_REFERENCE = const(127)
_RELEASE_Q8 = const(96)  # 9 dB a second
_ROOM_RISE = const(4)
_ROOM_HEADROOM = const(40)


@micropython.viper
def start(arena: int, rom: int, value: int) -> int:
    """Pretend that the first sample has always been there, so that a DC offset is no click."""
    byte = ptr8(arena)
    half = ptr16(arena)
    field = ptr32(rom)
    rest = ptr8(rom + field[R_REST])
    for i in range(3):
        half[(A_RECENT >> 1) + i] = half[A_CHUNK >> 1]
    for i in range(ptr16(rom)[H_ARENA_BYTES >> 1] - field[R_HISTORY]):
        byte[field[R_HISTORY] + i] = rest[i]
    byte[A_EXPONENT] = MAX_EXPONENT
    byte[A_STARTED] = 1
    return S_EMPHASISE


@micropython.viper
def turn_down(arena: int, rom: int, value: int) -> int:
    """Lower the exponent until the loudest step in this frame fits 16 bits."""
    byte = ptr8(arena)
    half = ptr16(arena)
    shift = 1
    while (half[A_PEAK >> 1] << (byte[A_EXPONENT] - shift)) >> 16:
        shift += 1
    byte[A_EXPONENT] = byte[A_EXPONENT] - shift
    for i in range(A_POLES >> 1, (A_POLES >> 1) + 2 * POLES):
        half[i] = ((half[i] ^ 0x8000) - 0x8000) >> shift
    for i in range(A_SUMS >> 1, (A_SUMS >> 1) + POLES):
        half[i] = half[i] >> shift
    return S_RESONATE


@micropython.viper
def measure(arena: int, rom: int, value: int) -> int:
    """Turn the frame's sums into levels, and raise the exponent by one if there is room."""
    byte = ptr8(arena)
    half = ptr16(arena)
    logs = ptr8(rom + T_LOGS)
    for band in range(BANDS):
        total = half[(A_SUMS >> 1) + 1 + band] | 1
        level = 12 * (15 + MAX_EXPONENT - byte[A_EXPONENT]) - _LEVEL_OFFSET
        while total < 0x1000:
            total <<= 3
            level -= 36
        while total < 0x8000:
            total <<= 1
            level -= 12
        level += logs[(total >> 10) - 32]
        if level < 0:
            level = 0
        if level > 255:
            level = 255
        byte[A_NEW + band] = level
    if byte[A_EXPONENT] < MAX_EXPONENT and (half[A_PEAK >> 1] << byte[A_EXPONENT]) < 0x8000:
        byte[A_EXPONENT] = byte[A_EXPONENT] + 1
        for i in range(A_POLES >> 1, (A_POLES >> 1) + 2 * POLES):
            half[i] = half[i] << 1
    half[A_PEAK >> 1] = 0
    byte[A_CHUNKS] = 0
    return S_TAP if byte[A_MODE] >> 1 == MODE_TEACH >> 1 else S_FOLLOW


@micropython.viper
def follow(arena: int, rom: int, value: int) -> int:
    """Put the levels relative to a reference that jumps to each peak and sinks slowly."""
    byte = ptr8(arena)
    half = ptr16(arena)
    loudest = 0
    for i in range(A_NEW, A_NEW + BANDS):
        if byte[i] > loudest:
            loudest = byte[i]
    room = byte[A_ROOM] + _ROOM_RISE
    if room > loudest:
        room = loudest
    byte[A_ROOM] = room
    if loudest < room + _ROOM_HEADROOM:
        loudest = room + _ROOM_HEADROOM
    if loudest > 255:
        loudest = 255
    if loudest < _LOWEST_REFERENCE:
        loudest = _LOWEST_REFERENCE
    reference = half[A_REFERENCE >> 1] - _RELEASE_Q8
    if reference < loudest << 8:
        reference = loudest << 8
    rise = (reference >> 8) - (half[A_REFERENCE >> 1] >> 8)
    half[A_REFERENCE >> 1] = reference
    for i in range(A_NEW, A_NEW + BANDS):
        level = byte[i] + MAX_INPUT - (reference >> 8)
        byte[i] = level if level > 0 else 0
    if rise > 0:
        for i in range(A_HISTORY, A_HISTORY + 2 * BANDS):
            level = byte[i] - rise
            byte[i] = level if level > 0 else 0

    if byte[A_FRAMES] == STEP_FRAMES - 1:
        byte[A_FRAMES] = 0
        return S_DOZE
    byte[A_FRAMES] = byte[A_FRAMES] + 1
    word = ptr32(arena)
    for i in range(BANDS >> 2):
        word[((A_HISTORY + BANDS) >> 2) + i] = word[(A_HISTORY >> 2) + i]
        word[(A_HISTORY >> 2) + i] = word[(A_NEW >> 2) + i]
    return S_NEXT_FRAME


@micropython.viper
def next_frame(arena: int, rom: int, event: int) -> int:
    """Hand the scratch back to the filters, once the caller has seen any event.

    The call after an event starts here, with that `event`.
    """
    if event == EVENT_LEVELS:
        return S_FOLLOW
    if not ptr8(arena)[A_EVENT]:
        for i in range((POLES + 1) >> 1):
            ptr32(arena + A_SUMS)[i] = 0
    return S_DONE
