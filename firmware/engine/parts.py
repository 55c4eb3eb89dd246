"""Makes every part of an utterance answer for itself.

A path's score is a sum, in which a long stretch that fits hides a word that does not. So each path
also carries its worst part: the furthest that it has ever been below the highest score that any
path had reached by then. A wrong word shows there, and so does speech before or after the path.
"""

import micropython
from micropython import const

from .abi import *
from .layout import *

# The margin that an answer can have over its threshold, for each unit that its worst part is
# within the limit.
_PART_WEIGHT = const(2)
# The worst of many parts is worse than that of a few. So the limit rises by 1 for every two steps
# of speech beyond _SHORT_STEPS, but by no more than _MOST_EXCUSED.
_SHORT_STEPS = const(40)
_MOST_EXCUSED = const(24)


@micropython.viper
def mark_parts(arena: int, rom: int, activity: int) -> int:
    """Bring each token's worst part up to date, and find the beam and its leading score.

    `activity` is the score of the voice activity unit, and is passed on. Spotted words have no
    utterance to be judged against, a take is kept whole, and a password's paths keep their drift.
    """
    byte = ptr8(arena)
    ptr32(arena)[A_LEADER >> 2] = 0  # this also clears A_DROP and A_OVERTAKEN
    borrowed = byte[ptr32(rom)[R_HISTORY] - 1] if ptr32(rom)[R_LINKS] else 0
    byte[A_BEAM] = ptr32(rom)[R_TOKENS] - borrowed
    mode = byte[A_ACTIVE_MODE]
    sentences = ptr16(rom + ptr32(rom)[R_SETS] + SET_BYTES * byte[A_SET])[SET_SENTENCES]
    if (mode == MODE_SPOT and not sentences) or mode > MODE_SPOT:
        return S_VOICE_ACTIVITY + (activity << STAGE_BITS)
    if not byte[A_SPEECH]:
        byte[A_TOP_SCORE] = 0
        byte[A_FRAMES] = STARTED
    elif ptr8(rom)[H_WORDS]:
        for at in range(A_PATHS, A_PATHS + 4 * byte[A_BEAM], 4):
            score = byte[at + TOKEN_SCORE]
            if score:
                if score > byte[A_LEADER]:
                    byte[A_LEADER] = score
                grade = byte[A_TOP_SCORE] - score - LEAST_PART >> PART_SHIFT
                if grade > byte[at + TOKEN_LINK] >> PLACE_BITS:
                    grade = (grade if grade < WORST_GRADE else WORST_GRADE) << PLACE_BITS
                    byte[at + TOKEN_LINK] = byte[at + TOKEN_LINK] & LINK_MASK | grade
    return S_WEIGH_LEVEL + (activity << STAGE_BITS) if activity > 0 else S_VOICE_ACTIVITY


@micropython.viper
def judge_parts(arena: int, rom: int, margin: int) -> int:
    """Lower the margin to what the best word's worst part allows.

    A worst part that is just at the word's limit allows a margin that is just at its threshold.
    """
    byte = ptr8(arena)
    word = byte[A_BEST] if byte[A_BEST] < ptr8(rom)[H_WORDS] else ptr8(rom)[H_WORDS]
    rule = ptr8(rom + ptr32(rom)[R_WORDS] + WORD_BYTES * word)
    worst = LEAST_PART + (byte[A_WORST_PART] << PART_SHIFT)
    if byte[A_TOP_SCORE] - byte[A_BEST_SCORE] > worst:
        worst = byte[A_TOP_SCORE] - byte[A_BEST_SCORE]
    excused = byte[A_SPEECH] - _SHORT_STEPS >> 1
    if excused > 0:
        worst -= excused if excused < _MOST_EXCUSED else _MOST_EXCUSED
    most = rule[W_THRESHOLD] - THRESHOLD_ZERO + _PART_WEIGHT * (rule[W_WORST_PART] - worst)
    return S_ENDPOINT + ((margin if margin < most else most) << STAGE_BITS)
