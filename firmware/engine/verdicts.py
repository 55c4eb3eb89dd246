"""Turns the best path through a story into events: the reader's place, verdicts and stalls.

A step gives at most one event. A verdict waits until the best path has moved on or paused, and
blame waits longer than credit, because the reader may be about to correct the word.
"""

import micropython
from micropython import const

from .abi import *
from .layout import *

_WINDOW_WORDS = const(62)  # a token this far from the best one is dropped, so its word fits a byte
_EVENT_BITS = const(4)
_EVENT_MASK = const((1 << _EVENT_BITS) - 1)
_REPORT_STEPS = const(5)
_PATIENCE_UNIT_STEPS = const(PATIENCE_UNIT_MS * SAMPLE_RATE // (1000 * FRAME_SAMPLES * STEP_FRAMES))
# A verdict is given when the best path is this many words on, or has waited for this many steps.
_CREDIT_WORDS = const(2)
_CREDIT_STEPS = const(5)
_BLAME_WORDS = const(3)
_BLAME_STEPS = const(16)
# This much other speech in place of a sentence's last word, and then a pause, is a misreading.
_LAST_ATTEMPT_STEPS = const(5)
_REMEMBERED_WORDS = const(30)  # a reader can correct any of this many words


@micropython.viper
def find_reader(arena: int, rom: int, best: int) -> int:
    """Find the best token, measure the others' words and scores from it, and report the place."""
    byte = ptr8(arena)
    u16 = ptr16(arena)
    end = A_READERS + 4 * ptr32(rom)[R_TOKENS]
    best = A_READERS
    for at in range(A_READERS, end, 4):
        if byte[at + TOKEN_SCORE] > byte[best + TOKEN_SCORE]:
            best = at
    moved = byte[best + TOKEN_WORD] - AT_ANCHOR
    risen = byte[best + TOKEN_SCORE] - BEST_READER
    for at in range(A_READERS, end, 4):
        word = byte[at + TOKEN_WORD] - moved
        score = byte[at + TOKEN_SCORE] - risen
        near = word > AT_ANCHOR - _WINDOW_WORDS and word < AT_ANCHOR + _WINDOW_WORDS
        if byte[at + TOKEN_SCORE] and score > 0 and near:
            byte[at + TOKEN_WORD] = word
            byte[at + TOKEN_SCORE] = score
        else:
            ptr32(arena + at)[0] = 0
    u16[A_ANCHOR >> 1] = u16[A_ANCHOR >> 1] + moved
    marks = byte[end + (best - A_READERS >> 2)]
    if byte[best + TOKEN_PLACE] and byte[A_SPEECH]:
        byte[A_DWELL] = 0
    else:
        u16[A_STALLED >> 1] = u16[A_STALLED >> 1] + 1
        if moved or byte[A_DWELL] < 255:
            byte[A_DWELL] = 0 if moved else byte[A_DWELL] + 1
    # A path that has only just jumped is not yet believed.
    if marks & VERDICT_MASK:
        u16[A_PLACE >> 1] = u16[A_ANCHOR >> 1]
    byte[A_SINCE_PLACE] = byte[A_SINCE_PLACE] + 1
    if byte[A_SINCE_PLACE] >= _REPORT_STEPS:
        byte[A_SINCE_PLACE] = 0
        word = u16[A_PLACE >> 1]
        return S_WATCH_PROGRESS + ((word << VERDICT_BITS + _EVENT_BITS | EVENT_PLACE) << STAGE_BITS)
    if byte[A_READING] == FINISHING:
        byte[A_READING] = FOLLOWING
        word = u16[A_JUDGED >> 1] - 1
        return S_WATCH_PROGRESS + (
            (word << VERDICT_BITS + _EVENT_BITS | EVENT_FINISHED) << STAGE_BITS
        )
    if not marks & VERDICT_MASK:
        return S_WATCH_PROGRESS
    if not byte[best + TOKEN_PLACE]:
        marks |= byte[best + TOKEN_FIT] << 8
    return S_JUDGE_WORD + (marks << STAGE_BITS)


@micropython.viper
def judge_word(arena: int, rom: int, marks: int) -> int:
    """Give credit for a word that has been corrected, or else give the next word its verdict.

    `marks` are those of the best token, with the steps of other speech that it has waited through
    above them.
    """
    byte = ptr8(arena)
    story = ptr32(rom + 4 * ptr8(rom)[H_STORY])
    flags = ptr8(rom + story[Y_FLAGS])
    place = ptr16(arena)[A_ANCHOR >> 1]
    word = ptr16(arena)[A_JUDGED >> 1]
    blamed = ptr32(arena)[A_BLAMED >> 2]
    settled = 1 if byte[A_DWELL] >= _CREDIT_STEPS else _CREDIT_WORDS
    for back in range(settled, MARKED_WORDS + 1):
        age = word - 1 - (place - back)
        is_read = marks >> VERDICT_BITS * (back - 1) & VERDICT_MASK == VERDICT_READ
        if is_read and age >= 0 and age < _REMEMBERED_WORDS and blamed >> age & 1:
            ptr32(arena)[A_BLAMED >> 2] = blamed ^ 1 << age
            word = place - back << VERDICT_BITS | VERDICT_READ
            return S_WATCH_PROGRESS + ((word << _EVENT_BITS | EVENT_VERDICT) << STAGE_BITS)
    age = place - word
    verdict = VERDICT_SKIPPED
    if age < 0 or word >= story[Y_WORDS]:
        return S_WATCH_PROGRESS
    if age == 0:
        if not flags[word] & ENDS_SENTENCE or marks >> 8 < _LAST_ATTEMPT_STEPS:
            return S_WATCH_PROGRESS
        if byte[A_SILENCE] < _BLAME_STEPS:
            return S_WATCH_PROGRESS
        verdict = VERDICT_MISREAD
    elif age <= MARKED_WORDS and marks >> VERDICT_BITS * (age - 1) & VERDICT_MASK:
        verdict = marks >> VERDICT_BITS * (age - 1) & VERDICT_MASK
    blamed = blamed << 1 & (1 << _REMEMBERED_WORDS) - 1
    if verdict != VERDICT_READ:
        settled = 0 if byte[A_DWELL] >= _BLAME_STEPS else _BLAME_WORDS
        blamed |= 1
    if age < settled:
        return S_WATCH_PROGRESS
    ptr32(arena)[A_BLAMED >> 2] = blamed
    ptr16(arena)[A_JUDGED >> 1] = word + 1
    if flags[word] & ENDS_SENTENCE:
        byte[A_READING] = FINISHING
    word = word << VERDICT_BITS | verdict
    return S_WATCH_PROGRESS + ((word << _EVENT_BITS | EVENT_VERDICT) << STAGE_BITS)


@micropython.viper
def watch_progress(arena: int, rom: int, news: int) -> int:
    """Report this step's event or, if it has none and time has run out, that the reader is stuck.

    `news` has the event's number above _EVENT_BITS for its kind.
    """
    byte = ptr8(arena)
    u16 = ptr16(arena)
    story = ptr32(rom + 4 * ptr8(rom)[H_STORY])
    patience = byte[A_PATIENCE] if byte[A_PATIENCE] else USUAL_PATIENCE
    if news & _EVENT_MASK == EVENT_VERDICT:
        u16[A_STALLED >> 1] = 0
    elif not news and u16[A_STALLED >> 1] >= _PATIENCE_UNIT_STEPS * patience:
        u16[A_STALLED >> 1] = 0
        # A reader who went back and stopped is stuck on the first word that is still to be read.
        word = u16[A_JUDGED >> 1]
        if word < story[Y_WORDS]:
            news = word << VERDICT_BITS + _EVENT_BITS | EVENT_STUCK
    if news:
        byte[A_EVENT] = news & _EVENT_MASK
        byte[A_BEST] = news >> _EVENT_BITS + 8
        byte[A_CONFIDENCE] = news >> _EVENT_BITS
    return S_NEXT_FRAME
