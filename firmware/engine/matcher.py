"""Compares a whole utterance with each template in turn, in the pause that may be ending it.

Time warping finds how far apart the two are, and the match network says what that is worth.
"""

import micropython
from micropython import const

from .abi import *
from .answers import CLICK_STEPS
from .layout import *

_TEMPLATES_A_STEP = const(30)
_UNREACHED = const(0x3FFF)
_VOICE_SHIFT = const(7)
_PASSWORD_PAUSE_STEPS = const(50)

# What makes a take a bad one. Levels are in steps of 0.5 dB.
_LOWEST_LEVEL = const(92)
_LEAST_ABOVE_ROOM = const(26)
_MOST_CLIPPED = const(60)
_LONGEST_WORD_STEPS = const(60)
_LONGEST_PASSWORD_STEPS = const(150)


@micropython.viper
def match(arena: int, rom: int, going: int) -> int:
    """Start on the next template that is listened for, if this step has time for it."""
    byte = ptr8(arena)
    take = ptr8(arena + A_PATHS)
    cursor = ptr16(arena + A_PATHS + Q_CURSOR)
    table = rom + ptr32(rom)[H_TEMPLATES >> 2]
    if not byte[A_SPEECH] or byte[A_USE] >= MODE_REMAKE_WORD:
        return S_TICK
    if not going:
        take[Q_QUOTA] = _TEMPLATES_A_STEP
        if byte[A_QUIET] == 1:
            cursor[0] = 0
            for i in range(Q_HIGH, Q_OWN + 1):
                take[i] = 0
            byte[A_TOP] = 0
            byte[A_RIVAL] = 0
    first = VOICE_WORDS if byte[A_USE] & 1 and byte[A_USE] > MODE_SPOT else 0
    while take[Q_QUOTA]:
        at = cursor[0]
        ptr32(arena + A_PATHS + Q_RECORD)[0] = ptr32(table)[at]
        if take[RECORD_WORD] == NO_WORD:
            return S_JUDGE
        size = take[RECORD_LENGTH] if take[RECORD_LENGTH] < TEMPLATE_WORDS else TEMPLATE_WORDS
        cursor[0] = at + 1 + size
        if take[RECORD_SET] == (PASSWORD_SET if first else byte[A_SET]):
            take[Q_QUOTA] = take[Q_QUOTA] - 1
            going = 0
            for i in range(4 * first):
                gap = byte[A_TEMPLATE + i] - ptr8(table)[4 * at + 4 + i]
                going += gap * gap
            take[Q_VOICE] = going >> _VOICE_SHIFT if going < 128 << _VOICE_SHIFT else MAX_INPUT
            for i in range(TEMPLATE_WORDS + 1):
                ptr16(arena + A_ROW)[i] = _UNREACHED if i else 0
            ptr16(arena)[A_ROWS >> 1] = size - first  # and A_WORST
            cursor[(Q_LEAST - Q_CURSOR) >> 1] = 0
            ptr32(arena)[A_PROBE >> 2] = ptr32(table)[at + 1 + first]
            size = TEMPLATE_WORDS - first
            if byte[A_SPEECH] < size:
                size = byte[A_SPEECH]
            ptr32(arena)[A_THEN >> 2] = ((A_TEMPLATE + 4 * first) << 16) + (size << 8) + S_WARP
            return S_DISTANCES
    return S_NEXT_FRAME


@micropython.viper
def weigh(arena: int, rom: int, value: int) -> int:
    """Give the match network what warping found, and the two lengths."""
    byte = ptr8(arena)
    take = ptr8(arena + A_PATHS)
    reciprocals = ptr16(rom + ptr32(rom)[R_RECIPROCALS])
    first = VOICE_WORDS if take[RECORD_SET] == PASSWORD_SET else 0
    steps = take[RECORD_LENGTH] - first
    rows = steps if steps < TEMPLATE_WORDS - first else TEMPLATE_WORDS - first
    value = ptr16(arena + A_ROW)[byte[A_COUNT]] * reciprocals[byte[A_COUNT] + rows] >> 15
    inputs = ptr16(arena + A_LANES)
    inputs[0] = value
    inputs[1] = ptr16(arena + A_PATHS + Q_LEAST)[0] * reciprocals[rows] >> 15
    inputs[2] = byte[A_WORST]
    inputs[3] = take[Q_VOICE]
    inputs[4] = 2 * byte[A_SPEECH]
    inputs[5] = 2 * steps
    for i in range(BANDS):
        value = inputs[i & 7] if i & 7 < 6 else 0  # each twice, which gives its weights a fifth bit
        byte[A_NEW + i] = value if value < MAX_INPUT else MAX_INPUT
    return S_MIX + ((ptr32(rom)[R_MATCHER] + (BLOCK_BYTES if first else 0)) << STAGE_BITS)


