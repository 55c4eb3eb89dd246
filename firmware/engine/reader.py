"""Follows someone who reads a story aloud, by a Viterbi beam search over a window of its text.

No graph is stored, because every word offers the same moves. A path may read the word, wait in the
gap before it through silence or other speech, or pass over it. The best path between words may also
jump back, as a reader does to repeat something, or ahead.

Tokens are extended from the highest state to the lowest, as the decoder's are, and the jumps come
last. Each carries its verdicts on the last few words, so a long sentence needs no more RAM than a
short one. `verdicts` turns the best path into events.
"""

import micropython
from micropython import const

from .abi import *
from .layout import *

_SILENCE_UNIT = const(1)
_UTTERANCE_PAUSE_STEPS = const(10)  # after this much silence, the search stops
_MOST_GAIN = const(8)  # the most that a state can score above the filler
# This is added to every path at each step. A token that has been extended can then be compared
# fairly with one that has not.
_USUAL_LOSS = const(4)
_ATTEMPT_STEPS = const(3)  # a word that is passed over after this much other speech was misread
_RECENT_BLAME = const(0x55)  # only the marks for skipped and misread have two bits that differ
_FURTHEST_JUMP = const(60)  # in words
# These are the moves of `jump`. Those before the first go back by one word, by two and so on.
_RESTART = const(3)
_CORRECT = const(4)
_RESUME = const(5)
_NEXT_SENTENCE = const(6)
_LAST_JUMP = const(8)  # the last moves pass over two words, and three


@micropython.viper
def start_reading(arena: int, rom: int, gated: int) -> int:
    """Start from the first word or a requested one if that is due, and score voice activity.

    `gated` is 1 if the energy gate skipped the network, so that there is nothing to score.
    """
    byte = ptr8(arena)
    u16 = ptr16(arena)
    word = u16[A_READ_FROM >> 1]
    u16[A_READ_FROM >> 1] = 0
    if word > ptr32(rom)[ptr8(rom)[H_STORY] + Y_WORDS] + 1:
        word = 0
    if word or not byte[A_READING]:
        for at in range(A_PLACE, ptr32(rom)[R_HISTORY]):
            byte[at] = 0
        for at in range(A_PLACE >> 1, A_STALLED >> 1):
            u16[at] = word - 1 if word else 0
        byte[A_READERS + TOKEN_WORD] = AT_ANCHOR
        byte[A_READERS + TOKEN_SCORE] = BEST_READER
        byte[A_READERS + 4 * ptr32(rom)[R_TOKENS]] = VERDICT_READ
        byte[A_READING] = FOLLOWING
    if gated:
        return S_FIND_READER
    u16[A_INDEX >> 1] = 0
    byte[A_THEN] = S_FIND_FILLER
    return S_SCORE_UNIT


@micropython.viper
def find_filler(arena: int, rom: int, score: int) -> int:
    """Count speech and silence, and then score every phoneme's states in turn to find the best.

    That is the filler, against which the text is measured. An unfamiliar voice lowers both alike.
    """
    byte = ptr8(arena)
    i32 = ptr32(arena)
    unit = byte[A_INDEX]
    if not unit:
        if score > 0:
            byte[A_SPEECH] = 1
            byte[A_SILENCE] = 0
        elif byte[A_SILENCE] < 255:
            byte[A_SILENCE] = byte[A_SILENCE] + 1
        if byte[A_SILENCE] >= _UTTERANCE_PAUSE_STEPS:
            byte[A_SPEECH] = 0
        byte[A_WAITED] = 0 if byte[A_SPEECH] else byte[A_WAITED] + 1
        if not byte[A_SPEECH]:  # the paths stand still, so that noise cannot move them on
            return S_FIND_READER
    elif unit == _SILENCE_UNIT:
        i32[A_PATH >> 2] = score
        i32[A_FILLER >> 2] = score
    elif score > i32[A_FILLER >> 2]:
        i32[A_FILLER >> 2] = score
    if unit < PLAIN_UNITS - 1:
        byte[A_INDEX] = unit + 1
        return S_SCORE_UNIT + (unit + 1 << STAGE_BITS)
    score = i32[A_FILLER >> 2] - i32[A_PATH >> 2]
    unit = ptr32(rom)[ptr8(rom)[H_STORY] + Y_OTHER_SPEECH]
    byte[A_WAITING_COST] = score if score < unit else unit
    byte[A_THEN] = S_WEIGH_STATE
    ptr16(arena)[A_CURSOR >> 1] = 0xFFFF
    i32[A_SOURCE >> 2] = 0
    return S_PICK_READER


