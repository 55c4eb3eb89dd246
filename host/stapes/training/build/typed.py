"""A word from its sounds alone: its chains of the base network's units, and its thresholds.

The constants were set on `train/`, with a base that had not heard the speakers.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from stapes.acoustic.units import NEIGHBOUR_SHIFT, STATE_UNITS, hmm_states
from stapes.rom.graph import MAX_CHAIN_STATES, Chain, WordPath
from stapes.rom.model import MARGINS, Word
from stapes.toolchain.source import layout
from stapes.vocabulary.phonemes import PHONEMES, Pronunciation
from stapes.vocabulary.pronounce import Pronounced, Reading

_NAT = layout.SCORES_PER_NAT

STRAY_COST, SENTENCE_STRAY_COST = 6, 4
WORD_COST = 3  # of each word of a sentence, which keeps small ones from being made up
PAUSE_STEPS, PHRASE_PAUSE_STEPS = 5, 8
# The rise in margin that makes a keyword's false alarms e times rarer. Tuning makes it steeper.
TAIL_SCALE, TUNED_TAIL_SCALE = 3 * _NAT, 1.1 * _NAT

_SHORT_PHONEMES = 4
_THRESHOLD, _TUNED_THRESHOLD = 3, 0
# With its pauses and skips, a phrase of few phonemes is easily found in a short remark.
_PHRASE_THRESHOLDS = (6, 8), (30, _THRESHOLD)
_SENTENCE_THRESHOLD = -3 * _NAT
# The margin that talk gives a word about once an hour: less for each phoneme, more for a phrase.
_HOURLY, _HOURLY_PHONEME, _HOURLY_PHRASE = 28.3 * _NAT, -2.3 * _NAT, 3 * _NAT
_TUNED_HOURLY = 5 * _NAT
_SLOWEST_STEPS = 12, 3.5  # and for each phoneme

# The chance that an answer is right, for each of the ROM's margins, until some are measured.
CONFIDENCE = np.round(255 / (1 + np.exp((2 - MARGINS) / 17))).astype(np.int64)


def chain(way: Pronunciation) -> Chain:
    """Each half with the phoneme that it touches, if that is in the same word."""
    numbers = [0, *(1 + PHONEMES.index(sound) for sound in way), 0]
    return tuple(
        STATE_UNITS.start + state | numbers[at // 2 + 2 * (at % 2)] << NEIGHBOUR_SHIFT
        for at, state in enumerate(hmm_states(way))
    )


def quick_chain(way: Pronunciation) -> Chain:
    """In quick speech, either half of a phoneme can go by within its neighbour's step."""
    return tuple(unit | layout.STATE_SKIPPABLE for unit in chain(way))


def _is_quick(reading: Reading) -> bool:
    """Only a short word by itself is sure to give each of its halves a step."""
    return any(len(ways[0]) > _SHORT_PHONEMES for ways in reading) or len(reading) > 1


def word_paths(pronounced: Pronounced) -> list[WordPath]:
    return [
        tuple(
            part
            for ways in reading
            for part in parts([*map(quick_chain if _is_quick(reading) else chain, ways)])
        )
        for reading in pronounced.readings
    ]


def without(ways: Sequence[WordPath], way: Pronunciation) -> list[WordPath]:
    """All but one pronunciation of a single word. A phrase stays whole, with its pauses."""
    gone = chain(way), quick_chain(way)
    rest = (tuple(tuple(c for c in part if c not in gone) for part in own) for own in ways)
    return [path for path in rest if all(path)]


def parts(chains: list[Chain]) -> Iterator[tuple[Chain, ...]]:
    """The ways to say one word, cut into pieces if they are too long for an arc."""
    count = math.ceil(max(map(len, chains)) / MAX_CHAIN_STATES)
    for n in range(count):
        pieces = (own[n * len(own) // count : (n + 1) * len(own) // count] for own in chains)
        yield tuple(dict.fromkeys(piece for piece in pieces if piece))


def phonemes(pronounced: Pronounced) -> int:
    return sum(len(ways[0]) for ways in pronounced.readings[0])


def seconds(pronounced: Pronounced) -> float:
    """About how long it takes to say by itself."""
    return 0.2 + 0.07 * phonemes(pronounced)


def rule(name: str, pronounced: Pronounced, alarms_per_hour: float) -> Word:
    sounds, is_phrase = phonemes(pronounced), len(pronounced.readings[0]) > 1
    wary = _HOURLY + _HOURLY_PHONEME * sounds + _HOURLY_PHRASE * is_phrase
    wary -= TAIL_SCALE * math.log(alarms_per_hour)
    threshold = round(np.interp(sounds, *_PHRASE_THRESHOLDS)) if is_phrase else _THRESHOLD
    return Word(name, threshold, spot_threshold(wary), longest_steps(sounds))


def tuned_rule(name: str, longest: int, alarms_per_hour: float) -> Word:
    """For a word with recordings, but too few to measure on."""
    wary = _TUNED_HOURLY - TUNED_TAIL_SCALE * math.log(alarms_per_hour)
    return Word(name, _TUNED_THRESHOLD, spot_threshold(wary), min(longest, 255))


def spot_threshold(margin: float) -> int:
    """Within what a path can reach before the decoder brings all scores down."""
    return min(max(round(margin), 0), 110)


def longest_steps(sounds: float) -> int:
    return min(round(_SLOWEST_STEPS[0] + _SLOWEST_STEPS[1] * sounds), 255)


def sentence_rule(name: str) -> Word:
    return Word(name, _SENTENCE_THRESHOLD, _SENTENCE_THRESHOLD, 255)
