"""Matches templates by token passing, with each frame of a template acting as a state.

This finds passwords, and taught words in spot mode or beside trained words. `matcher` handles
taught words that are heard alone.
"""

import micropython
from micropython import const

from .abi import *
from .layout import *

# A frame that costs this much is no evidence for its template or against it.
_EVEN_COST = const(32)
_EVEN_PASSWORD_COST = const(38)
# One wrong word hardly changes a long password's score, so a path also accumulates drift while its
# frames cost more than _STEADY_COST. Any drift beyond _MOST_DRIFT is taken off its score.
_STEADY_COST = const(31)
_MOST_DRIFT = const(30)
# A path may wait out a breath or a click at this cost a step. It drifts meanwhile, or it could wait
# out a wrong word too.
_WAITING_COST = const(54)
_WAITING_DRIFT = const(12)
# A new take of a password has only one or two earlier takes to match, so during enrolment each
# frame's cost is reduced by this much, and drift is not charged.
_ENROLLING_COST = const(12)
_SPEAKER_SHIFT = const(4)
_SLOWER_STEPS = const(16)  # the most steps by which an utterance is excused for being slow


@micropython.viper
def start_templates(arena: int, rom: int, at: int) -> int:
    """Start a path at the first frame of each template that is being listened for.

    `at` is the position in the table, counted in u32, from which to go on.
    """
    byte = ptr8(arena)
    table = rom + ptr32(rom)[H_TEMPLATES >> 2]
    while ptr8(table + 4 * at)[RECORD_WORD] != NO_WORD:
        record = ptr8(table + 4 * at)
        state = TAUGHT_STATES + at + 1
        at += 1 + record[RECORD_LENGTH]
        wanted = byte[A_SET]
        if byte[A_ACTIVE_MODE] > MODE_SPOT:
            state += SPEAKER_U32S
            wanted = PASSWORD_SET
            if byte[A_ACTIVE_MODE] == MODE_ENROLL and record[RECORD_WORD] != byte[A_TAUGHT_WORD]:
                continue
        if record[RECORD_SET] == wanted:
            ptr32(arena)[A_TOKEN >> 2] = state
            ptr32(arena)[A_PATH >> 2] = ptr16(arena)[A_OPENING >> 1]
            ptr32(arena)[A_RETURN >> 2] = S_START_TEMPLATES + (at << STAGE_BITS)
            return S_EXTEND_TEMPLATE + (-1 << STAGE_BITS)
    return S_END_STEP + (1 << STAGE_BITS)


@micropython.viper
def extend_template(arena: int, rom: int, move: int) -> int:
    """Pass a token along a template, as `extend_token` does along a chain of HMM states.

    `move` is the number of frames to advance, or -1 to start a path.
    """
    byte = ptr8(arena)
    word = ptr32(arena)
    table = rom + ptr32(rom)[H_TEMPLATES >> 2] - 4 * TAUGHT_STATES
    state = ptr16(arena)[A_TOKEN >> 1]
    if move >= 0:
        state += move << 1 if byte[A_ACTIVE_MODE] > MODE_SPOT else move
        if move > 2 or ptr8(table)[4 * state + RECORD_MARK] == 255:
            return S_PICK_TOKEN
        word[A_PATH >> 2] = byte[A_TOKEN + TOKEN_SCORE]
        word[A_RETURN >> 2] = S_EXTEND_TEMPLATE + ((move + 1) << STAGE_BITS)
    ptr16(arena)[A_TO >> 1] = state
    byte[A_LINK] = byte[A_TOKEN + TOKEN_LINK]
    byte[A_INDEX] = move if move >= 0 else 1
    word[A_PROBE >> 2] = ptr32(table)[state]
    word[A_THEN >> 2] = (A_FRAME << 16) + (1 << 8) + S_FRAME_SCORE
    return S_FRAME_DISTANCES


