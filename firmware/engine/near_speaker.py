"""Tells the near speaker from fainter sound, such as a television, by their levels.

The network cannot do that alone, because the level follower lifts whatever is loudest to full
scale. So the engine keeps the level of the utterance's peaks. Speech far under that is background.
Speech far over it is from someone nearer, whose utterance replaces the one in progress.

Levels are log energies, in units of 0.5 dB.
"""

import micropython
from micropython import const

from .abi import *
from .layout import *

# Pre-emphasis can make an S louder than any vowel, so an utterance's level is measured in the bands
# below this one. The bands above only show that a step is not faint, and count for this much less.
_VOWEL_BANDS = const(9)
_HISS = const(12)
_FAINT = const(56)  # speech this far under the utterance's level is background
# Once talk has been heard behind the speaker, every step counts as this much fainter.
_OVER_TALK_DROP = const(30)
_TALK_STEPS = const(8)  # fainter speech that lasted longer than this was such talk
# An utterance that is stored for DTW cannot get its first sounds back, and a take keeps even weak
# ones. So it starts afresh only after this much fainter speech.
_TAUGHT_TALK_STEPS = const(28)
_ONSET_STEPS = const(3)  # the steps that a word's first sounds take to reach its level
# A rise of _RISE starts a new utterance, less 1 for each step of speech before it, because after
# more speech the speaker's own peaks are better known. It must always be over _LEAST_RISE.
_RISE = const(30)
_LEAST_RISE = const(12)
# Speech that a path is following well is probably the speaker's own, and takes a larger rise.
_FOLLOWED = const(PATH_START + 34)
_FOLLOWED_DEFICIT = const(32)
_FOLLOWED_RISE = const(14)


@micropython.viper
def weigh_level(arena: int, rom: int, activity: int) -> int:
    """Compare the level of a step of speech with the utterance's.

    `activity` is the score of the voice activity unit. It is passed on, unless the step is faint.
    """
    byte = ptr8(arena)
    level = drop = 0
    for at in range(2 * BANDS):
        energy = byte[A_HISTORY + at]
        if at & (BANDS - 1) >= _VOWEL_BANDS:
            energy -= _HISS
        elif energy > level:
            level = energy
        if energy > drop:
            drop = energy
    peak = byte[A_LEVEL] if byte[A_SPEECH] else 0
    rise = level + byte[A_REFERENCE + 1] - MAX_INPUT - peak
    if rise < 0:
        drop = level - drop - rise
        if byte[A_FRAMES] & OVER_TALK:
            drop += _OVER_TALK_DROP
        elif not ptr8(rom)[H_WORDS]:  # a template keeps its take's weak sounds, so this must too
            drop = 0
        byte[A_DROP] = drop if drop > 0 else 0
        return S_VOICE_ACTIVITY + (0 if drop > _FAINT else activity << STAGE_BITS)
    byte[A_LEVEL] = peak + rise
    if byte[A_SPEECH] > _ONSET_STEPS:
        level = _RISE - byte[A_SPEECH]
        if level < _LEAST_RISE:
            level = _LEAST_RISE
        if byte[A_LEADER] > _FOLLOWED and byte[A_TOP_SCORE] - byte[A_LEADER] < _FOLLOWED_DEFICIT:
            level += _FOLLOWED_RISE
        if rise > level:
            return S_START_AFRESH
        # The level lags, so that a rise which takes a few steps is still seen whole.
        byte[A_LEVEL] = peak + (rise + 3 >> 2)
    return S_VOICE_ACTIVITY + (activity << STAGE_BITS)


@micropython.viper
def start_afresh(arena: int, rom: int, value: int) -> int:
    """Forget the fainter speech that came before, except for the steps that may be an onset.

    A path that is still in its first word gets back what it paid for that speech, up to the score
    that it could have had between utterances. Paths that have finished a word are dropped.
    """
    byte = ptr8(arena)
    if not ptr8(rom)[H_WORDS]:
        if byte[A_SPEECH] > _TAUGHT_TALK_STEPS:
            byte[A_FRAMES] = STARTED + OVER_TALK
            byte[A_SPEECH] = 0
        return S_VOICE_ACTIVITY + (1 << STAGE_BITS)
    was_talk = byte[A_SPEECH] > _TALK_STEPS
    if was_talk:
        byte[A_FRAMES] = STARTED + OVER_TALK
    value = ptr16(rom + ptr32(rom)[R_SETS] + SET_BYTES * byte[A_SET])[SET_STRAY]
    value *= byte[A_SPEECH] - _ONSET_STEPS
    if value > LATEST_COST:
        value = LATEST_COST
    for at in range(A_PATHS, A_PATHS + 4 * byte[A_BEAM], 4):
        score = byte[at + TOKEN_SCORE]
        if byte[at + TOKEN_LINK] & LINK_MASK:
            ptr32(arena + at)[0] = 0
        elif score and (was_talk or score < IDLE_CEILING):
            score += value
            byte[at + TOKEN_SCORE] = score if score < IDLE_CEILING else IDLE_CEILING
        byte[at + TOKEN_LINK] = 0
    byte[A_SPEECH] = _ONSET_STEPS
    byte[A_BEST_SCORE] = 0
    byte[A_RIVAL_SCORE] = 0
    byte[A_TOP_SCORE] = 0
    return S_VOICE_ACTIVITY + (1 << STAGE_BITS)
