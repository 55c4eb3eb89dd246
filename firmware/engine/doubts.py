"""Measures how nearly each value of a sentence was another, and rejects one that is a toss-up.

Whenever two paths with different words meet in one state, the decoder keeps only the better. If the
other would have given different values and was close to the lead, that closeness is kept as a
doubt. The same is done at the endpoint for the runner-up among the complete sentences.

Doubts are kept by position among a path's arcs that have sums, since only those affect its slots.
"""

import micropython
from micropython import const

from .abi import *
from .layout import *

_DOUBT_SHIFT = const(2)  # a doubt falls by one grade for each nat that the other path was behind
# A sentence whose worst doubt has this grade just reaches its threshold. Each grade less allows
# _DOUBT_WEIGHT more margin.
_DOUBT_LIMIT = const(6)
_DOUBT_WEIGHT = const(12)


@micropython.viper
def weigh_rival(arena: int, rom: int, kept: int) -> int:
    """Follow up a meeting of the candidate path with the token whose link and score are `kept`."""
    byte = ptr8(arena)
    links = ptr16(arena + ptr32(rom)[R_HISTORY] - LINKS_BYTES)
    pair = ptr16(arena + A_PAIR)
    pair[0] = links[kept & LINK_MASK] if kept & LINK_MASK else 0
    pair[1] = links[byte[A_LINK] & LINK_MASK] if byte[A_LINK] & LINK_MASK else 0
    low = high = kept >> 8
    if byte[A_OFFERED] < low:
        low = byte[A_OFFERED]
    else:
        high = byte[A_OFFERED]
    return S_MARK_DOUBT + ((high if high > byte[A_LEADER] else byte[A_LEADER]) - low << STAGE_BITS)


@micropython.viper
def mark_doubt(arena: int, rom: int, behind: int) -> int:
    """Raise the doubt at the first position where the sums of the two paths in A_PAIR differ.

    The worse of the two was `behind` the lead by that much.
    """
    grade = WORST_DOUBT - (behind >> _DOUBT_SHIFT)
    if grade > 0:
        doubts = ptr32(arena + ptr32(rom)[R_HISTORY] - LINKS_BYTES + 4 * K_DOUBTS)
        links = ptr16(arena + ptr32(rom)[R_HISTORY] - LINKS_BYTES)
        arcs = rom + ptr32(rom)[R_ARCS] + 2 * ARC_SUMS
        pair = ptr16(arena + A_PAIR)  # each path's next entry, and then how many sums it has left
        for side in range(2):
            entry = pair[side]
            count = 0
            while entry:
                at = ptr16(arcs + ARC_BYTES * (entry >> PLACE_BITS))[0]
                if at and ptr16(rom)[at]:
                    count += 1
                entry = links[entry & LINK_MASK] if entry & LINK_MASK else 0
            pair[2 + side] = count
        # Both paths are followed backwards, so the last difference that is found is the first.
        first = -1
        count = pair[2] if pair[2] > pair[3] else pair[3]
        while count:
            count -= 1
            behind = 0
            for side in range(2):
                while pair[2 + side] > count:
                    entry = pair[side]
                    pair[side] = links[entry & LINK_MASK]
                    at = ptr16(arcs + ARC_BYTES * (entry >> PLACE_BITS))[0]
                    if at and ptr16(rom)[at]:
                        behind ^= at
                        pair[2 + side] = count
            if behind:
                first = count
        if first >= 0:
            first = DOUBT_BITS * (first if first < LAST_DOUBT else LAST_DOUBT)
            grade -= doubts[0] >> first & WORST_DOUBT
            if grade > 0:
                doubts[0] = doubts[0] + (grade << first)
    return ptr32(arena)[A_RETURN >> 2]


@micropython.viper
def judge_slots(arena: int, rom: int, worst: int) -> int:
    """Give the best sentence its margin, lowered to what its worst doubt allows."""
    byte = ptr8(arena)
    doubts = ptr32(arena + ptr32(rom)[R_HISTORY] - LINKS_BYTES)[K_DOUBTS] & DOUBTS_MASK
    while doubts:
        if doubts & WORST_DOUBT > worst:
            worst = doubts & WORST_DOUBT
        doubts >>= DOUBT_BITS
    margin = byte[A_BEST_SCORE] - PATH_START
    if worst:
        worst = _DOUBT_WEIGHT * (_DOUBT_LIMIT - worst) - THRESHOLD_ZERO
        worst += ptr8(rom + ptr32(rom)[R_WORDS] + W_THRESHOLD)[WORD_BYTES * byte[A_BEST]]
        if worst < margin:
            margin = worst
    return S_JUDGE_PARTS + (margin << STAGE_BITS)