@micropython.viper
def pick_reader(arena: int, rom: int, found: int) -> int:
    """Take out the token in the highest state that has not yet been extended at this step."""
    u16 = ptr16(arena)
    highest = 0
    cursor = u16[A_CURSOR >> 1]
    for at in range(A_READERS >> 1, (A_READERS >> 1) + 2 * ptr32(rom)[R_TOKENS], 2):
        state = u16[at]
        if state < cursor and state > highest:
            highest = state
            found = at >> 1
    if not found:
        return S_JUMP
    u16[A_CURSOR >> 1] = highest
    ptr32(arena)[A_TOKEN >> 2] = ptr32(arena)[found]
    ptr32(arena)[found] = 0
    marks = ptr8(arena + A_READERS + 4 * ptr32(rom)[R_TOKENS])
    ptr8(arena)[A_TOKEN_MARKS] = marks[found - (A_READERS >> 2)]
    return S_EXTEND_READER if highest & 255 else S_LEAVE_GAP


@micropython.viper
def extend_reader(arena: int, rom: int, move: int) -> int:
    """Pass a token along its word by `move` states, or out of the word with a verdict on it."""
    byte = ptr8(arena)
    story = ptr32(rom + 4 * ptr8(rom)[H_STORY])
    if move > 2:
        return S_PICK_READER
    word = ptr16(arena)[A_ANCHOR >> 1] + byte[A_TOKEN + TOKEN_WORD] - AT_ANCHOR
    at = story[Y_CHAINS] + ptr16(rom + story[Y_ENTRIES])[word] + byte[A_TOKEN + TOKEN_PLACE]
    unit = ptr8(rom)[at + move - 1]
    cost = story[Y_QUICK_STATE] if move == 2 else 0
    score = byte[A_TOKEN + TOKEN_SCORE] - cost
    fit = byte[A_TOKEN + TOKEN_FIT] - cost
    marks = byte[A_TOKEN_MARKS]
    if unit:
        ptr16(arena)[A_TO >> 1] = ptr16(arena)[A_TOKEN >> 1] + move
        ptr32(arena)[A_PATH >> 2] = score
        byte[A_FIT] = fit if fit > 0 else 0
        byte[A_MARKS] = marks
        ptr32(arena)[A_RETURN >> 2] = S_EXTEND_READER + (move + 1 << STAGE_BITS)
        return S_SCORE_UNIT + (unit << STAGE_BITS)
    eased = SENSITIVITY_STEP * ((byte[A_SENSITIVITY] ^ 0x80) - 0x80)
    # In speech that is not the text, some words fit by chance. So the bar is higher soon after a
    # word that was not read, and higher again for a word that has been tried before.
    if (marks ^ marks >> 1) & _RECENT_BLAME:
        eased -= story[Y_SUSPICION]
    if word < ptr16(arena)[A_JUDGED >> 1] or not marks & VERDICT_MASK:
        eased -= story[Y_SECOND_TRY]
    verdict = VERDICT_READ if fit > 0 and fit + eased >= story[Y_LEAST_FIT] else VERDICT_MISREAD
    if verdict != VERDICT_READ and (marks ^ marks >> 1) & _RECENT_BLAME:
        score -= story[Y_LOST]
    following = byte[A_TOKEN + TOKEN_WORD] + 1
    # A path that jumped here pays the rest of the cost now. Paying it all at once would have put
    # the path out of the beam before the word could be heard.
    if not marks & VERDICT_MASK:
        score -= story[Y_AHEAD] if word > ptr16(arena)[A_JUDGED >> 1] else story[Y_BACK]
        # If the word was not read after all, it was other speech, and the reader has not moved on.
        if verdict != VERDICT_READ:
            marks = 0
            score -= story[Y_BACK]
            at = ptr16(arena)[A_JUDGED >> 1] - ptr16(arena)[A_ANCHOR >> 1]
            if at < _FURTHEST_JUMP and at + _FURTHEST_JUMP > 0:
                following = AT_ANCHOR + at
    if score <= 0:
        return S_PICK_READER
    ptr32(arena)[A_TOKEN >> 2] = following << 8
    byte[A_TOKEN + TOKEN_SCORE] = score
    byte[A_TOKEN_MARKS] = marks << VERDICT_BITS | verdict
    return S_LEAVE_GAP


