"""Tunes the base network to some recorded words, without letting it forget the rest of speech."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.checkpoint import Checkpoint
from stapes.acoustic.tdnn import Floats, Network
from stapes.acoustic.units import STATE_UNITS
from stapes.training.data.word_batches import WordBatches
from stapes.training.finetune.frame_loss import anchor_gradients
from stapes.training.finetune.loop import Loss, Schedule
from stapes.training.finetune.word_loss import word_gradients

OWN_UNITS = slice(STATE_UNITS.stop, None)

_EXAMPLES = 64
_RATE = 0.01
_ENOUGH_VOICES = 8
_ANCHOR = 0.03  # how much it matters that phonemes score as they did


def batches_for(utterances: int) -> int:
    return round(float(np.clip(500 * (utterances / 300) ** 0.75, 500, 7000)))


@dataclass(frozen=True)
class Supply:
    """How much there is to learn from, and so how far the network may go from the base."""

    utterances: int
    voices: int

    @property
    def plenty(self) -> float:
        """From 0, for twenty takes each of a few words or less, to 1 for a corpus."""
        return float(np.clip(np.log(self.utterances / 300) / np.log(30), 0, 1))

    def schedule(self, batches: int, mostly_spelt: bool) -> Schedule:
        """A few voices would only narrow the network, where it knows the words already.

        Where it does not, it must go most of the way.
        """
        if mostly_spelt and self.voices < _ENOUGH_VOICES and not self.plenty:
            return Schedule(batches, _RATE, blocks=0, kept=0.15 + 0.05 * self.voices)
        least = 0.65 if mostly_spelt else 0.85
        return Schedule(batches, _RATE, kept=least + (1 - least) * self.plenty)

    def allowance(self, is_spelt: bool) -> float:
        """Nats a step for a word, which scores lower from other mouths than in the takes learnt.

        A household's own words get none: it would let in all else that the household says.
        """
        return (0.2 if is_spelt else 0.1 * (self.voices >= _ENOUGH_VOICES)) * (1 - self.plenty)


def with_units(base: Checkpoint, units: Sequence[Floats], bias: Sequence[Floats]) -> Network:
    """The base's network, and more output units after its own."""
    weights = {name: value.copy() for name, value in base.network.weights.items()}
    weights["units"] = np.hstack([weights["units"], *units], dtype=np.float32)
    weights["unit bias"] = np.hstack([weights["unit bias"], *bias], dtype=np.float32)
    return replace(base.network, weights=weights)


def pruned(network: Network, width: int, inputs: NDArray[np.uint8]) -> Network:
    """With only the `width` wide units of each block that do the most."""
    weights, shape = dict(network.weights), network.shape
    if width >= max(shape.hidden_units):
        return network
    run = network.run(inputs)
    for block, effects in enumerate(run.effects()):
        kept = np.sort(np.argsort(-effects)[:width])
        weights[f"hidden {block}"] = np.ascontiguousarray(weights[f"hidden {block}"][:, kept])
        weights[f"bias {block}"] = weights[f"bias {block}"][kept]
        weights[f"bottleneck {block}"] = weights[f"bottleneck {block}"][kept]
    shape = replace(shape, hidden_units=tuple(min(own, width) for own in shape.hidden_units))
    norms = network.norms.copy()
    for block in range(len(norms)):  # what is left of each block makes up for the mean of the rest
        norms[block, 0] += (
            Network(shape, weights, norms).run(inputs).norms[block, 0] - run.norms[block, 0]
        )
    return Network(shape, weights, norms)


class Tuning:
    """`chains` has the units of each word that the lessons hold, and then of any typed ones."""

    def __init__(
        self, base: Checkpoint, batches: WordBatches, chains: Sequence[Sequence[int]]
    ) -> None:
        self._teacher = base.network
        self._offsets, self._batches, self._chains = base.offsets, batches, chains

    def draw(
        self, random: np.random.Generator
    ) -> tuple[NDArray[np.uint8], Callable[[Floats], Loss]]:
        batch = self._batches.draw(_EXAMPLES, random)
        before = self._teacher.run(batch.inputs).scores

        def loss_of(scores: Floats) -> Loss:
            held = anchor_gradients(scores, before, batch.speech, _ANCHOR)
            scores[..., STATE_UNITS] += self._offsets
            gradients, errors = word_gradients(scores, self._chains, batch, OWN_UNITS)
            gradients += held
            return Loss(gradients / _EXAMPLES, lambda: self._batches.note(batch, errors))

        return batch.inputs, loss_of
