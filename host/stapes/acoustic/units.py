"""The pretrained network's output units, and the HMM states that most of them score.

Each English phoneme is a left-to-right HMM of two states, and silence is one more state.
"""

from stapes.toolchain.source import layout
from stapes.vocabulary.phonemes import PHONEMES, Pronunciation

SILENCE = 0
STATES = 1 + 2 * len(PHONEMES)
UNKNOWN = -1  # the label of a frame that is speech, but whose phoneme nobody knows

# Unit 0 detects voice activity. After it come the embeddings that make the templates of taught
# words and of passwords, and then a unit for each HMM state.
EMBEDDING = slice(1, 1 + layout.EMBEDDING_UNITS)
PASSWORD_EMBEDDING = slice(EMBEDDING.stop, EMBEDDING.stop + layout.EMBEDDING_UNITS)
STATE_UNITS = slice(PASSWORD_EMBEDDING.stop, PASSWORD_EMBEDDING.stop + STATES)
# This stands for a unit that always scores 0, as the filler does. A wildcard has that one state.
FILLER: int = layout.STATE_UNIT
# A change of 1 in an output moves the engine's 4-bit embedding value by this many steps.
EMBEDDING_GAIN = 4
EMBEDDING_ZERO = layout.MAX_EMBEDDING / 2 / EMBEDDING_GAIN

# The network's outputs describe frames this far in the past, which gives it some right context.
SPEECH_LAG_FRAMES, STATE_LAG_FRAMES = 2, 3

# While a ROM is being built, a state's number also holds its phonetic context, from this bit up:
# 1 more than the number of the neighbouring phoneme, or 0 if the word has none on that side.
# Numbers from NEIGHBOURS on stand for the units of the endings -teen and -ty.
NEIGHBOUR_SHIFT = 16
NEIGHBOURS = 1 + len(PHONEMES)


def hmm_states(way: Pronunciation) -> list[int]:
    """The HMM states of a pronunciation, in order."""
    return [1 + 2 * PHONEMES.index(sound) + state for sound in way for state in (0, 1)]


def in_context(way: Pronunciation) -> tuple[int, ...]:
    """Return the numbers of a pronunciation's output units, each with its phonetic context.

    A phoneme's first state has the phoneme before it, and its second state the phoneme after it, if
    that is in the same word.
    """
    numbers = [0, *(1 + PHONEMES.index(sound) for sound in way), 0]
    return tuple(
        STATE_UNITS.start + state | numbers[at // 2 + 2 * (at % 2)] << NEIGHBOUR_SHIFT
        for at, state in enumerate(hmm_states(way))
    )
