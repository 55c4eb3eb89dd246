"""The training loop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from stapes.training.network import Floats, Network, Pass, Shape, Weights, rounded
from stapes.training.optimiser import Optimiser

# Always two halves, each with its own random numbers, so the result is the same on any core count.
_HALVES = 2
_TYPICAL_DRAWS = 8
_ROUNDED_FROM = 0.8  # of the way through


@dataclass(frozen=True)
class Marks:
    slopes: Floats  # of the loss, for each score
    review: Callable[[], object]  # called between lessons, in order


class Course(Protocol):
    def draw(
        self, random: np.random.Generator
    ) -> tuple[NDArray[np.uint8], Callable[[Floats], Marks]]:
        """Half a lesson's inputs, and what marks the network's scores for them."""
        ...


def fit(
    shape: Shape,
    weights: Weights,
    course: Course,
    count: int,
    peak_rate: float,
    random: np.random.Generator,
    advance: Callable[[], object],
    gains: Floats | None = None,
    blocks_pace: float = 1,
) -> None:
    """Train `weights` on `count` lessons. With `gains`, they are a trained network's."""
    decay = min(4.5 / np.sqrt(count), 0.15) if gains is None else 0
    optimiser = Optimiser(weights, decay, blocks_pace)
    randoms = random.spawn(_HALVES)

    def study(used: Weights, random: np.random.Generator) -> tuple[Marks, Weights]:
        inputs, mark = course.draw(random)
        run = Pass(shape, used, inputs, gains=gains)
        marks = mark(run.scores)
        return marks, run.gradients(marks.slopes)

    with threadpool_limits(1), ThreadPoolExecutor(_HALVES) as threads:
        for number in range(count):
            done = number / count
            used = rounded(weights) if done >= _ROUNDED_FROM or gains is not None else weights
            halves = list(threads.map(partial(study, used), randoms))
            for marks, _ in halves:
                marks.review()
            total = {name: np.sum([half[name] for _, half in halves], 0) for name in weights}
            optimiser.step(total, peak_rate * min((number + 1) / 50, 1 - done))
            advance()


@dataclass(frozen=True)
class Pace:
    lessons: int
    rate: float  # of the output units
    blocks: float = 1  # beside that
    kept: float = 1  # the share of the change that is kept
    free: tuple[int, ...] = ()  # output units that keep all of theirs


def typical_inputs(course: Course, random: np.random.Generator) -> NDArray[np.uint8]:
    return np.hstack([course.draw(random)[0] for _ in range(_TYPICAL_DRAWS)])


def refit(
    network: Network,
    course: Course,
    pace: Pace,
    random: np.random.Generator,
    advance: Callable[[], object],
) -> Network:
    """Go on training a network, on lessons that may be quite unlike its first."""
    shape, inputs = network.shape, typical_inputs(course, random)
    # Normalised over the new lessons, each layer must at first put out what it did before.
    means, spreads = network.run(inputs).norms.transpose(1, 0, 2)
    gains, moves = (
        spreads / network.norms[:, 1],
        (means - network.norms[:, 0]) / network.norms[:, 1],
    )
    start = dict(network.weights)
    for block, move in enumerate(moves):
        start[f"shift {block}"] = start[f"shift {block}"] + move[: shape.outputs(block)]
    weights = {name: value.copy() for name, value in start.items()}
    fit(shape, weights, course, pace.lessons, pace.rate, random, advance, gains, pace.blocks)
    for name, own in start.items():
        kept = np.full(own.shape[-1], pace.kept, np.float32)
        kept[list(pace.free) if name.startswith("unit") else []] = 1
        weights[name] = own + kept * (weights[name] - own)
    norms = Pass(shape, rounded(weights), inputs, gains=gains).norms
    norms[:, 1] /= gains
    return Network(shape, weights, norms)