@micropython.viper
def frame_score(arena: int, rom: int, cost: int) -> int:
    """Turn a frame's cost into a score and, at a template's last frame, identify its word."""
    byte = ptr8(arena)
    table = ptr8(rom + ptr32(rom)[H_TEMPLATES >> 2])
    at = 4 * (ptr16(arena)[A_TO >> 1] - TAUGHT_STATES)
    warp = 0 if byte[A_INDEX] & 1 else WARP_COST
    if byte[A_ACTIVE_MODE] <= MODE_SPOT:
        cost = (_EVEN_COST - cost - 2 * warp) >> 2
    elif byte[A_FROM] == A_FRAME:  # that was the word embedding; the password's is next
        byte[A_INDEX + 1] = cost
        ptr32(arena)[A_PROBE >> 2] = ptr32(rom + ptr32(rom)[H_TEMPLATES >> 2] + at)[1]
        byte[A_FROM] = A_FRAME + 4
        return S_FRAME_DISTANCES
    else:
        at += 4
        eased = _ENROLLING_COST if byte[A_ACTIVE_MODE] == MODE_ENROLL else 0
        drift = byte[A_LINK] + ((byte[A_INDEX + 1] - _STEADY_COST + 2) >> 2)
        cost = ((3 * byte[A_INDEX + 1] + 5 * cost + 4) >> 3) + warp
        if cost > _WAITING_COST and not byte[A_INDEX]:
            cost = _WAITING_COST
            drift = byte[A_LINK] + _WAITING_DRIFT
        cost = (_EVEN_PASSWORD_COST + eased + 8 - cost) >> 4
        # A path gains a point for each frame that it passes and loses one for each step. This keeps
        # waiting paths from filling the beam.
        cost += byte[A_INDEX] - 1
        if drift > _MOST_DRIFT:
            cost -= 0 if eased else drift - _MOST_DRIFT
            drift = _MOST_DRIFT
        byte[A_LINK] = drift if drift > 0 else 0
    cost <<= STAGE_BITS
    if table[at + 4 + RECORD_MARK] != 255:
        return S_OFFER_TOKEN + cost
    while table[at + RECORD_MARK] != 255:
        at -= 4
    active = ptr16(rom + ptr32(rom)[R_SETS] + SET_BYTES * byte[A_SET])
    ptr16(arena)[A_INDEX >> 1] = table[at + RECORD_WORD] + (active[SET_TAUGHT_NEXT] << 8)
    return S_END_WORD + cost


@micropython.viper
def speaker_score(arena: int, rom: int, value: int) -> int:
    """Score a password as its best path's score less the distance between speaker embeddings.

    The score is at least 1, or 0 if the person has no templates.
    """
    byte = ptr8(arena)
    at = rom + ptr32(rom)[H_TEMPLATES >> 2]
    person = byte[A_TAUGHT_WORD] if byte[A_ACTIVE_MODE] == MODE_ENROLL else byte[A_BEST]
    count = 0
    while ptr8(at)[RECORD_WORD] != NO_WORD:
        if ptr8(at)[RECORD_WORD] == person and ptr8(at)[RECORD_SET] == PASSWORD_SET:
            count += 1
            # Take back the points for frames passed, and refund up to _SLOWER_STEPS of those lost.
            gap = ((ptr8(at)[RECORD_LENGTH] - SPEAKER_U32S) >> 1) - byte[A_SPEECH]
            value += (gap if gap > -_SLOWER_STEPS else -_SLOWER_STEPS) << _SPEAKER_SHIFT
            for i in range(SPEAKER_UNITS):
                gap = byte[A_SPEAKER + i] - ptr8(at)[4 + i]
                value += gap * gap
        at += 4 + 4 * ptr8(at)[RECORD_LENGTH]
    if count:
        value = (value >> _SPEAKER_SHIFT) * (
            ptr16(rom + ptr32(rom)[R_RECIPROCALS])[count & 63] >> 8
        )
        value = byte[A_BEST_SCORE] - (value >> 8)
        if value < 1:
            value = 1
    return S_JUDGE_UTTERANCE + (value << STAGE_BITS)
