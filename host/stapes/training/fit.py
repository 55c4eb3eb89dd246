"""The training loop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from stapes.training.network import Floats, Pass, Shape, Weights, rounded
from stapes.training.optimiser import Optimiser

# Always two halves, each with its own random numbers, so the result is the same on any core count.
_HALVES = 2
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
    norms: Floats | None = None,
) -> None:
    """Train `weights` on `count` lessons."""
    optimiser = Optimiser(weights, decay=min(4.5 / np.sqrt(count), 0.15) * (norms is None))
    randoms = random.spawn(_HALVES)

    def study(used: Weights, random: np.random.Generator) -> tuple[Marks, Weights]:
        inputs, mark = course.draw(random)
        run = Pass(shape, used, inputs, norms)
        marks = mark(run.scores)
        return marks, run.gradients(marks.slopes)

    with threadpool_limits(1), ThreadPoolExecutor(_HALVES) as threads:
        for number in range(count):
            done = number / count
            used = rounded(weights) if done >= _ROUNDED_FROM else weights
            halves = list(threads.map(partial(study, used), randoms))
            for marks, _ in halves:
                marks.review()
            total = {name: np.sum([half[name] for _, half in halves], 0) for name in weights}
            optimiser.step(total, peak_rate * min((number + 1) / 50, 1 - done))
            advance()
