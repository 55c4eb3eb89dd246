"""Viterbi over the active set's graph, keeping only the best few paths.

A step takes the tokens from the highest state to the lowest. Each is put back wherever its path
can go, if it is good enough to stay. A path only moves to states that have had their turn, or to
a node, whose turn comes last. So one array of tokens is enough.
"""

import micropython
from micropython import const

from .abi import *
from .layout import *

# Between utterances no path may rise past this, so hours of background add up to nothing.
_IDLE_CEILING = const(PATH_START + 3 * SCORES_PER_NAT)
_IDLE_FLOOR = const(PATH_START - 3 * SCORES_PER_NAT)
# Scores past this are all brought down, to leave room for the next step's.
_HIGH_WATER = const(216)
# What a step of speech costs a path that waits between words.
_IGNORING_COST = const(2 * SCORES_PER_NAT)
_PASSWORD_STRAY_COST = const(2)
_FREE_STEPS = const(4)  # a path that starts sooner than this after the speech does is rewarded
_LATEST_COST = const(12 * SCORES_PER_NAT)  # so that there is still a nearest word


@micropython.viper
def listen(arena: int, rom: int, dozing: int) -> int:
    """Ask the first output unit whether this step is speech, unless the caller wants a change."""
    byte = ptr8(arena)
    mode = byte[A_MODE] if byte[A_MODE] else ptr8(rom)[H_MODE]
    if mode != byte[A_USE]:
        byte[A_USE] = mode
        byte[A_SPEECH] = 0
        return S_FORGET
    wanted = byte[A_ENTER]
    byte[A_ENTER] = 0
    if wanted and wanted <= ptr8(rom)[H_SETS]:
        return S_ENTER + ((wanted - 1) << STAGE_BITS)
    byte[A_THEN] = S_GATE
    return S_TICK if dozing else S_SCORE


@micropython.viper
def gate(arena: int, rom: int, value: int) -> int:
    """Count speech and quiet."""
    byte = ptr8(arena)
    if byte[A_SPEECH] == 0:
        byte[A_TOP] = 0
        byte[A_RIVAL] = 0
        byte[A_QUIET] = 0
        if value > 0:
            byte[A_AFTER] = 0
    if value > 0:
        byte[A_QUIET] = 0
        if byte[A_SPEECH] < 250:
            byte[A_SPEECH] = byte[A_SPEECH] + 1
        if byte[A_AFTER] < 250:
            byte[A_AFTER] = byte[A_AFTER] + 1
    else:
        byte[A_QUIET] = byte[A_QUIET] + 1
    byte[A_WAITED] = byte[A_WAITED] + 1
    return S_ROUTE if ptr32(rom)[H_TEMPLATES >> 2] else S_BEGIN


@micropython.viper
def begin(arena: int, rom: int, value: int) -> int:
    """Start a new path. Unless it is spotting, a path pays for the speech that it leaves out."""
    byte = ptr8(arena)
    half = ptr16(arena)
    active = ptr16(rom + ptr32(rom)[R_SETS] + SET_BYTES * byte[A_SET])
    half[A_CURSOR >> 1] = 0xFFFF
    half[A_FLOOR >> 1] = 255 << 8 if byte[A_SPEECH] else _IDLE_CEILING << 8 | _IDLE_FLOOR
    half[A_LINK >> 1] = 0  # and A_HIGHEST
    value = active[SET_STRAY] if byte[A_USE] == MODE_WORD or active[SET_SENTENCES] else 0
    if byte[A_USE] > MODE_SPOT:
        value = _PASSWORD_STRAY_COST
    if byte[A_QUIET] == 0:
        for at in range(A_TOP, A_RIVAL + 1):
            if byte[at] > value:
                byte[at] = byte[at] - value
    value *= byte[A_SPEECH] - _FREE_STEPS
    if value > _LATEST_COST and not active[SET_SENTENCES]:
        value = _LATEST_COST
    half[A_TO >> 1] = active[SET_NODE]
    ptr32(arena)[A_PATH >> 2] = PATH_START - value
    ptr32(arena)[A_OPENING >> 2] = PATH_START - value
    ptr32(arena)[A_BACK >> 2] = S_PICK
    return S_OFFER


