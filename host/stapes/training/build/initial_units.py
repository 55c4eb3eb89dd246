"""Chooses the initial output units of a recorded word, before fine-tuning.

They are copied from the HMM states of the word's spelling if that fits the recordings, or else from
the states that fit the recordings best.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from stapes.acoustic.checkpoint import Checkpoint
from stapes.acoustic.tdnn import Floats
from stapes.acoustic.units import SILENCE, STATE_UNITS, in_context
from stapes.frontend.features import LogEnergies, inputs
from stapes.rom.graph import MAX_CHAIN_STATES
from stapes.toolchain.source import layout
from stapes.training.data.pool import Indices
from stapes.training.finetune.word_loss import best_path
from stapes.vocabulary.lexicon import entries, pronunciations
from stapes.vocabulary.phonemes import Pronunciation
from stapes.vocabulary.pronounce import Pronounced

_STEPS_PER_STATE, _FEWEST_STATES = 1.9, 4
_FEWEST_STEPS_PER_STATE = 1.4  # in a typical utterance, so that a quick one still fits
_ROUNDS = 4
# A name fits its recordings if hardly any other run of English sounds fits them better.
_RIVALS, _MOST_OUTRANKED = 400, 0.05
_MOSTLY, _MOST_OUTRANKED_IN_ENGLISH = 0.7, 0.3
_UTTERANCES_TO_FIT = 9
_WORST_SCORE = -6
_SOUNDS = slice(STATE_UNITS.start + SILENCE + 1, STATE_UNITS.stop)


@dataclass(frozen=True)
class Start:
    """The initial weights and biases of a word's output units, one unit for each HMM state."""

    units: Floats  # [features, states]
    bias: Floats
    spelt: Pronunciation | None  # the pronunciation of its name that the recordings fit, if any


def starts(
    base: Checkpoint,
    sounds: Mapping[str, Sequence[LogEnergies]],
    pronounced: Mapping[str, Pronounced],
    share_of_states: float = 1,
) -> dict[str, Start]:
    """Choose each word's initial units from the features of some of its utterances.

    A `share_of_states` below 1 makes the chains of states shorter.
    """
    utterances = {
        word: [spoken_scores(base, energies) for energies in own] for word, own in sounds.items()
    }
    fits = {
        word: outranked(own, sorted(pronounced[word].sounds)) if word in pronounced else (1, ())
        for word, own in utterances.items()
    }
    # Where most names fit, one that fits loosely is more likely to be poorly recorded than to be in
    # another language.
    english = np.mean([share <= _MOST_OUTRANKED for share, _ in fits.values()]) >= _MOSTLY
    found = {}
    for word, (share, way) in fits.items():
        spelt = share <= (_MOST_OUTRANKED_IN_ENGLISH if english else _MOST_OUTRANKED)
        units = np.array(in_context(way)) if spelt else _sounded_out(utterances[word])
        steps = np.median([len(scores) for scores in utterances[word]])
        count = min(share_of_states * len(units), steps / _FEWEST_STEPS_PER_STATE)
        count = max(round(count), min(len(units), _FEWEST_STATES - 1))
        units = units[np.linspace(0, len(units) - 1, count).round().astype(int)]
        found[word] = Start(*base.units(units.tolist()), way if spelt else None)
    return found


def _sounded_out(utterances: Sequence[Floats]) -> Indices:
    """Find the chain of HMM states that fits the utterances best.

    It alternates between choosing the states and aligning the utterances with them.
    """
    steps = np.median([len(scores) for scores in utterances])
    count = int(np.clip(round(steps / _STEPS_PER_STATE), _FEWEST_STATES, MAX_CHAIN_STATES))
    utterances = [_doubled(scores) for scores in utterances]
    paths = [np.arange(len(scores)) * count // len(scores) for scores in utterances]
    units = np.zeros(count, np.int64)
    for _ in range(_ROUNDS):
        members = np.concatenate(paths) == np.arange(count)[:, None]
        units = _SOUNDS.start + (members @ np.concatenate(utterances)[:, _SOUNDS]).argmax(1)
        for scores, path in zip(utterances, paths, strict=True):
            # The steps have been doubled, so each state is repeated to last a whole step.
            best_path(scores, np.repeat(units, 2), path, 4)
            path //= 2
    return units


def _doubled(scores: Floats) -> Floats:
    """Floor the scores and repeat each step, so that no utterance is too short for a chain."""
    return np.repeat(np.maximum(scores, _WORST_SCORE), 2, 0)


def units_of(way: Pronunciation) -> np.ndarray:
    """Return the context-independent output units of a pronunciation's HMM states."""
    return np.array(in_context(way)) & layout.STATE_UNIT


def outranked(
    utterances: Sequence[Floats], ways: Sequence[Pronunciation]
) -> tuple[float, Pronunciation]:
    """Find the pronunciation that fits the utterances best, and test how well it fits.

    Returns the share of other English phoneme sequences of its length that fit at least as well,
    and the pronunciation.
    """
    doubled = [_doubled(scores) for scores in utterances[:_UTTERANCES_TO_FIT]]

    def fit(way: Pronunciation) -> float:
        units, states = units_of(way), np.empty(max(map(len, doubled)), np.int64)
        return float(np.median([best_path(own, units, states[: len(own)], 4) for own in doubled]))

    best = max(ways, key=fit)
    sounds, limit = _english(), fit(best)
    rivals = (sounds[at : at + len(best)] for at in range(0, 7 * _RIVALS, 7))
    return float(np.mean([fit(rival) >= limit for rival in rivals])), best


@cache
def _english() -> Pronunciation:
    """Return the phonemes of words from all over the dictionary, run together."""
    words = list(entries())
    return sum((pronunciations(word)[0] for word in words[:: len(words) // (2 * _RIVALS)]), ())


def spoken_scores(base: Checkpoint, energies: LogEnergies) -> Floats:
    """Return the decoder's scores from the first step with voice activity to the last."""
    network = base.network
    padded = np.pad(energies, ((layout.STEP_FRAMES * (network.shape.memory_steps + 2), 8), (0, 0)))
    scores = network.run(inputs(padded[None]).transpose(1, 0, 2)).scores[:, 0]
    scores[:, STATE_UNITS] += base.offsets
    spoken = np.flatnonzero(scores[:, 0] > min(scores[:, 0].max() - 1, 0))
    return scores[spoken[0] : spoken[-1] + 2]
