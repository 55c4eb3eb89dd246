"""Computes the embeddings that templates are made of, and collects those of an utterance."""

import micropython
from micropython import const

from .abi import *
from .layout import *

# The noise floor is measured again this long after speech, in case the take began too soon for it.
_NOISE_STEPS = const(4)
_FIRST_SPEAKER_UNIT = const(2 * EMBEDDING_UNITS)


@micropython.viper
def report_energies(arena: int, rom: int, value: int) -> int:
    """While teaching, track the take's level, noise and clipping, and report the log energies."""
    byte = ptr8(arena)
    take_stats = ptr8(arena + A_LOUDEST)
    if not byte[A_SPEECH]:
        ptr32(arena + A_LOUDEST)[0] = byte[A_NOISE_FLOOR] << 8 * (A_BACKGROUND - A_LOUDEST)
    elif (
        byte[A_SILENCE] == _NOISE_STEPS
        and byte[A_NOISE_FLOOR] > take_stats[A_BACKGROUND - A_LOUDEST]
    ):
        take_stats[A_BACKGROUND - A_LOUDEST] = byte[A_NOISE_FLOOR]
    for i in range(A_NEW, A_NEW + BANDS):
        if byte[i] > take_stats[0]:
            take_stats[0] = byte[i]
    if take_stats[A_CLIPPINGS - A_LOUDEST] < 255 - FRAME_CHUNKS:
        take_stats[A_CLIPPINGS - A_LOUDEST] = take_stats[A_CLIPPINGS - A_LOUDEST] + byte[A_CLIPPED]
    byte[A_EVENT] = EVENT_ENERGIES
    return S_DONE


@micropython.viper
def route_templates(arena: int, rom: int, value: int) -> int:
    """Choose whether this step's templates are matched by DTW or by token passing.

    DTW on the whole utterance is used for teaching, and in word mode if the ROM has no trained
    words. Otherwise taught words compete as tokens. A password is too long to store, so tokens
    follow it as it is spoken, and its pauses are skipped.
    """
    byte = ptr8(arena)
    mode = byte[A_ACTIVE_MODE]
    value = EMBEDDING_UNITS
    after = S_START_PATH
    if mode > MODE_SPOT and mode & 1:
        if byte[A_SILENCE]:
            return (
                S_SPEAKER_SCORE if byte[A_SPEECH] and mode != MODE_REMAKE_PASSWORD else S_NEXT_FRAME
            )
        value = _FIRST_SPEAKER_UNIT + SPEAKER_UNITS
        if mode == MODE_REMAKE_PASSWORD:
            after = S_APPEND_FRAME
    elif mode > MODE_SPOT or not (mode == MODE_SPOT or ptr8(rom)[H_WORDS]):
        if byte[A_SILENCE]:
            return S_NEXT_TEMPLATE
        after = S_APPEND_FRAME
    elif ptr8(rom + ptr32(rom)[H_TEMPLATES >> 2])[RECORD_WORD] == NO_WORD:
        return S_START_PATH
    ptr32(arena)[A_RETURN >> 2] = after + (255 << STAGE_BITS)
    byte[A_INDEX] = value
    byte[A_THEN] = S_EMBED
    return S_SCORE_UNIT + (value << STAGE_BITS)


@micropython.viper
def embed(arena: int, rom: int, value: int) -> int:
    """Put an output unit's score into the step's embedding or the mean speaker embedding.

    The stage runs once for each unit, from the highest to the lowest.
    """
    byte = ptr8(arena)
    unit = byte[A_INDEX] - 1
    most = MAX_EMBEDDING if unit < _FIRST_SPEAKER_UNIT else 254
    if value > most:
        value = most
    if value < 0:
        value = 0
    if unit < _FIRST_SPEAKER_UNIT:
        frame = ptr32(arena + A_FRAME + (unit >> 3 << 2))
        frame[0] = frame[0] << 4 | value
    else:
        most = byte[A_SPEECH] if byte[A_SPEECH] < RECIPROCALS else RECIPROCALS - 1
        most = ptr16(rom + ptr32(rom)[R_RECIPROCALS])[most]
        mean = ptr8(arena + A_SPEAKER - _FIRST_SPEAKER_UNIT + unit)
        mean[0] = mean[0] + (((value - mean[0]) * most + 0x8000) >> 16)
    byte[A_INDEX] = unit
    return S_SCORE_UNIT + (unit << STAGE_BITS) if unit else ptr32(arena)[A_RETURN >> 2]


@micropython.viper
def append_frame(arena: int, rom: int, cost: int) -> int:
    """Append the step's embedding to the utterance, merging the two closest frames if full."""
    byte = ptr8(arena)
    word = ptr32(arena)
    frames = ptr32(arena + A_TEMPLATE)
    at = byte[A_INDEX]
    if cost == 255:  # `embed` passes this value, and `frame_distances` passes a cost
        at = byte[A_SPEECH] - 1
        if byte[A_ACTIVE_MODE] == MODE_REMAKE_PASSWORD:
            frames[1] = word[(A_FRAME >> 2) + 1]
            at = 0
        if at < TEMPLATE_FRAMES:
            frames[at] = word[A_FRAME >> 2]
            return S_CHECK_TIMEOUT
        at = 0
    if not at or cost <= byte[A_HIGHEST]:
        byte[A_HIGHEST] = cost
        byte[A_LINK] = at
    if at < TEMPLATE_FRAMES - 1:
        byte[A_INDEX] = at + 1
        word[A_PROBE >> 2] = frames[at]
        word[A_THEN >> 2] = ((A_TEMPLATE + 4 + 4 * at) << 16) + (1 << 8) + S_APPEND_FRAME
        return S_FRAME_DISTANCES
    at = byte[A_LINK]
    for i in range(A_TEMPLATE + 4 * at - 4, A_TEMPLATE + 4 * at):
        byte[i] = (byte[i] & byte[i + 4]) + ((byte[i] ^ byte[i + 4]) >> 1 & 0x77)
    for i in range(at, TEMPLATE_FRAMES - 1):
        frames[i] = frames[i + 1]
    frames[TEMPLATE_FRAMES - 1] = word[A_FRAME >> 2]
    return S_CHECK_TIMEOUT
