"""The decoder: a Viterbi beam search over the active set's graph, by token passing.

Each step takes the tokens in order from the highest state to the lowest. A token is passed to every
state that its path can reach, and stays there if it scores well enough for the beam. A path only
moves to states that have had their turn, or to a node, whose turn comes last. One array of tokens
is therefore enough. The inner loops are in `search`.
"""

import micropython
from micropython import const

from .abi import *
from .layout import *

_IDLE_FLOOR = const(PATH_START - 3 * SCORES_PER_NAT)
# When the best score passes this, all scores are lowered, to leave room for the next step's.
_HIGH_WATER = const(216)
_PASSWORD_STRAY_COST = const(2)  # replaces a set's SET_STRAY in the password modes
_FREE_STEPS = const(4)  # a path that starts within this many steps of the speech gets a bonus
_LEAST_AFTER_COST = const(SCORES_PER_NAT)  # what a word pays at least for a step of speech after it
# Speech this far under the utterance's level may be the word's own echo, and costs a quarter.
_WEAK = const(36)


@micropython.viper
def start_step(arena: int, rom: int, gated: int) -> int:
    """Apply any requested change of mode or set, or else score the voice activity unit.

    `gated` is 1 if the energy gate skipped the network, so that there is nothing to score.
    """
    byte = ptr8(arena)
    mode = byte[A_MODE] if byte[A_MODE] else ptr8(rom)[H_MODE]
    if mode != byte[A_ACTIVE_MODE]:
        byte[A_ACTIVE_MODE] = mode
        byte[A_SPEECH] = 0
        return S_CLEAR_TOKENS
    wanted = byte[A_ENTER]
    byte[A_ENTER] = 0
    if wanted and wanted <= ptr8(rom)[H_SETS]:
        return S_ENTER_SET + ((wanted - 1) << STAGE_BITS)
    byte[A_THEN] = S_MARK_PARTS
    return S_CHECK_TIMEOUT if gated else S_SCORE_UNIT


@micropython.viper
def voice_activity(arena: int, rom: int, value: int) -> int:
    """Classify the step as speech or not, and update the counts of speech and silence.

    `value` is the score of the voice activity unit, which is positive for speech.
    """
    byte = ptr8(arena)
    if byte[A_SPEECH] == 0:
        byte[A_BEST_SCORE] = 0
        byte[A_RIVAL_SCORE] = 0
        byte[A_SILENCE] = 0
    if value > 0:
        byte[A_SILENCE] = 0
        if byte[A_SPEECH] < 250:
            byte[A_SPEECH] = byte[A_SPEECH] + 1
    else:
        byte[A_SILENCE] = byte[A_SILENCE] + 1
    if not byte[A_SPEECH]:  # the energy gate counts its hangover here
        byte[A_WAITED] = byte[A_WAITED] + 1
    return S_ROUTE_TEMPLATES if ptr32(rom)[H_TEMPLATES >> 2] else S_START_PATH


@micropython.viper
def start_path(arena: int, rom: int, value: int) -> int:
    """Start a new path at the first node of the active set's graph.

    Unless single words are being spotted, the path pays for the speech that came before it, and the
    words that have already ended pay for the speech that follows them.
    """
    byte = ptr8(arena)
    u16 = ptr16(arena)
    active = ptr16(rom + ptr32(rom)[R_SETS] + SET_BYTES * byte[A_SET])
    u16[A_CURSOR >> 1] = 0xFFFF
    u16[A_FLOOR >> 1] = 255 << 8 if byte[A_SPEECH] else IDLE_CEILING << 8 | _IDLE_FLOOR
    u16[A_LINK >> 1] = 0  # this also clears A_HIGHEST
    value = after = 0
    if byte[A_ACTIVE_MODE] > MODE_SPOT:
        value = after = _PASSWORD_STRAY_COST
    elif byte[A_ACTIVE_MODE] == MODE_WORD or active[SET_SENTENCES]:
        value = active[SET_STRAY]
        after = value if value > _LEAST_AFTER_COST else _LEAST_AFTER_COST
        if byte[A_DROP] > _WEAK:
            after >>= 2
    if byte[A_SILENCE] == 0:
        for at in range(A_BEST_SCORE, A_RIVAL_SCORE + 1):
            if byte[at] > after:
                byte[at] = byte[at] - after
    value *= byte[A_SPEECH] - _FREE_STEPS
    if value > LATEST_COST:
        value = LATEST_COST
        byte[A_LINK] = WORST_GRADE << PLACE_BITS
    u16[A_TO >> 1] = active[SET_NODE]
    ptr32(arena)[A_PATH >> 2] = PATH_START - value
    u16[A_OPENING >> 1] = PATH_START - value
    byte[A_SKIP] = 0 if active[SET_SENTENCES] else SKIP_COST
    ptr32(arena)[A_RETURN >> 2] = S_PICK_TOKEN
    return S_OFFER_TOKEN


