"""Trains the base checkpoint's units for the endings -teen and -ty.

Synthetic voices say each of those numbers before several nouns. The loss is logistic in the gap
between the Viterbi scores of the two sentences that differ only in the ending. The rest of the
network stays as it is, so the units still serve after it has been adapted to a grammar.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recipes.voices import TRAINING_VOICES, say
from stapes.acoustic.checkpoint import BASE, Checkpoint, load_checkpoint, save_checkpoint
from stapes.acoustic.endings import PAIRS, ending_units
from stapes.acoustic.tdnn import Floats
from stapes.acoustic.units import in_context
from stapes.frontend import features
from stapes.sound.files import RATE
from stapes.training.data.segments import talk_segments
from stapes.vocabulary.lexicon import pronunciations
from stapes.vocabulary.numbers import cardinal

_BEFORE = ("for", "to", "wait", "about", "and")
_AFTER = ("minutes", "minutes", "miles", "nights", "seconds", "degrees", "")
_VARIANTS, _EPOCHS = 4, 4
_RATE, _DECAY = 0.005, 0.01
_ODDS_PER_NAT, _MARGIN = 0.5, 1
_PADDING_FRAMES = 16


class _Sentence(NamedTuple):
    weights: Floats  # [features and a bias, states], with nothing added for the ending
    endings: NDArray[np.int64]  # each state's ending unit, or -1


class _Example(NamedTuple):
    rows: Floats  # [steps, features and a 1]
    right: list[_Sentence]  # one for each pronunciation of the number
    wrong: list[_Sentence]


def with_endings(base: Checkpoint, voices: Sequence[str] = TRAINING_VOICES) -> Checkpoint:
    """Return the checkpoint with its ending units trained afresh."""
    random, units = np.random.default_rng(0), np.zeros_like(base.endings)
    examples = list(_examples(replace(base, endings=units), voices, random))
    for epoch in range(_EPOCHS):
        rate = _RATE * (1 - epoch / _EPOCHS)
        for rows, *rivals in (examples[at] for at in random.permutation(len(examples))):
            (right, ours), (wrong, theirs) = (
                max((_viterbi(own, rows, units) for own in ways), key=lambda found: found[0])
                for ways in rivals
            )
            step = rate / (1 + np.exp(min(_ODDS_PER_NAT * (right - wrong) - _MARGIN, 30)))
            np.add.at(units, ours[ours >= 0], step * rows[ours >= 0])
            np.add.at(units, theirs[theirs >= 0], -step * rows[theirs >= 0])
            units *= 1 - _DECAY * rate
    return replace(base, endings=units)


def _examples(
    base: Checkpoint, voices: Sequence[str], random: np.random.Generator
) -> Iterator[_Example]:
    for pair, after, voice in product(PAIRS, _AFTER, voices):
        for numbers in pair, pair[::-1]:
            before = str(random.choice(_BEFORE))
            sound = say(f"{before} {cardinal(numbers[0])} {after}".strip(), voice, random)
            rivals = [[*_sentences(base, before, cardinal(n), after)] for n in numbers]
            for segment in talk_segments(np.pad(sound, RATE // 10), _VARIANTS, random):
                energies = np.pad(segment.energies, ((_PADDING_FRAMES,) * 2, (0, 0)))
                run = base.network.run(features.inputs(energies[None]).transpose(1, 0, 2))
                rows = np.pad(run.features[:, 0], ((0, 0), (0, 1)), constant_values=1)
                yield _Example(rows, *rivals)


def _sentences(base: Checkpoint, before: str, number: str, after: str) -> Iterator[_Sentence]:
    first = in_context(pronunciations(before)[0])
    last = in_context(pronunciations(after)[0]) if after else ()
    for way in pronunciations(number):
        start, ending = first + base.with_own_units(way, in_context(way)), ending_units(way)
        endings = np.pad(ending, (len(start) - len(ending), len(last)), constant_values=-1)
        yield _Sentence(np.vstack(base.units(start + last)), endings)


def _viterbi(sentence: _Sentence, rows: Floats, units: Floats) -> tuple[float, NDArray[np.int64]]:
    """The best path's score, and its ending unit at each step. Any state may be skipped."""
    scores = rows @ (sentence.weights + units[sentence.endings].T * (sentence.endings >= 0))
    totals = np.full((len(scores) + 1, scores.shape[1] + 2), -np.inf)
    totals[:, 1] = 0  # a path may start at any step
    for step, own in enumerate(scores):
        before = totals[step]
        totals[step + 1, 2:] = own + np.maximum(np.maximum(before[2:], before[1:-1]), before[:-2])
    step, state = int(totals[:, -1].argmax()), totals.shape[1] - 1
    score, path = float(totals[step, state]), np.full(len(scores), -1)
    while state > 1:
        step -= 1
        path[step] = sentence.endings[state - 2]
        state += int(totals[step, state - 2 : state + 1].argmax()) - 2
    return score, path


if __name__ == "__main__":
    save_checkpoint(with_endings(load_checkpoint()), BASE)
