"""Tunes the base network to some recorded words, without letting it forget the rest of speech."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from stapes.training.base import Base
from stapes.training.fit import Marks, Pace
from stapes.training.lessons import Lessons
from stapes.training.loss import judge
from stapes.training.network import Floats, Network
from stapes.training.recorded import Start
from stapes.training.spoken import PHONES, anchor

OWN_UNITS = slice(PHONES.stop, None)

_SCENES = 64
_RATE = 0.01
_ENOUGH_VOICES = 8
_ANCHOR = 0.03  # how much it matters that phonemes score as they did


def lessons_for(takes: int) -> int:
    return round(float(np.clip(500 * (takes / 300) ** 0.75, 500, 7000)))


@dataclass(frozen=True)
class Supply:
    """How much there is to learn from, and so how far the network may go from the base."""

    takes: int
    voices: int

    @property
    def plenty(self) -> float:
        """From 0, for twenty takes each of a few words or less, to 1 for a corpus."""
        return float(np.clip(np.log(self.takes / 300) / np.log(30), 0, 1))

    def pace(self, lessons: int, mostly_spelt: bool) -> Pace:
        """A few voices would only narrow the network, where it knows the words already.

        Where it does not, it must go most of the way.
        """
        if mostly_spelt and self.voices < _ENOUGH_VOICES and not self.plenty:
            return Pace(lessons, _RATE, blocks=0, kept=0.15 + 0.05 * self.voices)
        least = 0.65 if mostly_spelt else 0.85
        return Pace(lessons, _RATE, kept=least + (1 - least) * self.plenty)

    def allowance(self, is_spelt: bool) -> float:
        """Nats a step for a word, which scores lower from other mouths than in the takes learnt.

        A household's own words get none: it would let in all else that the household says.
        """
        return (0.2 if is_spelt else 0.1 * (self.voices >= _ENOUGH_VOICES)) * (1 - self.plenty)


def with_units(base: Base, starts: Sequence[Start]) -> Network:
    """The base's network, and more output units after its own."""
    weights = {name: value.copy() for name, value in base.network.weights.items()}
    units, bias = [start.units for start in starts], [start.bias for start in starts]
    weights["units"] = np.hstack([weights["units"], *units], dtype=np.float32)
    weights["unit bias"] = np.hstack([weights["unit bias"], *bias], dtype=np.float32)
    return replace(base.network, weights=weights)


def thinned(network: Network, width: int, inputs: NDArray[np.uint8]) -> Network:
    """With only the `width` wide units of each block that do the most."""
    weights, shape = dict(network.weights), network.shape
    if width >= max(shape.wide_units):
        return network
    run = network.run(inputs)
    for block, effects in enumerate(run.effects()):
        kept = np.sort(np.argsort(-effects)[:width])
        weights[f"wide {block}"] = np.ascontiguousarray(weights[f"wide {block}"][:, kept])
        weights[f"bias {block}"] = weights[f"bias {block}"][kept]
        weights[f"narrow {block}"] = weights[f"narrow {block}"][kept]
    shape = replace(shape, wide_units=tuple(min(own, width) for own in shape.wide_units))
    norms = network.norms.copy()
    for block in range(len(norms)):  # what is left of each block makes up for the mean of the rest
        norms[block, 0] += (
            Network(shape, weights, norms).run(inputs).norms[block, 0] - run.norms[block, 0]
        )
    return Network(shape, weights, norms)


class Tuning:
    """`chains` has the units of each word that the lessons hold, and then of any typed ones."""

    def __init__(self, base: Base, lessons: Lessons, chains: Sequence[Sequence[int]]) -> None:
        self._teacher = base.network
        self._offsets, self._lessons, self._chains = base.offsets, lessons, chains

    def draw(
        self, random: np.random.Generator
    ) -> tuple[NDArray[np.uint8], Callable[[Floats], Marks]]:
        lesson = self._lessons.draw(_SCENES, random)
        before = self._teacher.run(lesson.inputs).scores

        def mark(scores: Floats) -> Marks:
            held = anchor(scores, before, lesson.speech, _ANCHOR)
            scores[..., PHONES] += self._offsets
            slopes, errors = judge(scores, self._chains, lesson, OWN_UNITS)
            slopes += held
            return Marks(slopes / _SCENES, lambda: self._lessons.note(lesson, errors))

        return lesson.inputs, mark