@micropython.viper
def leave_gap(arena: int, rom: int, move: int) -> int:
    """Let a token wait before its word or begin it, and then do the same for the word after."""
    byte = ptr8(arena)
    story = ptr32(rom + 4 * ptr8(rom)[H_STORY])
    score = byte[A_TOKEN + TOKEN_SCORE]
    other = byte[A_TOKEN + TOKEN_FIT]
    if move == 0 and score > byte[A_SOURCE + TOKEN_SCORE]:
        ptr32(arena)[A_SOURCE >> 2] = ptr32(arena)[A_TOKEN >> 2]
        byte[A_SOURCE_MARKS] = byte[A_TOKEN_MARKS]
    word = byte[A_TOKEN + TOKEN_WORD]
    marks = byte[A_TOKEN_MARKS]
    if move >= 2:
        word += 1
        if (marks ^ marks >> 1) & _RECENT_BLAME:
            score -= story[Y_LOST]
        if other >= _ATTEMPT_STEPS:
            score -= story[Y_REPLACE]
            marks = marks << VERDICT_BITS | VERDICT_MISREAD
        else:
            score -= story[Y_SKIP]
            marks = marks << VERDICT_BITS | VERDICT_SKIPPED
            move |= 1  # a path does not skip a word only to wait
        other = 0
    left = story[Y_WORDS] - (ptr16(arena)[A_ANCHOR >> 1] + word - AT_ANCHOR)
    if move > 3 or (move and left <= 0):
        return S_PICK_READER
    ptr16(arena)[A_TO >> 1] = word << 8
    ptr32(arena)[A_PATH >> 2] = score
    byte[A_MARKS] = marks
    if move & 1:
        ptr32(arena)[A_ENTERED >> 2] = S_LEAVE_GAP + (move + 1 << STAGE_BITS)
        return S_ENTER_WORD
    if byte[A_WAITING_COST] == story[Y_OTHER_SPEECH] and other < 255:
        other += 1
    byte[A_FIT] = other
    ptr32(arena)[A_RETURN >> 2] = S_LEAVE_GAP + (move + 1 << STAGE_BITS)
    return S_OFFER_READER + (score - byte[A_WAITING_COST] << STAGE_BITS)


@micropython.viper
def enter_word(arena: int, rom: int, at: int) -> int:
    """Pass the candidate path to the first state of each pronunciation of its word in turn."""
    byte = ptr8(arena)
    story = ptr32(rom + 4 * ptr8(rom)[H_STORY])
    word = ptr16(arena)[A_ANCHOR >> 1] + byte[A_TO + TOKEN_WORD] - AT_ANCHOR
    chains = ptr8(rom + story[Y_CHAINS] + ptr16(rom + story[Y_ENTRIES])[word])
    unit = chains[at]
    if not unit:
        return ptr32(arena)[A_ENTERED >> 2]
    byte[A_TO + TOKEN_PLACE] = at + 1
    byte[A_FIT] = story[Y_FIRST_FIT]
    while chains[at]:
        at += 1
    ptr32(arena)[A_RETURN >> 2] = S_ENTER_WORD + (at + 1 << STAGE_BITS)
    return S_SCORE_UNIT + (unit << STAGE_BITS)


@micropython.viper
def weigh_state(arena: int, rom: int, score: int) -> int:
    """Measure a state's score against the filler, and add that to the path's score and its fit.

    The score decides where the reader is, and is lenient so that it follows a near miss. The fit
    decides whether the word was read. Once it has fallen to 0, the rest cannot make up for that.
    """
    byte = ptr8(arena)
    story = ptr32(rom + 4 * ptr8(rom)[H_STORY])
    score -= ptr32(arena)[A_FILLER >> 2]
    if score > _MOST_GAIN:
        score = _MOST_GAIN
    if score + story[Y_WORST_STEP] < 0:
        score = 0 - story[Y_WORST_STEP]
    if byte[A_FIT]:
        fit = byte[A_FIT] + score + story[Y_ALLOWANCE]
        if fit > story[Y_BEST_FIT]:
            fit = story[Y_BEST_FIT]
        byte[A_FIT] = fit if fit > 0 else 0
    return S_OFFER_READER + (ptr32(arena)[A_PATH >> 2] + score << STAGE_BITS)


