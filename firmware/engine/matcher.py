"""Matches a whole utterance against each template, during the pause that may be its endpoint.

DTW measures the distance between the two. The match network, a small MLP, turns that distance and a
few other measurements into a score.
"""

import micropython
from micropython import const

from .abi import *
from .answers import CLICK_STEPS
from .layout import *

_TEMPLATES_A_STEP = const(30)  # this limits the work in one step, so that the engine keeps up
_UNREACHED = const(0xF0F0)
_STEADY_FRAME = const(30)
_WARP_DRIFT = const(8)
_MOST_WORD_DRIFT = const(_UNREACHED & 255)
# Only a template within this DTW distance gets the second pass, which takes the time of a few.
_PLAUSIBLE = const(80)
_SECOND_PASS_TEMPLATES = const(3)
# A loosely said word drifts throughout. So a worst part is the drift beyond this many eighths of
# the DTW distance, plus _USUAL_PART to keep it positive.
_DRIFT_EIGHTHS = const(16)
_USUAL_PART = const(64)
_WORD_PAUSE_STEPS = const(12)
_PASSWORD_PAUSE_STEPS = const(60)
# A word that scores above this does not wait for the longer pause.
_SURE = const(PATH_START + SCORES_PER_NAT)

# A take is refused if it is outside these limits. Log energies are in units of 0.5 dB.
_LOWEST_LEVEL = const(112)
_LEAST_ABOVE_NOISE = const(32)
_MOST_CLIPPED = const(60)
_LONGEST_WORD_STEPS = const(60)


@micropython.viper
def next_template(arena: int, rom: int, resuming: int) -> int:
    """Set up DTW for the active set's next template, if this step still has time for one.

    `resuming` is 0 on a step's first call, and 1 after each template.
    """
    byte = ptr8(arena)
    match_state = ptr8(arena + A_PATHS)
    cursor = ptr16(arena + A_PATHS + Q_CURSOR)
    table = rom + ptr32(rom)[H_TEMPLATES >> 2]
    if not byte[A_SPEECH] or byte[A_ACTIVE_MODE] >= MODE_REMAKE_WORD:
        return S_CHECK_TIMEOUT
    if not resuming:
        match_state[Q_QUOTA] = _TEMPLATES_A_STEP
        if byte[A_SILENCE] == 1:
            cursor[0] = 0
            for i in range(Q_HIGH, Q_OWN + 1):
                match_state[i] = 0
            match_state[Q_PART] = 255
            byte[A_BEST_SCORE] = 0
            byte[A_RIVAL_SCORE] = 0
    while match_state[Q_QUOTA]:
        at = cursor[0]
        ptr32(arena + A_PATHS + Q_RECORD)[0] = ptr32(table)[at]
        if match_state[RECORD_WORD] == NO_WORD:
            return S_JUDGE_UTTERANCE + (match_state[Q_OWN] << STAGE_BITS)
        cursor[0] = at + 1 + match_state[RECORD_LENGTH]
        if match_state[RECORD_SET] == byte[A_SET]:
            match_state[Q_QUOTA] = match_state[Q_QUOTA] - 1
            byte[A_WORST] = 0
            cursor[(Q_LEAST - Q_CURSOR) >> 1] = 0
            return S_START_ROWS + (S_DTW_ROW << STAGE_BITS)
    return S_NEXT_FRAME


@micropython.viper
def start_rows(arena: int, rom: int, stage: int) -> int:
    """Start a pass over the template's frames, in which `stage` computes a row for each."""
    byte = ptr8(arena)
    for at in range(TEMPLATE_FRAMES + 1):
        ptr16(arena + A_ROW)[at] = _UNREACHED if at else 0
    byte[A_ROWS] = byte[A_PATHS + RECORD_LENGTH]
    at = ptr16(arena + A_PATHS + Q_CURSOR)[0] - byte[A_ROWS]
    ptr32(arena)[A_PROBE >> 2] = ptr32(rom + ptr32(rom)[H_TEMPLATES >> 2])[at]
    at = byte[A_SPEECH] if byte[A_SPEECH] < TEMPLATE_FRAMES else TEMPLATE_FRAMES
    ptr32(arena)[A_THEN >> 2] = (A_TEMPLATE << 16) + (at << 8) + stage
    return S_FRAME_DISTANCES


