"""Makes a template of an utterance, and follows taught words through running speech."""

import micropython
from micropython import const

from .abi import *
from .layout import *

# A frame that costs this much is no evidence for a taught word or against it.
_EVEN_COST = const(32)
_COST_PER_SCORE_SHIFT = const(2)
_FIRST_VOICE = const(2 * SKETCH_UNITS)


@micropython.viper
def tap(arena: int, rom: int, value: int) -> int:
    """Note how loud a take is, and hand the caller the frame's levels."""
    byte = ptr8(arena)
    take = ptr8(arena + A_PATHS)
    if not byte[A_SPEECH]:
        take[Q_LOUDEST] = 0
        take[Q_CLIPPED] = 0
    for i in range(A_NEW, A_NEW + BANDS):
        if byte[i] > take[Q_LOUDEST]:
            take[Q_LOUDEST] = byte[i]
    if take[Q_CLIPPED] < 255 - FRAME_CHUNKS:
        take[Q_CLIPPED] = take[Q_CLIPPED] + byte[A_CLIPPED]
    byte[A_EVENT] = EVENT_LEVELS
    return S_DONE


@micropython.viper
def route(arena: int, rom: int, value: int) -> int:
    """Match whole utterances unless that leaves out trained words, or words amid talk."""
    byte = ptr8(arena)
    value = S_BEGIN
    if byte[A_USE] > MODE_SPOT or not (byte[A_USE] == MODE_SPOT or ptr8(rom)[H_WORDS]):
        if byte[A_QUIET]:
            return S_MATCH
        value = S_KEEP
    elif ptr8(rom + ptr32(rom)[H_TEMPLATES >> 2])[RECORD_WORD] == NO_WORD:
        return S_BEGIN
    ptr32(arena)[A_BACK >> 2] = value
    ptr32(arena)[A_FRAME >> 2] = 0
    value = SKETCH_UNITS if byte[A_USE] & 1 and byte[A_USE] > MODE_SPOT else 0
    byte[A_INDEX] = value
    byte[A_THEN] = S_SKETCH
    return S_SCORE + ((1 + value) << STAGE_BITS)


@micropython.viper
def sketch(arena: int, rom: int, value: int) -> int:
    """Add a unit's score to the frame, or to the running mean that is a password's voice."""
    byte = ptr8(arena)
    unit = byte[A_INDEX]
    most = MAX_SKETCH if unit < _FIRST_VOICE else 255
    if value > most:
        value = most
    if value < 0:
        value = 0
    if unit < _FIRST_VOICE:
        ptr32(arena)[A_FRAME >> 2] = ptr32(arena)[A_FRAME >> 2] | value << (4 * unit & 31)
    else:
        most = byte[A_SPEECH] if byte[A_SPEECH] < RECIPROCALS else RECIPROCALS - 1
        most = ptr16(rom + ptr32(rom)[R_RECIPROCALS])[most]
        mean = ptr8(arena + A_TEMPLATE - _FIRST_VOICE + unit)
        mean[0] = mean[0] + (((value - mean[0]) * most + 0x8000) >> 16)
    unit += 1
    byte[A_INDEX] = unit
    if unit != SKETCH_UNITS and unit < _FIRST_VOICE + VOICE_UNITS:
        return S_SCORE + ((1 + unit) << STAGE_BITS)
    byte[A_INDEX] = VOICE_WORDS if unit > SKETCH_UNITS else 0
    byte[A_HIGHEST] = 255
    return ptr32(arena)[A_BACK >> 2] + (255 << STAGE_BITS)


