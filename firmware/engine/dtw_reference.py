"""The reference implementation of `dtw`, which is what a PC runs."""

import micropython

from .abi import *
from .layout import *


@micropython.viper
def frame_distances(arena: int, rom: int, value: int) -> int:
    """Compute the cost of matching one embedding with each of a run of others.

    The one is A_PROBE, and the run is the A_COUNT frames at A_FROM. The costs go to A_COSTS, and
    the last is also passed to the stage in A_THEN.
    """
    byte = ptr8(arena)
    probe = ptr32(arena)[A_PROBE >> 2]
    frames = ptr32(arena + ptr16(arena)[A_FROM >> 1])
    for i in range(byte[A_COUNT]):
        distance = 0
        for shift in range(0, 4 * EMBEDDING_UNITS, 4):
            distance += abs((probe >> shift & 15) - (frames[i] >> shift & 15))
        value = min(distance * distance >> COST_SHIFT, MAX_COST)
        byte[A_COSTS + i] = value
    return byte[A_THEN] + (value << STAGE_BITS)


@micropython.viper
def dtw_row(arena: int, rom: int, value: int) -> int:
    """Compute one row of the DTW matrix, for one frame of the template.

    A diagonal move counts its cost twice, and any other move pays WARP_COST.
    """
    byte = ptr8(arena)
    row = ptr16(arena + A_ROW)
    match_state = ptr16(arena + A_PATHS)
    corner = row[0]
    row[0] = 1 << 14
    least = MAX_COST
    for i in range(byte[A_COUNT]):
        cost = byte[A_COSTS + i]
        least = min(least, cost)
        reached = min(corner + cost, min(row[i], row[i + 1]) + WARP_COST)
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
