"""Decides when to report an event, which event it is, and which set is active afterwards.

Decisions rest on the margin, which is how far the best word's score is above both the score of the
next-best word and that of the filler.
"""

import micropython
from micropython import const

from .abi import *
from .layout import *

# Speech beyond the longest that the best word can last costs it this much a step.
_STRAY_COST = const(SCORES_PER_NAT)
# A sound that is this brief, and this unlike any word, is a click or a breath and gets no event.
CLICK_STEPS = const(4)
_CLICK_MARGIN = const(-2 * SCORES_PER_NAT)
# This pause is long enough to cover the last evidence for a word, and the wait for a better one.
_SPOT_PAUSE_STEPS = const(10)
# A set that can time out is expecting one of its words, which raises their log odds by this much.
_EXPECTED_ODDS = const(2 * SCORES_PER_NAT)
# Spot mode takes this much of that back, because no pause marks where the word ends.
_TALK_COST = const(SCORES_PER_NAT)
# An expected word that passes its threshold by less than _DOUBT waits longer for a better word.
_DOUBT = const(10)
_DOUBT_STEPS = const(12)
# A time-out waits this long for someone who is speaking to finish a word or a sentence.
_GRACE_STEPS = const(25)
_SENTENCE_GRACE_STEPS = const(200)


@micropython.viper
def endpoint(arena: int, rom: int, margin: int) -> int:
    """Detect the endpoint of an utterance, and then accept the best word or report no match.

    The margin is first reduced if the speech lasted longer than the word can.
    """
    byte = ptr8(arena)
    field = ptr32(rom)
    active = ptr16(rom + field[R_SETS] + SET_BYTES * byte[A_SET])
    if byte[A_SILENCE] < active[SET_PAUSE] or not byte[A_SPEECH]:
        return S_CHECK_TIMEOUT
    word = byte[A_BEST] if byte[A_BEST] < ptr8(rom)[H_WORDS] else ptr8(rom)[H_WORDS]
    rule = ptr8(rom + field[R_WORDS] + WORD_BYTES * word)
    if byte[A_SPEECH] > rule[W_LONGEST]:
        margin -= _STRAY_COST * (byte[A_SPEECH] - rule[W_LONGEST])
    eased = SENSITIVITY_STEP * ((byte[A_SENSITIVITY] ^ 0x80) - 0x80)
    if byte[A_BEST_SCORE] and margin + eased >= rule[W_THRESHOLD] - THRESHOLD_ZERO:
        byte[A_EVENT] = EVENT_WORD
    elif byte[A_ACTIVE_MODE] == MODE_WORD and (
        byte[A_SPEECH] > CLICK_STEPS or margin > _CLICK_MARGIN
    ):
        byte[A_EVENT] = EVENT_NO_MATCH
    byte[A_SPEECH] = 0
    return (S_BACKTRACE if field[R_LINKS] else S_ANSWER) + (margin << STAGE_BITS)


@micropython.viper
def spot(arena: int, rom: int, margin: int) -> int:
    """In spot mode, accept a word whose margin is high enough once no other has overtaken it."""
    byte = ptr8(arena)
    field = ptr32(rom)
    active = ptr16(rom + field[R_SETS] + SET_BYTES * byte[A_SET])
    if byte[A_SPEECH]:
        byte[A_WAITED] = 0 if byte[A_OVERTAKEN] else byte[A_WAITED] + 1
    if byte[A_BEST_SCORE] and byte[A_SPEECH] and byte[A_WAITED] >= active[SET_WAIT]:
        word = byte[A_BEST] if byte[A_BEST] < ptr8(rom)[H_WORDS] else ptr8(rom)[H_WORDS]
        rule = ptr8(rom + field[R_WORDS] + WORD_BYTES * word)
        threshold = least = rule[W_SPOT_THRESHOLD]
        if active[SET_TIMEOUT]:
            threshold = least = threshold - _EXPECTED_ODDS
            # A taught word's W_THRESHOLD may be meant for the match network, which is not used
            # here.
            if word < ptr8(rom)[H_WORDS]:
                least = rule[W_THRESHOLD] - _EXPECTED_ODDS + _TALK_COST
                if least < THRESHOLD_ZERO:  # background noise alone can reach such a margin
                    least = THRESHOLD_ZERO
                threshold = least + _DOUBT
        eased = margin + SENSITIVITY_STEP * ((byte[A_SENSITIVITY] ^ 0x80) - 0x80) + THRESHOLD_ZERO
        if eased >= least:
            waiting = byte[A_WAITED] < _DOUBT_STEPS and byte[A_SILENCE] < _SPOT_PAUSE_STEPS
            if eased < threshold and waiting:
                return S_CHECK_TIMEOUT
            byte[A_EVENT] = EVENT_WORD
            return S_ANSWER + (margin << STAGE_BITS)
        byte[A_BEST_SCORE] = 0
        byte[A_RIVAL_SCORE] = 0
    if byte[A_SILENCE] >= _SPOT_PAUSE_STEPS:
        byte[A_SPEECH] = 0
    return S_CHECK_TIMEOUT


