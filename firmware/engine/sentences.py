"""Records the words along each path through a grammar, ends a sentence, and backtraces it."""

import micropython
from micropython import const

from .abi import *
from .layout import *

_FRESH_STEPS = const(4)  # an utterance that has just begun, or begun afresh, has no more than these
# More words may follow while a path that can go on is within _ALIVE of the best sentence, and of
# the highest score so far by _HOPEFUL. It must also have scored _BEGUN, unlike mere noise.
_ALIVE = const(16)
_HOPEFUL = const(64)
_BEGUN = const(PATH_START + 8)
# Speech that is longer than this and fits no sentence is someone's talk. It gets a longer pause
# than a finished sentence, or its last few words would often be heard by themselves.
_REMARK_STEPS = const(20)
# A path pays this for each step that it waits at a node during speech, and for each that it is
# inside a word once a pause has lasted _QUIET_STEPS. The second keeps it from decoding the
# background, and both free the beam for better paths.
_MISPLACED_COST = const(8)
_QUIET_STEPS = const(4)


@micropython.viper
def link_word(arena: int, rom: int, value: int) -> int:
    """Record a back-pointer, called a link, for a path that has finished a word.

    Paths share the links of the words that they agree on. If no link is free, the worst path is
    pruned and the stage runs again.
    """
    byte = ptr8(arena)
    entry = ptr16(arena)[A_TOKEN >> 1] >> PLACE_BITS
    if not ptr16(rom + ptr32(rom)[R_ARCS] + ARC_BYTES * entry)[ARC_SUMS]:
        return S_OFFER_TOKEN
    entry = (entry << PLACE_BITS) + (byte[A_LINK] & LINK_MASK)
    links = ptr16(arena + ptr32(rom)[R_HISTORY] - LINKS_BYTES)
    if byte[A_TOKEN + TOKEN_SCORE] >= byte[A_LEADER]:
        # Earlier doubts about this position were between words that this one has now beaten.
        used = 0
        link = entry & LINK_MASK
        while link and used < DOUBT_BITS * (LAST_DOUBT + 1):
            at = ptr16(rom + ptr32(rom)[R_ARCS] + ARC_BYTES * (links[link] >> PLACE_BITS))[ARC_SUMS]
            if ptr16(rom)[at]:
                used += DOUBT_BITS
            link = links[link] & LINK_MASK
        doubts = ptr32(arena + ptr32(rom)[R_HISTORY] - LINKS_BYTES)
        doubts[K_DOUBTS] = doubts[K_DOUBTS] & ~(DOUBTS_MASK >> used << used)
    end = A_PATHS + 4 * byte[A_BEAM]
    used = 1
    worst = A_TOKEN
    # The three places past the last token stand for this path and for the two best sentences.
    for at in range(A_PATHS, end + 12, 4):
        link = byte[A_LINK] if at == end else links[K_BEST if at == end + 4 else K_RIVAL]
        if at < end:
            link = byte[at + TOKEN_LINK]
            if link & LINK_MASK and byte[at + TOKEN_SCORE] < byte[worst + TOKEN_SCORE]:
                worst = at
        link &= LINK_MASK
        while not used >> link & 1:
            used |= 1 << link
            link = links[link] & LINK_MASK
    for link in range(LINK_MASK + 1 - ptr32(rom)[R_LINKS], LINK_MASK + 1):
        if not used >> link & 1:
            value = link
        elif links[link] == entry:
            value = link
            break
    if not value:
        if worst == A_TOKEN:
            return ptr32(arena)[A_RETURN >> 2]
        ptr32(arena + worst)[0] = 0
        return S_LINK_WORD
    byte[A_LINK] = byte[A_LINK] & ~LINK_MASK | value

    # Each two links take the place of the last token, which replaces the worst if it is better.
    link = 1
    while link < value and not used >> link & 1:
        link += 1
    link = LINK_MASK + 2 - link >> 1
    byte[ptr32(rom)[R_HISTORY] - 1] = link
    byte[A_BEAM] = ptr32(rom)[R_TOKENS] - link
    link = A_PATHS + 4 * byte[A_BEAM]
    for at in range(end, link, 4):
        ptr32(arena + at)[0] = 0
    if link < end:
        worst = link
        for at in range(A_PATHS, link, 4):
            if byte[at + TOKEN_SCORE] < byte[worst + TOKEN_SCORE]:
                worst = at
        ptr32(arena + worst)[0] = ptr32(arena + link)[0]
    links[value] = entry
    return S_OFFER_TOKEN


@micropython.viper
def end_sentence(arena: int, rom: int, score: int) -> int:
    """Record a path that `end_word` has scored as the best sentence, or as the runner-up.

    Another pronunciation of the same last word is not another sentence.
    """
    byte = ptr8(arena)
    links = ptr16(arena + ptr32(rom)[R_HISTORY] - LINKS_BYTES)
    entry = (ptr16(arena)[A_TO >> 1] >> PLACE_BITS << PLACE_BITS) + (byte[A_LINK] & LINK_MASK)
    labels = ptr8(rom + ptr32(rom)[R_ARCS] + 2 * ARC_COST + 1)
    lower = entry
    if byte[A_OFFERED] != byte[A_LOWER]:
        lower = links[K_BEST]
        links[K_BEST] = entry
    if (
        byte[A_LOWER]
        and ptr16(rom + ptr32(rom)[R_SETS] + SET_BYTES * byte[A_SET])[SET_SENTENCES]
        and (
            (lower ^ links[K_BEST]) & LINK_MASK
            or labels[ARC_BYTES * (lower >> PLACE_BITS)]
            != labels[ARC_BYTES * (links[K_BEST] >> PLACE_BITS)]
        )
    ):
        links[K_RIVAL] = lower
        byte[A_RIVAL_SCORE] = byte[A_LOWER]
    return S_OFFER_TOKEN + (score << STAGE_BITS)


