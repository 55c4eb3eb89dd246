"""Makes a typed word from its phonemes alone: its chains of HMM states, and its thresholds."""

import math
from collections.abc import Iterator, Sequence

from stapes.acoustic.endings import with_ending
from stapes.acoustic.thresholds import Thresholds
from stapes.acoustic.units import FILLER, in_context
from stapes.grammar import Grammar
from stapes.rom.graph import MAX_CHAIN_STATES, Chain, WordPath
from stapes.rom.model import Word
from stapes.toolchain.source import layout
from stapes.vocabulary.phonemes import Pronunciation
from stapes.vocabulary.pronounce import Pronounced, Reading

# The silence that ends an utterance, in steps. A phrase may have gaps between its words.
PAUSE_STEPS, PHRASE_PAUSE_STEPS = 5, 8

_SHORT_PHONEMES = 4
_LOOP_DIP = 0.4
_SLOWEST_STEPS = 12, 3.5  # the longest that a word may last: a constant, and more for each phoneme


def quick_chain(way: Pronunciation) -> Chain:
    """Return the chain with skippable states, since quick speech can pass one within a step.

    A wildcard has a pronunciation with no phonemes, which gives the filler's one state.
    """
    return tuple(unit | layout.STATE_SKIPPABLE for unit in in_context(way)) or (FILLER,)


def grammar_chain(way: Pronunciation) -> Chain:
    return with_ending(way, quick_chain(way))


def _is_quick(reading: Reading) -> bool:
    """Whether states may be skipped. Only a short word by itself surely gives each one a step."""
    return any(len(ways[0]) > _SHORT_PHONEMES for ways in reading) or len(reading) > 1


def word_paths(pronounced: Pronounced) -> list[WordPath]:
    """Return a path for the decoder's graph for each reading of a word or phrase."""
    return [
        tuple(
            part
            for ways in reading
            for part in parts([*map(quick_chain if _is_quick(reading) else in_context, ways)])
        )
        for reading in pronounced.readings
    ]


def without(ways: Sequence[WordPath], way: Pronunciation) -> list[WordPath]:
    """Remove one pronunciation of a single word. A phrase stays whole, with its pauses."""
    gone = in_context(way), quick_chain(way)
    rest = (tuple(tuple(c for c in part if c not in gone) for part in own) for own in ways)
    return [path for path in rest if all(path)]


def parts(chains: list[Chain]) -> Iterator[tuple[Chain, ...]]:
    """Cut the chains of one word's pronunciations into pieces that each fit on an arc."""
    count = math.ceil(max(map(len, chains)) / MAX_CHAIN_STATES)
    for n in range(count):
        pieces = (own[n * len(own) // count : (n + 1) * len(own) // count] for own in chains)
        yield tuple(dict.fromkeys(piece for piece in pieces if piece))


def phonemes(pronounced: Pronounced) -> int:
    """Count the phonemes in the first pronunciation of a word or phrase."""
    return sum(len(ways[0]) for ways in pronounced.readings[0])


def seconds(pronounced: Pronounced) -> float:
    """Estimate how long a word or phrase takes to say by itself."""
    return 0.2 + 0.07 * phonemes(pronounced)


def rule(name: str, pronounced: Pronounced, alarms_per_hour: float, fitted: Thresholds) -> Word:
    """Return the thresholds and the longest duration of a typed word."""
    sounds, is_phrase = phonemes(pronounced), len(pronounced.readings[0]) > 1
    spotting = spot_threshold(fitted.spotting(sounds, is_phrase, alarms_per_hour))
    threshold = fitted.between_pauses(sounds, is_phrase)
    return Word(name, threshold, spotting, longest_steps(sounds), fitted.word_part)


def tuned_rule(name: str, longest: int, alarms_per_hour: float, fitted: Thresholds) -> Word:
    """Return the thresholds of a fine-tuned word, which serve unless calibration replaces them."""
    spotting = spot_threshold(fitted.tuned_spotting(alarms_per_hour))
    return Word(name, fitted.tuned_word, spotting, min(longest, 255), fitted.word_part)


def spot_threshold(margin: float) -> int:
    """Clamp a margin to what a path can reach before the decoder lowers all the scores."""
    return min(max(round(margin), 0), 110)


def longest_steps(sounds: float) -> int:
    """Return the most steps that a word with this many phonemes may last."""
    return min(round(_SLOWEST_STEPS[0] + _SLOWEST_STEPS[1] * sounds), 255)


def sentence_rule(name: str, grammar: Grammar | None, fitted: Thresholds) -> Word:
    """Return the thresholds of a grammar, which counts as one word.

    A wildcard may stand for words that fit some other path far better, so no part of a sentence
    with one can be too bad. Its words may be found anywhere in talk, so it needs a high margin.
    """
    if grammar and grammar.has_wildcard:
        return Word(name, fitted.template, fitted.template, 255)
    threshold = fitted.of_grammar(grammar.fewest_phonemes if grammar else 0)
    # A path falls by the insertion penalty at each word, and that is higher on a loop.
    dip = round(_LOOP_DIP * fitted.word_cost) if grammar and not grammar.longest else 0
    return Word(name, threshold, threshold, 255, fitted.sentence_part + dip)