@micropython.viper
def keep(arena: int, rom: int, cost: int) -> int:
    """Add the frame to the utterance. If that is full, first merge its two likest neighbours."""
    byte = ptr8(arena)
    word = ptr32(arena)
    frames = ptr32(arena + A_TEMPLATE)
    at = byte[A_INDEX]
    if cost == 255:  # from `sketch`, and so `at` is the first frame's place
        if byte[A_SPEECH] == 1:
            byte[A_PATHS + Q_ROOM] = byte[A_ROOM]
        if at + byte[A_SPEECH] <= TEMPLATE_WORDS:
            frames[at + byte[A_SPEECH] - 1] = word[A_FRAME >> 2]
            return S_TICK
    elif cost <= byte[A_HIGHEST]:
        byte[A_HIGHEST] = cost
        byte[A_LINK] = at
    if at < TEMPLATE_WORDS - 1:
        byte[A_INDEX] = at + 1
        word[A_PROBE >> 2] = frames[at]
        word[A_THEN >> 2] = ((A_TEMPLATE + 4 + 4 * at) << 16) + (1 << 8) + S_KEEP
        return S_DISTANCES
    at = byte[A_LINK]
    for i in range(A_TEMPLATE + 4 * at - 4, A_TEMPLATE + 4 * at):
        byte[i] = (byte[i] & byte[i + 4]) + ((byte[i] ^ byte[i + 4]) >> 1 & 0x77)
    for i in range(at, TEMPLATE_WORDS - 1):
        frames[i] = frames[i + 1]
    frames[TEMPLATE_WORDS - 1] = word[A_FRAME >> 2]
    return S_TICK


@micropython.viper
def recall(arena: int, rom: int, at: int) -> int:
    """Start a path in each template of the active set, from u32 number `at` of the table on."""
    table = rom + ptr32(rom)[H_TEMPLATES >> 2]
    while ptr8(table + 4 * at)[RECORD_WORD] != NO_WORD:
        record = ptr8(table + 4 * at)
        ptr16(arena)[A_TO >> 1] = TAUGHT_STATES + at + 1
        at += 1 + (
            record[RECORD_LENGTH] if record[RECORD_LENGTH] < TEMPLATE_WORDS else TEMPLATE_WORDS
        )
        if record[RECORD_SET] == ptr8(arena)[A_SET]:
            ptr8(arena)[A_LINK] = 0
            ptr32(arena)[A_PATH >> 2] = PATH_START
            ptr32(arena)[A_BACK >> 2] = S_RECALL + (at << STAGE_BITS)
            return S_TRACE + (-1 << STAGE_BITS)
    return S_CLOSE + (1 << STAGE_BITS)


@micropython.viper
def trace(arena: int, rom: int, move: int) -> int:
    """What `extend` is to a chain, to a template. With a `move` of -1, A_TO is already set."""
    word = ptr32(arena)
    half = ptr16(arena)
    table = rom + ptr32(rom)[H_TEMPLATES >> 2] - 4 * TAUGHT_STATES
    if move >= 0:
        half[A_TO >> 1] = half[A_TOKEN >> 1] + move
        if move > 2 or ptr8(table)[4 * half[A_TO >> 1] + RECORD_MARK] == 255:
            return S_PICK
        word[A_PATH >> 2] = ptr8(arena)[A_TOKEN + TOKEN_SCORE] - (0 if move & 1 else 2)
        word[A_BACK >> 2] = S_TRACE + ((move + 1) << STAGE_BITS)
    word[A_PROBE >> 2] = ptr32(table)[half[A_TO >> 1]]
    word[A_THEN >> 2] = (A_FRAME << 16) + (1 << 8) + S_LIKEN
    return S_DISTANCES


@micropython.viper
def liken(arena: int, rom: int, cost: int) -> int:
    """Make a score of a frame's cost. At a template's last frame, tell `arrive` whose it is."""
    table = ptr8(rom + ptr32(rom)[H_TEMPLATES >> 2])
    at = 4 * (ptr16(arena)[A_TO >> 1] - TAUGHT_STATES)
    cost = (_EVEN_COST - cost) >> _COST_PER_SCORE_SHIFT << STAGE_BITS
    if table[at + 4 + RECORD_MARK] != 255:
        return S_OFFER + cost
    while table[at + RECORD_MARK] != 255:
        at -= 4
    active = ptr16(rom + ptr32(rom)[R_SETS] + SET_BYTES * ptr8(arena)[A_SET])
    ptr16(arena)[A_INDEX >> 1] = table[at + RECORD_WORD] + (active[SET_TAUGHT_NEXT] << 8)
    return S_ARRIVE + cost
