"""The reference implementation of `doubts`, which is what a PC runs."""

import micropython

from .abi import *
from .layout import *


@micropython.viper
def weigh_rival(arena: int, rom: int, kept: int) -> int:
    """Follow up a meeting of the candidate path with the token whose link and score are `kept`."""
    byte = ptr8(arena)
    links = ptr16(arena + ptr32(rom)[R_HISTORY] - LINKS_BYTES)
    for side in range(2):
        link = (byte[A_LINK] if side else kept) & LINK_MASK
        ptr16(arena + A_PAIR)[side] = links[link] if link else 0
    behind = max(kept >> 8, byte[A_OFFERED], byte[A_LEADER]) - min(kept >> 8, byte[A_OFFERED])
    return S_MARK_DOUBT + (behind << STAGE_BITS)


@micropython.viper
def sums_back(arena: int, rom: int, entry: int, wanted: int) -> int:
    """Count a path's arcs that have sums, and find the sums of the `wanted` one from its end.

    The result has the place of those sums, or 0 if there are none, above a byte for the count.
    """
    links = ptr16(arena + ptr32(rom)[R_HISTORY] - LINKS_BYTES)
    count = found = 0
    while entry:
        at = ptr16(rom + ptr32(rom)[R_ARCS] + ARC_BYTES * (entry >> PLACE_BITS))[ARC_SUMS]
        if at and ptr16(rom)[at]:
            count += 1
            found = at if count == wanted else found
        entry = links[entry & LINK_MASK] if entry & LINK_MASK else 0
    return found << 8 | count


@micropython.viper
def mark_doubt(arena: int, rom: int, behind: int) -> int:
    """Raise the doubt at the first position where the sums of the two paths in A_PAIR differ.

    The worse of the two was `behind` the lead by that much.
    """
    grade, pair = WORST_DOUBT - (behind >> DOUBT_SHIFT), ptr16(arena + A_PAIR)
    if grade > 0:
        one, other = sums_back(arena, rom, pair[0], 0), sums_back(arena, rom, pair[1], 0)
        for position in range(max(one, other)):
            own = sums_back(arena, rom, pair[0], one - position) >> 8
            if own != sums_back(arena, rom, pair[1], other - position) >> 8:
                doubts = ptr32(arena + ptr32(rom)[R_HISTORY] - LINKS_BYTES)
                shift = DOUBT_BITS * min(position, LAST_DOUBT)
                rise = max(grade - (doubts[K_DOUBTS] >> shift & WORST_DOUBT), 0)
                doubts[K_DOUBTS] = doubts[K_DOUBTS] + (rise << shift)
                break
    return ptr32(arena)[A_RETURN >> 2]


@micropython.viper
def judge_slots(arena: int, rom: int, value: int) -> int:
    """Give the best sentence its margin, lowered to what its worst doubt allows."""
    byte, worst = ptr8(arena), 0
    doubts = ptr32(arena + ptr32(rom)[R_HISTORY] - LINKS_BYTES)[K_DOUBTS]
    for position in range(LAST_DOUBT + 1):
        worst = max(worst, doubts >> DOUBT_BITS * position & WORST_DOUBT)
    margin = byte[A_BEST_SCORE] - PATH_START
    if worst:
        rule = ptr8(rom + ptr32(rom)[R_WORDS] + WORD_BYTES * byte[A_BEST])
        allowed = rule[W_THRESHOLD] - THRESHOLD_ZERO + DOUBT_WEIGHT * (DOUBT_LIMIT - worst)
        margin = min(margin, allowed)
    return S_JUDGE_PARTS + (margin << STAGE_BITS)