@micropython.viper
def answer(arena: int, rom: int, margin: int) -> int:
    """Look up the confidence for the margin and, if a word was accepted, go to its next set."""
    byte = ptr8(arena)
    next_set = byte[A_NEXT_SET]
    step = (margin + 64) >> 1  # at most (255 - PATH_START + 64) / 2
    byte[A_CONFIDENCE] = ptr8(rom + ptr32(rom)[R_CONFIDENCE])[step if step > 0 else 0]
    if byte[A_EVENT] == EVENT_WORD:
        return S_ENTER_SET + (next_set << STAGE_BITS)
    return S_CLEAR_TOKENS


@micropython.viper
def check_timeout(arena: int, rom: int, value: int) -> int:
    """Count this step towards the active set's time-out, and report an event when it expires."""
    u16 = ptr16(arena)
    active = ptr16(rom + ptr32(rom)[R_SETS] + SET_BYTES * ptr8(arena)[A_SET])
    if active[SET_TIMEOUT] and ptr8(arena)[A_ACTIVE_MODE] <= MODE_SPOT:
        u16[A_TIMER >> 1] = u16[A_TIMER >> 1] + 1
        value = _SENTENCE_GRACE_STEPS if active[SET_SENTENCES] else _GRACE_STEPS
        if u16[A_TIMER >> 1] >= active[SET_TIMEOUT] + (value if ptr8(arena)[A_SPEECH] else 0):
            ptr8(arena)[A_EVENT] = EVENT_TIMEOUT
            return S_ENTER_SET + (active[SET_THEN] << STAGE_BITS)
    return S_NEXT_FRAME


@micropython.viper
def enter_set(arena: int, rom: int, number: int) -> int:
    """Make a set active, and restart its timer."""
    byte = ptr8(arena)
    # The next word may have begun while this one was being decided, and no sound is kept to replay.
    begun = 1 if byte[A_SPEECH] and byte[A_EVENT] == EVENT_WORD and number != byte[A_SET] else 0
    byte[A_SPEECH] = 1 if byte[A_SPEECH] and byte[A_ACTIVE_MODE] == MODE_SPOT else 0
    byte[A_SET] = number
    ptr16(arena)[A_TIMER >> 1] = 0
    return S_CLEAR_TOKENS + (begun << STAGE_BITS)


@micropython.viper
def clear_tokens(arena: int, rom: int, begun: int) -> int:
    """Clear all tokens. If a word may already have begun, start one in each word's first state."""
    field = ptr32(rom)
    tokens = ptr32(arena + A_PATHS)
    for i in range((field[R_HISTORY] - A_PATHS) >> 2):
        tokens[i] = 0
    ptr8(arena)[A_BEST_SCORE] = 0
    ptr8(arena)[A_RIVAL_SCORE] = 0
    ptr8(arena)[A_TOP_SCORE] = 0
    ptr8(arena)[A_WAITED] = 0
    if begun:
        begun = ptr16(rom + field[R_SETS] + SET_BYTES * ptr8(arena)[A_SET])[SET_NODE]
        node = ptr16(rom + field[R_NODES] + NODE_BYTES * begun)
        for i in range(node[NODE_ARC + (NODE_BYTES >> 1)] - node[NODE_ARC]):
            if i < field[R_TOKENS]:
                tokens[i] = (node[NODE_ARC] + i) << PLACE_BITS
                ptr8(arena + A_PATHS + TOKEN_SCORE)[4 * i] = PATH_START
    return S_NEXT_FRAME