@micropython.viper
def await_sentence(arena: int, rom: int, margin: int) -> int:
    """Wait through a pause for as long as the paths make more words likely."""
    byte = ptr8(arena)
    active = ptr16(rom + ptr32(rom)[R_SETS] + SET_BYTES * byte[A_SET])
    if not active[SET_SENTENCES]:
        stage = S_SPOT if byte[A_ACTIVE_MODE] == MODE_SPOT else S_JUDGE_PARTS
        return stage + (margin << STAGE_BITS)
    after = ptr32(arena + ptr32(rom)[R_HISTORY] - LINKS_BYTES)
    if byte[A_SPEECH] <= _FRESH_STEPS:
        after[K_DOUBTS] = after[K_DOUBTS] & ~DOUBTS_MASK
    silence = byte[A_SILENCE]
    if byte[A_SPEECH] and (silence == 0 or silence >= _QUIET_STEPS):
        for at in range(A_PATHS, A_PATHS + 4 * byte[A_BEAM], 4):
            lead = silence if ptr16(arena + at)[0] >= MAX_NODES else 1 - silence
            if lead > 0 and byte[at + TOKEN_SCORE] > _MISPLACED_COST:
                byte[at + TOKEN_SCORE] = byte[at + TOKEN_SCORE] - _MISPLACED_COST
    pause = active[SET_PAUSE]
    lead = byte[A_HIGHEST] - byte[A_BEST_SCORE]
    if (
        lead > -_ALIVE
        and byte[A_HIGHEST] > _BEGUN
        and byte[A_TOP_SCORE] - byte[A_HIGHEST] < _HOPEFUL
    ):
        pause = active[SET_UNFINISHED_PAUSE if lead > 0 else SET_OPEN_PAUSE]
    elif byte[A_SPEECH] > _REMARK_STEPS and byte[A_TOP_SCORE] - byte[A_BEST_SCORE] >= _HOPEFUL:
        pause = pause + active[SET_OPEN_PAUSE] >> 1
    if silence < pause or not byte[A_SPEECH]:
        return S_CHECK_TIMEOUT
    if not byte[A_RIVAL_SCORE]:
        return S_JUDGE_SLOTS
    ptr32(arena)[A_PAIR >> 2] = after[K_RIVAL >> 1]
    ptr32(arena)[A_RETURN >> 2] = S_JUDGE_SLOTS
    return S_MARK_DOUBT + (byte[A_BEST_SCORE] - byte[A_RIVAL_SCORE] << STAGE_BITS)


@micropython.viper
def backtrace(arena: int, rom: int, margin: int) -> int:
    """Trace the best path back, and write its words and its slots' records to the payload.

    A sentence with more words or records than the payload holds is reported as no match.
    """
    byte = ptr8(arena)
    field = ptr32(rom)
    links = ptr16(arena + field[R_HISTORY] - LINKS_BYTES)
    doubts = ptr32(arena + field[R_HISTORY] - LINKS_BYTES)[K_DOUBTS]
    records = ptr32(arena + A_PAYLOAD + P_SLOTS)
    count = 0
    entry = links[K_BEST] if byte[A_BEST_SCORE] else 0
    while entry:
        count += 1
        entry = links[entry & LINK_MASK] if entry & LINK_MASK else 0
    words = slots = number = bank = node = doubt = position = valued = 0
    for place in range(count + 1 if count else 0):
        at = ptr16(rom + field[R_NODES] + NODE_BYTES * node)[NODE_SUMS]
        if place < count:
            entry = links[K_BEST]
            for _ in range(count - 1 - place):
                entry = links[entry & LINK_MASK]
            arc = ptr16(rom + field[R_ARCS] + ARC_BYTES * (entry >> PLACE_BITS))
            node = arc[ARC_NODE] & NODE_MASK
            at = arc[ARC_SUMS]
            if not at:
                continue
            if words < MAX_SENTENCE_WORDS:
                byte[A_PAYLOAD + P_WORDS + 1 + words] = arc[ARC_COST] >> 8
            words += 1
            if not ptr16(rom)[at]:
                continue
        if doubts >> position & WORST_DOUBT > doubt:
            doubt = doubts >> position & WORST_DOUBT
        if position < DOUBT_BITS * LAST_DOUBT:
            position += DOUBT_BITS
        given = slots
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
                    records[slots] = (entry << VALUE_BITS) + (bank & ((1 << NUMBER_BITS) - 1))
                    if entry & ((1 << KIND_BITS) - 1) or bank:
                        records[slots] = records[slots] + (doubt << NUMBER_BITS)
                        valued = slots
                slots += 1
                bank = 0
        # A doubt about a slot's name, or about how the sentence ends, falls on the last value.
        if slots > given or (slots and place == count):
            doubt -= records[valued] >> NUMBER_BITS & WORST_DOUBT
            if doubt > 0:
                records[valued] = records[valued] + (doubt << NUMBER_BITS)
            doubt = 0
    if slots > MAX_SLOTS or words > MAX_SENTENCE_WORDS:
        slots = 0
        if words > MAX_SENTENCE_WORDS:
            words = 0
        if byte[A_EVENT]:
            byte[A_EVENT] = EVENT_NO_MATCH
    byte[A_PAYLOAD + P_WORDS] = words
    byte[A_PAYLOAD + P_SLOT_COUNT] = slots
    return S_RESOLVE_SLOTS + (margin << STAGE_BITS)