@micropython.viper
def drift_row(arena: int, rom: int, value: int) -> int:
    """Compute a row of the second pass, which finds the alignment whose worst part is least bad.

    An alignment drifts by what its frames cost over _STEADY_FRAME, and recovers when they cost
    less. A cell has the most that it has ever drifted in its high byte, and its drift in the low.
    """
    byte = ptr8(arena)
    row = ptr16(arena + A_ROW)
    corner = row[0]
    row[0] = value = _UNREACHED
    for at in range(byte[A_COUNT]):
        above = row[at + 1]
        value = (above if above < value else value) + _WARP_DRIFT
        if corner < value:
            value = corner
        corner = above
        drift = (value & 255) + byte[A_COSTS + at] - _STEADY_FRAME
        drift = 0 if drift < 0 else drift if drift < _MOST_WORD_DRIFT else _MOST_WORD_DRIFT
        value = (drift if drift > value >> 8 else value >> 8) << 8 | drift
        row[at + 1] = value
    byte[A_ROWS] = byte[A_ROWS] - 1
    if not byte[A_ROWS]:
        return S_MATCHER_INPUTS + (1 + (value >> 9) << STAGE_BITS)
    at = ptr16(arena + A_PATHS + Q_CURSOR)[0] - byte[A_ROWS]
    ptr32(arena)[A_PROBE >> 2] = ptr32(rom + ptr32(rom)[H_TEMPLATES >> 2])[at]
    return S_FRAME_DISTANCES


@micropython.viper
def matcher_inputs(arena: int, rom: int, drift: int) -> int:
    """Build the match network's input from the DTW costs and the two sequences' lengths.

    `drift` is 0 after the first pass. After the second, it is 1 more than half of the worst drift.
    """
    byte = ptr8(arena)
    match_state = ptr8(arena + A_PATHS)
    reciprocals = ptr16(rom + ptr32(rom)[R_RECIPROCALS])
    rows = match_state[RECORD_LENGTH]
    value = match_state[Q_DISTANCE]
    if not drift:
        value = ptr16(arena + A_ROW)[byte[A_COUNT]] * reciprocals[byte[A_COUNT] + rows] >> 15
        if value <= _PLAUSIBLE:
            match_state[Q_DISTANCE] = value
            value = match_state[Q_QUOTA] - _SECOND_PASS_TEMPLATES
            match_state[Q_QUOTA] = value if value > 0 else 0
            return S_START_ROWS + (S_DRIFT_ROW << STAGE_BITS)
        drift = _MOST_WORD_DRIFT >> 1
    drift += _USUAL_PART - (_DRIFT_EIGHTHS * value >> 3)
    if drift < match_state[Q_PART]:
        match_state[Q_PART] = drift if drift > 0 else 0
    inputs = ptr16(arena + A_LANES)
    inputs[0] = value
    inputs[1] = ptr16(arena + A_PATHS + Q_LEAST)[0] * reciprocals[rows] >> 15
    inputs[2] = byte[A_WORST]
    inputs[3] = 4 * byte[A_COUNT]
    inputs[4] = 4 * rows
    for i in range(MATCHER_INPUTS):
        # Each input appears twice, which gives its weight a fifth bit.
        value = inputs[i & 7] if i & 7 < 5 else 0
        byte[A_NEW + i] = value if value < MAX_INPUT else MAX_INPUT
    return S_TDNN_HIDDEN + (ptr32(rom)[R_MATCHER] << STAGE_BITS)


