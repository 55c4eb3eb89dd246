"""The assembler of `dtw` as plain code, which is what a PC runs."""

import micropython

from .abi import *
from .layout import *


@micropython.viper
def frame_distances(arena: int, rom: int, value: int) -> int:
    """Work out what it costs to match the probe with each of some frames, and hand on the last."""
    byte = ptr8(arena)
    probe = ptr32(arena)[A_PROBE >> 2]
    frames = ptr32(arena + ptr16(arena)[A_FROM >> 1])
    for i in range(byte[A_COUNT]):
        apart = 0
        for shift in range(0, 4 * EMBEDDING_UNITS, 4):
            apart += abs((probe >> shift & 15) - (frames[i] >> shift & 15))
        value = min(apart * apart >> COST_SHIFT, MAX_COST)
        byte[A_COSTS + i] = value
    return byte[A_THEN] + (value << STAGE_BITS)


@micropython.viper
def dtw_row(arena: int, rom: int, value: int) -> int:
    """Take time warping on by a frame of the template. A step in both counts its cost twice."""
    byte = ptr8(arena)
    row = ptr16(arena + A_ROW)
    match_state = ptr16(arena + A_PATHS)
    corner = row[0]
    row[0] = 1 << 14
    least = MAX_COST
    for i in range(byte[A_COUNT]):
        cost = byte[A_COSTS + i]
        least = min(least, cost)
        reached = min(corner + cost, min(row[i], row[i + 1]) + DETOUR_COST)
        corner = row[i + 1]
        row[i + 1] = reached + cost
    match_state[Q_LEAST >> 1] = match_state[Q_LEAST >> 1] + least
    byte[A_WORST] = max(byte[A_WORST], least)
    if byte[A_ROWS] == 1:
        return S_MATCHER_INPUTS
    byte[A_ROWS] = byte[A_ROWS] - 1
    table = ptr32(rom + ptr32(rom)[H_TEMPLATES >> 2])
    ptr32(arena)[A_PROBE >> 2] = table[match_state[Q_CURSOR >> 1] - byte[A_ROWS]]
    return S_FRAME_DISTANCES
