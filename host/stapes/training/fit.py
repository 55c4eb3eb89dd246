"""The training loop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from stapes.training.lessons import Lesson, Lessons
from stapes.training.loss import judge
from stapes.training.network import Floats, Pass, Shape, Weights, initial_weights, rounded
from stapes.training.optimiser import Optimiser
from stapes.training.pool import Indices

# Always two halves, each with its own random numbers, so the result is the same on any core count.
_HALVES = 2
_SCENES = 64
_PEAK_RATE = 0.02
_ROUNDED_FROM = 0.8  # of the way through


def fit(
    shape: Shape,
    chains: Indices,
    lessons: Lessons,
    count: int,
    random: np.random.Generator,
    advance: Callable[[], object],
) -> Weights:
    """Train a network on `count` lessons."""
    weights = initial_weights(shape, int(chains[-1]), random)
    optimiser = Optimiser(weights, decay=min(4.5 / np.sqrt(count), 0.15))
    randoms = random.spawn(_HALVES)

    def study(used: Weights, random: np.random.Generator) -> tuple[Lesson, Floats, Weights]:
        lesson = lessons.draw(_SCENES, random)
        run = Pass(shape, used, lesson.inputs)
        slopes, errors = judge(run.scores, chains, lesson)
        return lesson, errors, run.gradients(slopes)

    with threadpool_limits(1), ThreadPoolExecutor(_HALVES) as threads:
        for number in range(count):
            done = number / count
            used = rounded(weights) if done >= _ROUNDED_FROM else weights
            halves = list(threads.map(partial(study, used), randoms))
            for lesson, errors, _ in halves:
                lessons.note(lesson, errors)
            if number % 20 == 0:
                lessons.refresh()
            total = {name: np.sum([half[2][name] for half in halves], 0) for name in weights}
            optimiser.step(total, _PEAK_RATE * min((number + 1) / 50, 1 - done))
            advance()
    return weights