@micropython.viper
def rank_word(arena: int, rom: int, value: int) -> int:
    """Record a template's score and, after a word's last one, rank the word by its best two."""
    byte = ptr8(arena)
    match_state = ptr8(arena + A_PATHS)
    value = byte[A_NEW] + PATH_START - MATCH_ZERO
    if value > match_state[Q_SECOND]:
        match_state[Q_SECOND] = value
    if value > match_state[Q_HIGH]:
        match_state[Q_SECOND] = match_state[Q_HIGH]
        match_state[Q_HIGH] = value
    following = ptr32(rom)[H_TEMPLATES >> 2] + 4 * ptr16(arena + A_PATHS + Q_CURSOR)[0]
    if ptr8(rom + following)[RECORD_WORD] != match_state[RECORD_WORD]:
        value = (
            (5 * match_state[Q_HIGH] + 3 * match_state[Q_SECOND]) >> 3
            if match_state[Q_SECOND]
            else match_state[Q_HIGH]
        )
        if byte[A_ACTIVE_MODE] >= MODE_TEACH and match_state[RECORD_WORD] == byte[A_TAUGHT_WORD]:
            match_state[Q_OWN] = match_state[Q_HIGH]
        elif value > byte[A_BEST_SCORE]:
            byte[A_RIVAL_SCORE] = byte[A_BEST_SCORE]
            byte[A_BEST_SCORE] = value
            byte[A_BEST] = match_state[RECORD_WORD]
            byte[A_WORST_PART] = match_state[Q_PART]
        elif value > byte[A_RIVAL_SCORE]:
            byte[A_RIVAL_SCORE] = value
        match_state[Q_HIGH] = 0
        match_state[Q_SECOND] = 0
        match_state[Q_PART] = 255
    return S_NEXT_TEMPLATE + (1 << STAGE_BITS)


@micropython.viper
def judge_utterance(arena: int, rom: int, own: int) -> int:
    """At an endpoint, pass on a taught word's margin, verify a password, or judge a take.

    `own` is the score of a password. For a take, it is the score against the earlier takes of the
    word being taught, or 0 if there are none.
    """
    byte = ptr8(arena)
    take_stats = ptr8(arena + A_LOUDEST)
    limits = ptr8(rom)
    active = ptr16(rom + ptr32(rom)[R_SETS] + SET_BYTES * byte[A_SET])
    mode = byte[A_ACTIVE_MODE]
    top = byte[A_BEST_SCORE]
    # A word or a password may contain long pauses, so a short pause ends it only if it matches
    # well.
    if mode == MODE_WORD:
        if top <= _SURE and byte[A_SILENCE] < _WORD_PAUSE_STEPS:
            return S_NEXT_FRAME
        byte[A_NEXT_SET] = active[SET_TAUGHT_NEXT]
        top -= byte[A_RIVAL_SCORE] if byte[A_RIVAL_SCORE] > PATH_START else PATH_START
        rule = ptr8(rom + ptr32(rom)[R_WORDS])
        own = rule[W_THRESHOLD] - THRESHOLD_ZERO + rule[W_WORST_PART] - byte[A_WORST_PART]
        return S_ENDPOINT + ((top if top < own else own) << STAGE_BITS)
    eased = SENSITIVITY_STEP * ((byte[A_SENSITIVITY] ^ 0x80) - 0x80)
    passed = mode == MODE_VERIFY and own + eased >= limits[L_VERIFIED]
    pause = _PASSWORD_PAUSE_STEPS if mode & 1 else _WORD_PAUSE_STEPS
    if byte[A_SILENCE] < (active[SET_PAUSE] if passed else pause):
        return S_NEXT_FRAME
    verdict = TAKE_GOOD
    if mode == MODE_VERIFY:
        verdict = own
    elif take_stats[0] < _LOWEST_LEVEL:
        verdict = TAKE_QUIET
    elif take_stats[A_CLIPPINGS - A_LOUDEST] > _MOST_CLIPPED:
        verdict = TAKE_LOUD
    elif take_stats[0] - take_stats[A_BACKGROUND - A_LOUDEST] < _LEAST_ABOVE_NOISE:
        verdict = TAKE_NOISY
    elif byte[A_SPEECH] > (PASSWORD_STEPS if mode & 1 else _LONGEST_WORD_STEPS):
        verdict = TAKE_LONG
    elif own and own < limits[L_UNLIKE + (mode & 1)]:
        verdict = TAKE_UNLIKE
    elif mode == MODE_TEACH and top > limits[L_ALIKE] and top > own:
        verdict = TAKE_ALIKE
    if passed:
        byte[A_EVENT] = EVENT_WORD
    elif byte[A_SPEECH] > CLICK_STEPS:
        byte[A_EVENT] = EVENT_NO_MATCH if mode == MODE_VERIFY else EVENT_TAKE
    byte[A_CONFIDENCE] = verdict
    byte[A_SPEECH] = 0
    return S_CLEAR_TOKENS