@micropython.viper
def offer_reader(arena: int, rom: int, score: int) -> int:
    """Keep a candidate path if it beats the token in its state or, failing one, the worst token.

    Paths that still owe for a jump look better than they are, so they get only half of the beam.
    """
    u16 = ptr16(arena)
    state = u16[A_TO >> 1]
    worst = A_READERS >> 1
    if not ptr8(arena)[A_MARKS] & VERDICT_MASK:
        worst += ptr32(rom)[R_TOKENS] & ~1
    for at in range(A_READERS >> 1, (A_READERS >> 1) + 2 * ptr32(rom)[R_TOKENS], 2):
        if u16[at] == state:
            worst = at
            break
        if u16[at + 1] < u16[worst + 1] and at > worst:
            worst = at
    score += _USUAL_LOSS
    if score > u16[worst + 1] >> 8:
        u16[worst] = state
        u16[worst + 1] = score << 8 | ptr8(arena)[A_FIT]
        marks = ptr8(arena + A_READERS + 4 * ptr32(rom)[R_TOKENS])
        marks[(worst >> 1) - (A_READERS >> 2)] = ptr8(arena)[A_MARKS]
    return ptr32(arena)[A_RETURN >> 2]


@micropython.viper
def jump(arena: int, rom: int, move: int) -> int:
    """Pass the best token between words to each word that a reader may go back or ahead to.

    The new path has no verdict on the word before, which marks it as having jumped.
    """
    byte = ptr8(arena)
    story = ptr32(rom + 4 * ptr8(rom)[H_STORY])
    if move > _LAST_JUMP or not byte[A_SOURCE + TOKEN_SCORE]:
        return S_FIND_READER
    flags = ptr8(rom + story[Y_FLAGS])
    source = ptr16(arena)[A_ANCHOR >> 1] + byte[A_SOURCE + TOKEN_WORD] - AT_ANCHOR
    word = source - move - 1
    if move == _RESTART:
        word = source - 1
        while word > 0 and source - word <= _FURTHEST_JUMP and not flags[word - 1] & ENDS_SENTENCE:
            word -= 1
    elif move == _CORRECT:
        # This finds the first word of the latest run of blame, which three read words would end.
        word = ptr16(arena)[A_JUDGED >> 1]
        blamed = ptr32(arena)[A_BLAMED >> 2]
        while blamed and not blamed & 7:
            word -= 1
            blamed >>= 1
        while blamed & 7:
            word -= 1
            blamed >>= 1
    elif move == _RESUME:
        word = ptr16(arena)[A_JUDGED >> 1]
    elif move == _NEXT_SENTENCE:
        word = source + 1
        while word < story[Y_WORDS] and word - source <= _FURTHEST_JUMP:
            if flags[word - 1] & ENDS_SENTENCE:
                break
            word += 1
    elif move > _NEXT_SENTENCE:
        word = source + move - _NEXT_SENTENCE + 1
    following = S_JUMP + (move + 1 << STAGE_BITS)
    ahead = word - source
    if word < 0 or word >= story[Y_WORDS] or ahead == 0 or ahead == 1:
        return following
    if ahead > _FURTHEST_JUMP or ahead + _FURTHEST_JUMP < 0:
        return following
    byte[A_TO + TOKEN_WORD] = byte[A_SOURCE + TOKEN_WORD] + ahead
    byte[A_MARKS] = 0
    if ahead > 0 and ahead < MARKED_WORDS:
        byte[A_MARKS] = byte[A_SOURCE_MARKS] << VERDICT_BITS * ahead
    ptr32(arena)[A_PATH >> 2] = byte[A_SOURCE + TOKEN_SCORE] - story[Y_JUMP]
    ptr32(arena)[A_ENTERED >> 2] = following
    return S_ENTER_WORD
