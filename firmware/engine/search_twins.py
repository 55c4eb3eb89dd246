"""The assembler of `search` as plain code, which is what a PC runs."""

import micropython

from .abi import *
from .layout import *


@micropython.viper
def pick(arena: int, rom: int, value: int) -> int:
    """Take out the token whose state is the highest of those that have not had their turn."""
    half = ptr16(arena)
    state = place = 0
    for at in range(A_PATHS, A_PATHS + 4 * ptr32(rom)[R_TOKENS], 4):
        if state < half[at >> 1] < half[A_CURSOR >> 1]:
            state, place = half[at >> 1], at
    if not state:
        return S_CLOSE
    half[A_CURSOR >> 1] = state
    ptr8(arena)[A_LINK] = ptr8(arena)[place + TOKEN_LINK]
    ptr32(arena)[A_PATH >> 2] = ptr8(arena)[place + TOKEN_SCORE]
    ptr32(arena)[A_TOKEN >> 2] = ptr32(arena)[place >> 2]
    ptr32(arena)[place >> 2] = 0
    return S_FAN if state < MAX_NODES else S_EXTEND if state < TAUGHT_STATES else S_TRACE


@micropython.viper
def offer(arena: int, rom: int, score: int) -> int:
    """Keep a path if it beats the token in its state or, if there is none, the worst token."""
    byte = ptr8(arena)
    path = ptr32(arena)[A_PATH >> 2] + score
    if path > byte[A_FLOOR]:
        path = min(path, byte[A_CEILING])
        byte[A_HIGHEST] = max(byte[A_HIGHEST], path)
        tokens = ptr32(arena + A_PATHS)
        state = ptr16(arena)[A_TO >> 1]
        worst, place = path << 24, -1
        for at in range(ptr32(rom)[R_TOKENS]):
            token = tokens[at] & 0xFFFFFFFF
            if token & 0xFFFF == state:
                place = at if token < path << 24 else -1
                break
            if token < worst:
                worst, place = token, at
        if place >= 0:
            tokens[place] = path << 24 | byte[A_LINK] << 16 | state
    return ptr32(arena)[A_BACK >> 2]
