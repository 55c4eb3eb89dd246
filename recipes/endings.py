"""Trains the shipped checkpoints' units for the endings -teen and -ty.

The bank of numbers has each of those numbers between other words. The loss is logistic in the gap
between the Viterbi scores of the two phrases that differ only in the ending. The rest of the
network stays as it is. A draft uses these units, and adapting to a grammar trains them further.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.checkpoint import (
    BASE,
    LARGE,
    NARROW,
    Checkpoint,
    load_checkpoint,
    save_checkpoint,
)
from stapes.acoustic.endings import PAIRS, ending_units
from stapes.acoustic.tdnn import Floats
from stapes.frontend import features
from stapes.sound.files import RATE
from stapes.sound.synthetic import number_bank
from stapes.toolchain.source import layout
from stapes.training.build.typed import grammar_chain
from stapes.training.data.segments import talk_segments
from stapes.vocabulary.lexicon import pronunciations
from stapes.vocabulary.numbers import cardinal

_VARIANTS, _EPOCHS = 3, 4
_RATE, _DECAY = 0.005, 0.01
_ODDS_PER_NAT, _MARGIN = 0.5, 1
_PADDING_FRAMES = 16


class _Sentence(NamedTuple):
    weights: Floats  # [features and a bias, states], with nothing added for the ending
    endings: NDArray[np.int64]  # each state's ending unit, or -1
    skips: Floats  # what skipping each state adds to a path's score


class _Example(NamedTuple):
    rows: Floats  # [steps, features and a 1]
    right: list[_Sentence]  # one for each pronunciation of the number
    wrong: list[_Sentence]


def with_endings(base: Checkpoint) -> Checkpoint:
    """Return the checkpoint with its ending units trained afresh."""
    random, units = np.random.default_rng(0), np.zeros_like(base.endings)
    examples = list(_examples(replace(base, endings=units), random))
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


def _examples(base: Checkpoint, random: np.random.Generator) -> Iterator[_Example]:
    others = {cardinal(a): cardinal(b) for pair in PAIRS for a, b in (pair, pair[::-1])}
    for text, sound in number_bank():
        words = text.split()
        at = next(at for at, word in enumerate(words) if word in others)
        numbers = words[at], others[words[at]]
        rivals = [[*_sentences(base, words[:at], own, words[at + 1 :])] for own in numbers]
        for segment in talk_segments(np.pad(sound, RATE // 10), _VARIANTS, random):
            energies = np.pad(segment.energies, ((_PADDING_FRAMES,) * 2, (0, 0)))
            run = base.network.run(features.inputs(energies[None]).transpose(1, 0, 2))
            rows = np.pad(run.features[:, 0], ((0, 0), (0, 1)), constant_values=1)
            yield _Example(rows, *rivals)


def _sentences(
    base: Checkpoint, before: list[str], number: str, after: list[str]
) -> Iterator[_Sentence]:
    first, last = (
        [state for word in words for state in grammar_chain(pronunciations(word)[0])]
        for words in (before, after)
    )
    for way in pronunciations(number):
        states, ending = np.array([*first, *grammar_chain(way), *last]), ending_units(way)
        widths = len(states) - len(ending) - len(last), len(last)
        yield _Sentence(
            np.vstack(base.units(states & ~layout.STATE_SKIPPABLE)),
            np.pad(ending, widths, constant_values=-1),
            np.where(states & layout.STATE_SKIPPABLE, 0, -np.inf),
        )


def _viterbi(sentence: _Sentence, rows: Floats, units: Floats) -> tuple[float, NDArray[np.int64]]:
    """The best path's score, and its ending unit at each step."""
    scores = rows @ (sentence.weights + units[sentence.endings].T * (sentence.endings >= 0))
    totals = np.full((len(scores) + 1, scores.shape[1] + 2), -np.inf)
    totals[:, 1] = 0  # a path may start at any step
    skips = np.pad(sentence.skips[:-1], (1, 0))  # for a skip into each state
    for step, own in enumerate(scores):
        before = totals[step]
        stayed_or_moved = np.maximum(before[2:], before[1:-1])
        totals[step + 1, 2:] = own + np.maximum(stayed_or_moved, before[:-2] + skips)
    step, state = int(totals[:, -1].argmax()), totals.shape[1] - 1
    score, path = float(totals[step, state]), np.full(len(scores), -1)
    while state > 1:
        step -= 1
        path[step] = sentence.endings[state - 2]
        sources = totals[step, state - 2 : state + 1] + (skips[state - 2], 0, 0)
        state += int(sources.argmax()) - 2
    return score, path


if __name__ == "__main__":
    for path in BASE, LARGE, NARROW:
        save_checkpoint(with_endings(load_checkpoint(path)), path)