@micropython.viper
def extend(arena: int, rom: int, move: int) -> int:
    """Offer a path in a chain its own state, the next or the one after; or else the arc's end."""
    half = ptr16(arena)
    word = ptr32(arena)
    state = half[A_TOKEN >> 1]
    arc = ptr16(rom + ptr32(rom)[R_ARCS] + ARC_BYTES * (state >> PLACE_BITS))
    at = arc[ARC_CHAIN] + (state & ((1 << PLACE_BITS) - 1)) + move
    word[A_BACK >> 2] = S_EXTEND + ((move + 1) << STAGE_BITS)
    if move:
        passed = ptr16(rom)[at - 1]
        if passed & STATE_LAST:
            node = ptr16(rom + ptr32(rom)[R_NODES] + NODE_BYTES * arc[ARC_NODE])
            if move > 1 or node[NODE_ARC] == node[NODE_ARC + (NODE_BYTES >> 1)]:
                return S_PICK
            half[A_TO >> 1] = arc[ARC_NODE]
            word[A_BACK >> 2] = S_PICK
            return S_REMEMBER if ptr32(rom)[R_LINKS] else S_OFFER
        if move > 1:
            if not passed & STATE_BRIEF:
                return S_PICK
            word[A_PATH >> 2] = word[A_PATH >> 2] - SKIP_COST
            word[A_BACK >> 2] = S_PICK
    half[A_TO >> 1] = state + move
    at = ptr16(rom)[at]
    ptr8(arena)[A_THEN] = S_ARRIVE if at & STATE_LAST else S_OFFER
    return S_SCORE + ((at & STATE_UNIT) << STAGE_BITS)


@micropython.viper
def fan(arena: int, rom: int, turn: int) -> int:
    """Offer a path at a node each of the node's arcs in turn, and then to wait there."""
    byte = ptr8(arena)
    half = ptr16(arena)
    word = ptr32(arena)
    node = ptr16(rom + ptr32(rom)[R_NODES] + NODE_BYTES * half[A_TOKEN >> 1])
    number = node[NODE_ARC] + turn
    if number == node[NODE_ARC + (NODE_BYTES >> 1)]:
        half[A_TO >> 1] = half[A_TOKEN >> 1]
        word[A_PATH >> 2] = byte[A_TOKEN + TOKEN_SCORE] - (0 if byte[A_QUIET] else _IGNORING_COST)
        word[A_BACK >> 2] = S_PICK
        return S_OFFER
    arc = ptr16(rom + ptr32(rom)[R_ARCS] + ARC_BYTES * number)
    half[A_TO >> 1] = number << PLACE_BITS
    word[A_PATH >> 2] = byte[A_TOKEN + TOKEN_SCORE] - (arc[ARC_COST] & 255)
    word[A_BACK >> 2] = S_FAN + ((turn + 1) << STAGE_BITS)
    number = ptr16(rom)[arc[ARC_CHAIN]]
    byte[A_THEN] = S_ARRIVE if number & STATE_LAST else S_OFFER
    return S_SCORE + ((number & STATE_UNIT) << STAGE_BITS)


@micropython.viper
def arrive(arena: int, rom: int, score: int) -> int:
    """Before a path is offered a last state, see whether it ends the best word or its rival."""
    byte = ptr8(arena)
    state = ptr16(arena)[A_TO >> 1]
    path = ptr32(arena)[A_PATH >> 2] + score
    if path > byte[A_CEILING]:
        path = byte[A_CEILING]
    if state < TAUGHT_STATES:
        node = ptr16(rom + ptr32(rom)[R_ARCS] + ARC_BYTES * (state >> PLACE_BITS))[ARC_NODE]
        ending = ptr16(rom + ptr32(rom)[R_NODES] + NODE_BYTES * node)[NODE_WORD]
    else:
        ending = ptr16(arena)[A_INDEX >> 1]
    word = ending & 255
    if word != NO_WORD:
        if path > byte[A_TOP]:
            if word != byte[A_BEST]:
                byte[A_RIVAL] = byte[A_TOP]
                byte[A_BEST] = word
            byte[A_TOP] = path
            byte[A_NEXT_SET] = ending >> 8
            byte[A_AFTER] = 0
            byte[A_WAITED] = 0
            if ptr32(rom)[R_LINKS]:
                links = ptr16(arena + A_PATHS + 4 * ptr32(rom)[R_TOKENS])
                links[0] = (state >> PLACE_BITS << PLACE_BITS) + byte[A_LINK]
        elif path > byte[A_RIVAL] and word != byte[A_BEST]:
            byte[A_RIVAL] = path
    return S_OFFER + (score << STAGE_BITS)


@micropython.viper
def close(arena: int, rom: int, value: int) -> int:
    """End the step. `value` is 1 once taught words have had their chance to start."""
    byte = ptr8(arena)
    if ptr32(rom)[H_TEMPLATES >> 2] and not value:
        return S_RECALL
    value = byte[A_HIGHEST] - _HIGH_WATER
    if value > 0:
        for at in range(A_PATHS + TOKEN_SCORE, A_PATHS + 4 * ptr32(rom)[R_TOKENS], 4):
            if byte[at]:
                byte[at] = byte[at] - value if byte[at] > value else 1
        for at in range(A_TOP, A_RIVAL + 1):
            byte[at] = byte[at] - value if byte[at] > value else 0
    margin = byte[A_TOP] - (byte[A_RIVAL] if byte[A_RIVAL] > PATH_START else PATH_START)
    return (S_SPOT if byte[A_USE] == MODE_SPOT else S_DECIDE) + (margin << STAGE_BITS)
