"""Fine-tunes the pretrained network on some words, without letting it forget other speech."""

from collections.abc import Callable, Collection, Sequence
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
_SPECIALISING_BATCHES, _SPECIALISING_RATE = 3000, 0.005
# The weight of the loss that holds phoneme posteriors to their pretrained values.
# A grammar in the same ROM is decoded from them, and needs them held more firmly.
_ANCHOR, _GRAMMAR_ANCHOR = 0.03, 0.3
# Generated speech is soon told apart. A margin, in nats, keeps the loss from falling silent.
_GENERATED_MARGIN = 3
# Noise of this many nats on each score spreads a word's evidence over all of its states.
_SCORE_NOISE = 1
# A bonus for each step in a word's states, in nats, since people score below generated voices.
GENERATED_ALLOWANCE = 0.2


def batches_for(utterances: int) -> int:
    """Choose how many batches to train on, from the number of recorded utterances."""
    return round(float(np.clip(500 * (utterances / 300) ** 0.75, 500, 7000)))


def specialising_batches(utterances: int) -> int:
    """The same, when there is generated speech as well."""
    return max(_SPECIALISING_BATCHES, batches_for(utterances))


@dataclass(frozen=True)
class Supply:
    """How much data there is, and so how far the network may move from the pretrained one."""

    utterances: int
    voices: int

    @property
    def plenty(self) -> float:
        """The amount of data on a log scale, from 0 at 300 utterances to 1 at 9,000."""
        return float(np.clip(np.log(max(self.utterances, 1) / 300) / np.log(30), 0, 1))

    @property
    def recorded_part(self) -> float:
        """The share of each batch that recordings get beside generated speech."""
        return (0.25 + 0.55 * self.plenty) * bool(self.utterances)

    def schedule(self, batches: int, mostly_spelt: bool, generated: bool) -> Schedule:
        """Choose which layers to fine-tune, and how much of the change to keep.

        Where the network knows most of the words from their spelling, it would only overfit a few
        voices, so its blocks stay frozen. Where it does not know them, it must keep most of the
        change.
        """
        if generated:
            return Schedule(batches, _SPECIALISING_RATE)
        if mostly_spelt and self.voices < _ENOUGH_VOICES and not self.plenty:
            return Schedule(batches, _RATE, blocks=0, kept=0.15 + 0.05 * self.voices)
        least = 0.65 if mostly_spelt else 0.85
        return Schedule(batches, _RATE, kept=least + (1 - least) * self.plenty)

    def allowance(self, is_spelt: bool) -> float:
        """Return a bonus for a word's states, in nats for each step.

        A word scores lower from new speakers than in its training recordings. A household's own
        words, which have few voices and no spelling that fits, get no bonus, because it would let
        in everything else that the household says.
        """
        return (0.2 if is_spelt else 0.1 * (self.voices >= _ENOUGH_VOICES)) * (1 - self.plenty)


def with_units(base: Checkpoint, units: Sequence[Floats], bias: Sequence[Floats]) -> Network:
    """Return a copy of the checkpoint's network, with more output units after its own."""
    weights = {name: value.copy() for name, value in base.network.weights.items()}
    weights["units"] = np.hstack([weights["units"], *units], dtype=np.float32)
    weights["unit bias"] = np.hstack([weights["unit bias"], *bias], dtype=np.float32)
    return replace(base.network, weights=weights)


def pruned(network: Network, width: int, inputs: NDArray[np.uint8]) -> Network:
    """Return the network with only the `width` hidden units of each block that matter most."""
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
    # Correct each block's stored mean for what the removed units used to add to it.
    for block in range(len(norms)):
        norms[block, 0] += (
            Network(shape, weights, norms).run(inputs).norms[block, 0] - run.norms[block, 0]
        )
    return Network(shape, weights, norms)


class Tuning:
    """The sampler for fine-tuning on words that have output units of their own.

    `chains` has the output units of each such word, and then those of any that keep the base's.
    The first chains may have generated speech, and `inside` says which of those occur in which.
    `recorded` numbers the chains whose words have recordings.
    """

    def __init__(
        self,
        base: Checkpoint,
        batches: WordBatches,
        chains: Sequence[Sequence[int]],
        inside: NDArray[np.bool_],
        recorded: Collection[int],
        has_grammar: bool,
    ) -> None:
        self._anchor = _GRAMMAR_ANCHOR if has_grammar else _ANCHOR
        self._unrecorded = [chain for chain in range(len(inside)) if chain not in recorded]
        self._teacher, self._inside = base.network, inside
        self._margin = _GENERATED_MARGIN * bool(len(inside))
        self._offsets, self._batches, self._chains = base.offsets, batches, chains

    def draw(
        self, random: np.random.Generator
    ) -> tuple[NDArray[np.uint8], Callable[[Floats], Loss]]:
        batch = self._batches.draw(_EXAMPLES, random)
        before = self._teacher.run(batch.inputs).scores

        def loss_of(scores: Floats) -> Loss:
            if len(self._inside):
                own = scores[..., OWN_UNITS]
                own += _SCORE_NOISE * random.standard_normal(own.shape, np.float32)
            held = anchor_gradients(scores, before, batch.speech, self._anchor)
            scores[..., STATE_UNITS] += self._offsets
            gradients, errors = word_gradients(
                scores, self._chains, batch, OWN_UNITS, self._margin, self._inside, self._unrecorded
            )
            gradients += held
            return Loss(gradients / _EXAMPLES, lambda: self._batches.note(batch, errors))

        return batch.inputs, loss_of
