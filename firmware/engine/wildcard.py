"""Makes a grammar's words compete with its wildcard.

In any speech, some word of a grammar outscores the filler. So a wildcard stands for the best output
unit of each step, as a loop of all the phonemes would, less a handicap. That also follows the
speaker: an unfamiliar voice lowers the scores of the words and of the wildcard alike.

The wildcard's own score stays at 0, and the words pay a toll instead. Otherwise it would gain from
faint talk, and a sentence could never end.
"""

import micropython
from micropython import const

from .abi import *
from .layout import *

_TOLL_EIGHTHS = const(6)  # of the best unit's score
_HANDICAP = const(4)


@micropython.viper
def weigh_wildcard(arena: int, rom: int, score: int) -> int:
    """Score every output unit in turn, and then charge the toll to each path that is in a word."""
    byte = ptr8(arena)
    u16 = ptr16(arena)
    wildcard = ptr16(rom + ptr32(rom)[R_SETS] + SET_BYTES * byte[A_SET])[SET_WILDCARD]
    if byte[A_THEN] != S_WEIGH_WILDCARD:
        byte[A_THEN] = S_WEIGH_WILDCARD
        u16[A_INDEX >> 1] = ptr32(rom)[R_UNIT_COUNT]
        ptr32(arena)[A_PATH >> 2] = score = 0
    if score > ptr32(arena)[A_PATH >> 2]:
        ptr32(arena)[A_PATH >> 2] = score
    u16[A_INDEX >> 1] = score = u16[A_INDEX >> 1] - 1
    if score:
        return S_SCORE_UNIT + (score << STAGE_BITS)
    toll = (_TOLL_EIGHTHS * ptr32(arena)[A_PATH >> 2] >> 3) - _HANDICAP
    byte[A_HIGHEST] = 0
    for at in range(A_PATHS, A_PATHS + 4 * byte[A_BEAM], 4):
        score = byte[at + TOKEN_SCORE]
        if toll > 0 and u16[at >> 1] >= MAX_NODES:
            arc = ptr16(rom + ptr32(rom)[R_ARCS] + ARC_BYTES * (u16[at >> 1] >> PLACE_BITS))
            if ptr16(rom)[arc[ARC_CHAIN]] & STATE_UNIT != wildcard:
                byte[at + TOKEN_SCORE] = score = score - toll if score > toll else 1
        if score > byte[A_HIGHEST]:
            byte[A_HIGHEST] = score
    return S_END_STEP + (1 << STAGE_BITS)