@micropython.viper
def end_word(arena: int, rom: int, score: int) -> int:
    """When a path reaches the last state of a word, update the best word and the runner-up."""
    byte = ptr8(arena)
    state = ptr16(arena)[A_TO >> 1]
    path = ptr32(arena)[A_PATH >> 2] + score
    if path > byte[A_CEILING]:
        path = byte[A_CEILING]
    if state < TAUGHT_STATES:
        node = ptr16(rom + ptr32(rom)[R_ARCS] + ARC_BYTES * (state >> PLACE_BITS))[ARC_NODE]
        ending = ptr16(rom + ptr32(rom)[R_NODES] + NODE_BYTES * (node & NODE_MASK))[NODE_WORD]
    else:
        ending = ptr16(arena)[A_INDEX >> 1]
    word = ending & 255
    if word != NO_WORD and byte[A_SPEECH] and path > byte[A_RIVAL_SCORE]:
        if ptr32(rom)[R_LINKS]:
            byte[A_OFFERED] = path
            byte[A_LOWER] = path if path < byte[A_BEST_SCORE] else byte[A_BEST_SCORE]
        if path > byte[A_BEST_SCORE]:
            if word != byte[A_BEST]:
                byte[A_RIVAL_SCORE] = byte[A_BEST_SCORE]
                byte[A_BEST] = word
            byte[A_BEST_SCORE] = path
            byte[A_NEXT_SET] = ending >> 8
            byte[A_OVERTAKEN] = 1
            byte[A_WORST_PART] = byte[A_LINK] >> PLACE_BITS
        elif word != byte[A_BEST]:
            byte[A_RIVAL_SCORE] = path
        if ptr32(rom)[R_LINKS]:
            return S_END_SENTENCE + (score << STAGE_BITS)
    return S_OFFER_TOKEN + (score << STAGE_BITS)


@micropython.viper
def end_step(arena: int, rom: int, value: int) -> int:
    """Finish the step: renormalise the scores if they are high, and compute the margin.

    Paths are first started in any templates, or weighed against any wildcard. After that, this
    stage runs again with a `value` of 1.
    """
    byte = ptr8(arena)
    if ptr32(rom)[H_TEMPLATES >> 2] and not value:
        return S_START_TEMPLATES
    if ptr16(rom + ptr32(rom)[R_SETS] + SET_BYTES * byte[A_SET])[SET_WILDCARD] and not value:
        return S_WEIGH_WILDCARD
    if byte[A_HIGHEST] > byte[A_TOP_SCORE]:
        byte[A_TOP_SCORE] = byte[A_HIGHEST]
    # Faint speech that the leading path gains from is no pause: it is the weak end of a word.
    value = byte[A_HIGHEST]
    gains = value > byte[A_LEADER] and value >= byte[A_BEST_SCORE]
    if gains and byte[A_DROP] and byte[A_SILENCE] and byte[A_SILENCE] <= GAP_STEPS:
        byte[A_SILENCE] = 1
    value = byte[A_HIGHEST] - _HIGH_WATER
    if value > 0:
        byte[A_TOP_SCORE] = byte[A_TOP_SCORE] - value
        for at in range(A_PATHS + TOKEN_SCORE, A_PATHS + 4 * byte[A_BEAM], 4):
            if byte[at]:
                byte[at] = byte[at] - value if byte[at] > value else 1
        for at in range(A_BEST_SCORE, A_RIVAL_SCORE + 1):
            byte[at] = byte[at] - value if byte[at] > value else 0
    margin = byte[A_BEST_SCORE] - (
        byte[A_RIVAL_SCORE] if byte[A_RIVAL_SCORE] > PATH_START else PATH_START
    )
    value = S_SPOT if byte[A_ACTIVE_MODE] == MODE_SPOT else S_JUDGE_PARTS
    return (S_AWAIT_SENTENCE if ptr32(rom)[R_LINKS] else value) + (margin << STAGE_BITS)
