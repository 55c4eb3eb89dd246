"""Records the words along each path through a grammar, and backtraces the best sentence."""

import micropython

from .abi import *
from .layout import *


@micropython.viper
def link_word(arena: int, rom: int, value: int) -> int:
    """Record a back-pointer, called a link, for a path that has finished a word.

    Paths share the links of the words that they agree on. If no link is free, the worst path is
    pruned and the stage runs again.
    """
    byte = ptr8(arena)
    end = A_PATHS + 4 * ptr32(rom)[R_TOKENS]
    links = ptr16(arena + end)
    entry = (ptr16(arena)[A_TOKEN >> 1] >> PLACE_BITS << PLACE_BITS) + (byte[A_LINK] & LINK_MASK)
    used = 1
    worst = A_TOKEN
    # The two places past the last token stand for this path, and for the best whole sentence.
    for at in range(A_PATHS, end + 8, 4):
        link = (byte[A_LINK] if at == end else links[0]) & LINK_MASK
        if at < end:
            link = byte[at + TOKEN_LINK] & LINK_MASK
            if link and byte[at + TOKEN_SCORE] < byte[worst + TOKEN_SCORE]:
                worst = at
        while not used >> link & 1:
            used |= 1 << link
            link = links[link] & LINK_MASK
    for link in range(1, ptr32(rom)[R_LINKS]):
        if links[link] == entry or not (value or used >> link & 1):
            value = link
    if value:
        links[value] = entry
        byte[A_LINK] = byte[A_LINK] & ~LINK_MASK | value
        return S_OFFER_TOKEN
    if worst == A_TOKEN:
        return ptr32(arena)[A_RETURN >> 2]
    ptr32(arena + worst)[0] = 0
    return S_LINK_WORD


@micropython.viper
def backtrace(arena: int, rom: int, margin: int) -> int:
    """Trace the best path back, and write its words and its slots' records to the payload.

    A sentence with more words or records than the payload holds is reported as no match.
    """
    byte = ptr8(arena)
    field = ptr32(rom)
    links = ptr16(arena + A_PATHS + 4 * field[R_TOKENS])
    count = 0
    entry = links[0] if byte[A_BEST_SCORE] else 0
    while entry and entry < TAUGHT_STATES:
        count += 1
        entry = links[entry & LINK_MASK] if entry & LINK_MASK else 0
    slots = number = bank = node = 0
    if count > MAX_SENTENCE_WORDS:
        slots = MAX_SLOTS + 1
        count = 0
    for place in range(count + 1 if count else 0):
        at = ptr16(rom + field[R_NODES] + NODE_BYTES * node)[NODE_SUMS]
        if place < count:
            entry = links[0]
            for _ in range(count - 1 - place):
                entry = links[entry & LINK_MASK]
            arc = ptr16(rom + field[R_ARCS] + ARC_BYTES * (entry >> PLACE_BITS))
            byte[A_PAYLOAD + P_WORDS + 1 + place] = arc[ARC_COST] >> 8
            node = arc[ARC_NODE] & NODE_MASK
            at = arc[ARC_SUMS]
        while ptr16(rom)[at]:
            kind = ptr16(rom)[at] >> SUM_BITS
            entry = ptr16(rom)[at] & ((1 << SUM_BITS) - 1)
            at += 1
            if kind == SUM_ADD:
                number += entry
            elif kind == SUM_TIMES:
                number *= entry
            else:
                bank += number
                number = 0
            if kind == SUM_GIVE:
                if slots < MAX_SLOTS:
                    given = (entry << VALUE_BITS) + (bank & ((1 << VALUE_BITS) - 1))
                    ptr32(arena + A_PAYLOAD + P_SLOTS)[slots] = given
                slots += 1
                bank = 0
    if slots > MAX_SLOTS:
        slots = 0
        if byte[A_EVENT]:
            byte[A_EVENT] = EVENT_NO_MATCH
    byte[A_PAYLOAD + P_WORDS] = count
    byte[A_PAYLOAD + P_SLOT_COUNT] = slots
    return S_RESOLVE_SLOTS + (margin << STAGE_BITS)
