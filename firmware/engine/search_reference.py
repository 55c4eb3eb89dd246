"""The reference implementation of `search`, which is what a PC runs."""

import micropython

from .abi import *
from .layout import *


@micropython.viper
def pick_token(arena: int, rom: int, value: int) -> int:
    """Take out the token in the highest state that has not yet been extended at this step."""
    u16 = ptr16(arena)
    state = place = 0
    for at in range(A_PATHS, A_PATHS + 4 * ptr8(arena)[A_BEAM], 4):
        if state < u16[at >> 1] < u16[A_CURSOR >> 1]:
            state, place = u16[at >> 1], at
    if not state:
        return S_END_STEP
    u16[A_CURSOR >> 1] = state
    ptr8(arena)[A_LINK] = ptr8(arena)[place + TOKEN_LINK]
    ptr32(arena)[A_TOKEN >> 2] = ptr32(arena)[place >> 2]
    ptr32(arena)[place >> 2] = 0
    return (
        S_EXPAND_NODE
        if state < MAX_NODES
        else S_EXTEND_TOKEN
        if state < TAUGHT_STATES
        else S_EXTEND_TEMPLATE
    )


@micropython.viper
def extend_token(arena: int, rom: int, move: int) -> int:
    """Pass a token along its chain: to the same state, the next, the one after, or the end node.

    `move` is the number of states to advance, and the stage runs once for each. It then does the
    same in each later arc that shares the chain so far, for the states that only that arc has.
    """
    byte = ptr8(arena)
    u16 = ptr16(arena)
    word = ptr32(arena)
    state = u16[A_TOKEN >> 1]
    place = state & ((1 << PLACE_BITS) - 1)
    arc = ptr16(rom + ptr32(rom)[R_ARCS] + ARC_BYTES * (state >> PLACE_BITS))
    if move > 2:
        move = (arc[ARC_NODE + (ARC_BYTES >> 1)] >> NODE_BITS) - place
        if move <= 0:
            return S_PICK_TOKEN
        u16[A_TOKEN >> 1] = state + (1 << PLACE_BITS)
        return S_EXTEND_TOKEN + (move << STAGE_BITS)
    states = ptr16(rom + 2 * (arc[ARC_CHAIN] + place))
    if move == 2 and (states[0] & STATE_LAST or not states[1] & STATE_SKIPPABLE):
        return S_EXTEND_TOKEN + (3 << STAGE_BITS)
    word[A_RETURN >> 2] = S_EXTEND_TOKEN + ((move + 1) << STAGE_BITS)
    word[A_PATH >> 2] = byte[A_TOKEN + TOKEN_SCORE] - byte[A_SKIP] * (move >> 1)
    byte[A_LINK] = byte[A_TOKEN + TOKEN_LINK]
    if move and states[move - 1] & STATE_LAST:
        u16[A_TO >> 1] = arc[ARC_NODE] & NODE_MASK
        node = ptr16(rom + ptr32(rom)[R_NODES] + NODE_BYTES * u16[A_TO >> 1])
        if node[NODE_ARC] == node[NODE_ARC + (NODE_BYTES >> 1)]:
            return word[A_RETURN >> 2]
        return S_LINK_WORD if ptr32(rom)[R_LINKS] else S_OFFER_TOKEN
    u16[A_TO >> 1] = state + move
    byte[A_THEN] = S_END_WORD if states[move] & STATE_LAST else S_OFFER_TOKEN
    return S_SCORE_UNIT + ((states[move] & STATE_UNIT) << STAGE_BITS)


@micropython.viper
def expand_node(arena: int, rom: int, turn: int) -> int:
    """Pass a token at a node to the first state of each arc, and then let it wait at the node.

    `turn` is the number of the node's arcs that have been dealt with.
    """
    byte = ptr8(arena)
    u16 = ptr16(arena)
    word = ptr32(arena)
    node = ptr16(rom + ptr32(rom)[R_NODES] + NODE_BYTES * u16[A_TOKEN >> 1])
    for number in range(node[NODE_ARC] + turn, node[NODE_ARC + (NODE_BYTES >> 1)]):
        arc = ptr16(rom + ptr32(rom)[R_ARCS] + ARC_BYTES * number)
        if not arc[ARC_NODE] >> NODE_BITS:
            u16[A_TO >> 1] = number << PLACE_BITS
            word[A_PATH >> 2] = byte[A_TOKEN + TOKEN_SCORE] - (arc[ARC_COST] & 255)
            word[A_RETURN >> 2] = S_EXPAND_NODE + ((number + 1 - node[NODE_ARC]) << STAGE_BITS)
            first = ptr16(rom)[arc[ARC_CHAIN]]
            byte[A_THEN] = S_END_WORD if first & STATE_LAST else S_OFFER_TOKEN
            return S_SCORE_UNIT + ((first & STATE_UNIT) << STAGE_BITS)
    u16[A_TO >> 1] = u16[A_TOKEN >> 1]
    word[A_PATH >> 2] = byte[A_TOKEN + TOKEN_SCORE] - (
        0 if byte[A_SILENCE] else IGNORED_SPEECH_COST
    )
    word[A_RETURN >> 2] = S_PICK_TOKEN
    return S_OFFER_TOKEN


@micropython.viper
def offer_token(arena: int, rom: int, score: int) -> int:
    """Keep a candidate path if it beats the token in its state or, failing one, the worst token.

    If it meets a path with other words, `weigh_rival` follows.
    """
    byte = ptr8(arena)
    path = ptr32(arena)[A_PATH >> 2] + score
    if path > byte[A_FLOOR]:
        path = min(path, byte[A_CEILING])
        byte[A_HIGHEST] = max(byte[A_HIGHEST], path)
        tokens = ptr32(arena + A_PATHS)
        state = ptr16(arena)[A_TO >> 1]
        worst, place = path << 24, -1
        for at in range(byte[A_BEAM]):
            token = tokens[at] & 0xFFFFFFFF
            if token & 0xFFFF == state:
                if token < path << 24:
                    tokens[at] = path << 24 | byte[A_LINK] << 16 | state
                if (token >> 16 ^ byte[A_LINK]) & LINK_MASK and byte[A_ACTIVE_MODE] <= MODE_SPOT:
                    byte[A_OFFERED] = path
                    return S_WEIGH_RIVAL + (token >> 16 << STAGE_BITS)
                return ptr32(arena)[A_RETURN >> 2]
            if token < worst:
                worst, place = token, at
        if place >= 0:
            tokens[place] = path << 24 | byte[A_LINK] << 16 | state
    return ptr32(arena)[A_RETURN >> 2]