@micropython.viper
def rank(arena: int, rom: int, value: int) -> int:
    """After a word's last template, score the word by its two best."""
    byte = ptr8(arena)
    take = ptr8(arena + A_PATHS)
    value = byte[A_NEW] + PATH_START - MATCH_ZERO
    if value > take[Q_SECOND]:
        take[Q_SECOND] = value
    if value > take[Q_HIGH]:
        take[Q_SECOND] = take[Q_HIGH]
        take[Q_HIGH] = value
    following = ptr32(rom)[H_TEMPLATES >> 2] + 4 * ptr16(arena + A_PATHS + Q_CURSOR)[0]
    if ptr8(rom + following)[RECORD_WORD] != take[RECORD_WORD]:
        value = (5 * take[Q_HIGH] + 3 * take[Q_SECOND]) >> 3 if take[Q_SECOND] else take[Q_HIGH]
        if byte[A_USE] >= MODE_TEACH and take[RECORD_WORD] == byte[A_PUPIL]:
            take[Q_OWN] = take[Q_HIGH]
        elif value > byte[A_TOP]:
            byte[A_RIVAL] = byte[A_TOP]
            byte[A_TOP] = value
            byte[A_BEST] = take[RECORD_WORD]
        elif value > byte[A_RIVAL]:
            byte[A_RIVAL] = value
        take[Q_HIGH] = 0
        take[Q_SECOND] = 0
    return S_MATCH + (1 << STAGE_BITS)


@micropython.viper
def judge(arena: int, rom: int, value: int) -> int:
    """With every template matched: a word, a password, or a take that will do or will not."""
    byte = ptr8(arena)
    take = ptr8(arena + A_PATHS)
    limits = ptr8(rom)
    active = ptr16(rom + ptr32(rom)[R_SETS] + SET_BYTES * byte[A_SET])
    mode = byte[A_USE]
    top = byte[A_TOP]
    if mode == MODE_WORD:
        byte[A_AFTER] = 0
        byte[A_NEXT_SET] = active[SET_TAUGHT_NEXT]
        value = top - (byte[A_RIVAL] if byte[A_RIVAL] > PATH_START else PATH_START)
        return S_DECIDE + (value << STAGE_BITS)
    eased = SENSITIVITY_STEP * ((byte[A_SENSITIVITY] ^ 0x80) - 0x80)
    passed = mode == MODE_VERIFY and top + eased >= limits[L_VERIFIED]
    # A password may have long pauses in it, so it only ends at a short one if it is right.
    if byte[A_QUIET] < (
        active[SET_PAUSE] if passed or mode == MODE_TEACH else _PASSWORD_PAUSE_STEPS
    ):
        return S_NEXT_FRAME
    if mode == MODE_VERIFY:
        value = top
    elif take[Q_LOUDEST] < _LOWEST_LEVEL:
        value = TAKE_QUIET
    elif take[Q_CLIPPED] > _MOST_CLIPPED:
        value = TAKE_LOUD
    elif take[Q_LOUDEST] - take[Q_ROOM] < _LEAST_ABOVE_ROOM:
        value = TAKE_NOISY
    elif byte[A_SPEECH] > (_LONGEST_PASSWORD_STEPS if mode & 1 else _LONGEST_WORD_STEPS):
        value = TAKE_LONG
    elif take[Q_OWN] and take[Q_OWN] < limits[L_UNLIKE + (mode & 1)]:
        value = TAKE_UNLIKE
    elif mode == MODE_TEACH and top > limits[L_ALIKE] and top > take[Q_OWN]:
        value = TAKE_ALIKE
    if passed:
        byte[A_EVENT] = EVENT_WORD
    elif byte[A_SPEECH] > CLICK_STEPS:
        byte[A_EVENT] = EVENT_NO_MATCH if mode == MODE_VERIFY else EVENT_TAKE
    byte[A_CONFIDENCE] = value
    byte[A_SPEECH] = 0
    return S_NEXT_FRAME
