"""Draws batches of augmented examples for fine-tuning on recorded or generated words.

Sounds that were mistaken for words are drawn more often, which is hard negative mining.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from stapes.frontend import features
from stapes.toolchain.source import layout
from stapes.training.data import augment
from stapes.training.data.generated import wavered
from stapes.training.data.pool import Generated, Indices, Recorded, TrainingData

NO_WORD = -1

_EASY, _HARD = 0.04, 0.5  # bounds on a recording's weight in the draw


@dataclass(frozen=True)
class WordBatch:
    """A batch of network inputs, each with its word's number or NO_WORD, and its voice activity."""

    inputs: NDArray[np.uint8]  # [steps and the network's memory, examples, inputs]
    labels: Indices
    speech: NDArray[np.bool_]  # [steps, examples]
    windows: Indices  # [examples, 2]: the steps in which each example's word must be heard
    sources: Indices  # [examples, 2]: the share and the recording that each was drawn from
    recorded: NDArray[np.bool_]  # for each example, whether it began as sound


@dataclass
class _Share:
    """One part of the data mix: a kind of example, its proportion and its recordings."""

    kind: int
    part: float
    pieces: Indices
    labels: Indices | None = None

    def __post_init__(self) -> None:
        if self.labels is None:
            self.weights = np.full(len(self.pieces), _HARD / 2)
        else:  # a word with few recordings is drawn as often as any other
            self.weights = 1 / np.bincount(self.labels)[self.labels]
        self.cumulative = self.weights.cumsum()

    def draw(self, count: int, random: np.random.Generator) -> tuple[Indices, Indices]:
        rows = np.searchsorted(self.cumulative, random.random(count) * self.cumulative[-1])
        return rows, self.pieces[rows, random.integers(0, self.pieces.shape[1], count)]


def _recorded_mix(speech: Recorded) -> list[_Share]:
    # A handful of recordings cannot stand for everything else that people say.
    others = min(len(speech.others) / 500, 1)
    talk = min(speech.real_talk / 2000, 1)
    return [
        _Share(augment.ALONE, 0.38, speech.words, speech.labels),
        _Share(augment.AMID_TALK, 0.18, speech.words, speech.labels),
        _Share(augment.REVERSED, 0.05 - 0.04 * talk, speech.words),
        _Share(augment.JUMBLE, 0.14 * (1 - talk), speech.words),
        _Share(augment.SPLICED, 0.25 - 0.2 * talk, speech.words),
        # Other words go amid talk too, or a change of voice would be a sign of a keyword.
        _Share(augment.ALONE, 0.07 * others, speech.others),
        _Share(augment.AMID_TALK, 0.01 * others, speech.others),
        _Share(augment.ALONE, 0.14 - 0.07 * others, speech.bank),
        _Share(augment.AMID_TALK, 0.02, speech.bank),
        _Share(augment.TALK, 0.05 + 0.13 * talk, speech.talk),
        _Share(augment.CUT, 0.01 + 0.03 * talk, speech.talk),
    ]


def _generated_mix(speech: Generated) -> list[_Share]:
    """Generated speech is both the words and all else, so being generated is no sign of a word."""
    return [
        _Share(augment.ALONE, 0.24, speech.words, speech.labels),
        _Share(augment.AMID_TALK, 0.14, speech.words, speech.labels),
        _Share(augment.ALONE, 0.08, speech.near_misses),
        _Share(augment.AMID_TALK, 0.06, speech.near_misses),
        _Share(augment.ALONE, 0.08, speech.remarks),
        _Share(augment.AMID_TALK, 0.03, speech.remarks),
        _Share(augment.TALK, 0.3, speech.talk),
        _Share(augment.CUT, 0.03, speech.talk),
    ]


def _scaled(shares: list[_Share], factor: float) -> list[_Share]:
    return [replace(share, part=share.part * factor) for share in shares]


class WordBatches:
    """Samples batches from a fixed mix of the words, other words, running speech and noise."""

    def __init__(
        self, data: TrainingData, steps: int, memory_steps: int, recorded_part: float = 1
    ) -> None:
        """`recorded_part` of the examples are recorded speech, and the rest are generated."""
        self._data = data
        self._steps = steps
        self._memory_steps = memory_steps
        self._talk = np.concatenate([kind.talk.ravel() for kind in data.speech])
        shares = []
        if data.recorded:
            shares += _scaled(_recorded_mix(data.recorded), recorded_part)
        self._recorded_shares = sum(bool(share.part) for share in shares)
        if data.generated:
            shares += _scaled(_generated_mix(data.generated), 1 - recorded_part)
        self._shares = [share for share in shares if share.part]
        self._shares.append(_Share(augment.NOISE, 0.04, data.noise))
        self._shares.append(_Share(augment.ALONE, 0.025, data.beeps))
        parts = np.array([share.part for share in self._shares])
        self._parts = parts / parts.sum()

    def draw(self, count: int, random: np.random.Generator) -> WordBatch:
        counts = random.multinomial(count, self._parts)
        kinds, pieces, labels, sources = [], [], [], []
        for number, (share, taken) in enumerate(zip(self._shares, counts, strict=True)):
            rows, drawn = share.draw(taken, random)
            kinds.append(np.full(taken, share.kind))
            pieces.append(drawn)
            labels.append(np.full(taken, NO_WORD) if share.labels is None else share.labels[rows])
            sources.append(np.column_stack([np.full(taken, number), rows]))
        kind, main = np.concatenate(kinds), np.concatenate(pieces)
        talk = random.choice(self._talk, count)
        noise = np.where(
            kind == augment.NOISE, main, random.choice(self._data.noise.ravel(), count)
        )

        chosen = np.column_stack(
            [main, talk, noise, random.choice(self._data.speech[0].words.ravel(), (count, 8))]
        )

        stride = layout.STEP_FRAMES
        seen, room = self._steps + self._memory_steps, stride * self._steps
        frames = augment.LEAD_FRAMES + stride * seen
        energies, speech, spans = augment.compose(
            self._data.pool, kind, chosen, frames, room, random
        )
        if self._data.generated:
            energies = wavered(energies, random)
        inputs = features.inputs(energies)[:, -seen:].transpose(1, 0, 2)
        # The network is asked about the step before, so that it has heard a little of what follows.
        spoken = speech[:, -room - stride : -stride].reshape(count, -1, stride).any(2)
        windows = (spans - (frames - room) + [0, augment.TAIL_FRAMES]) // stride
        return WordBatch(
            inputs,
            np.concatenate(labels),
            np.ascontiguousarray(spoken.T),
            np.clip(windows, 0, self._steps),
            np.concatenate(sources),
            np.arange(count) < counts[: self._recorded_shares].sum(),
        )

    def note(self, batch: WordBatch, errors: NDArray[np.float32]) -> None:
        """Reweight the negative examples by the network's probability of error on each."""
        for number, share in enumerate(self._shares):
            if share.labels is None:
                drawn = batch.sources[:, 0] == number
                rows = batch.sources[drawn, 1]
                share.weights[rows] = np.clip(
                    0.6 * share.weights[rows] + errors[drawn], _EASY, _HARD
                )
                share.cumulative = share.weights.cumsum()
