"""The training loop, and the fine-tuning of a trained network with it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from stapes.acoustic.tdnn import Floats, Network, Pass, Shape, Weights, rounded
from stapes.training.finetune.optimiser import Optimiser

# A batch always has two shards, each with its own random numbers, so the result is the same on any
# number of cores.
_SHARDS = 2
_TYPICAL_DRAWS = 8


@dataclass(frozen=True)
class Loss:
    """What a loss function says about one shard of a batch."""

    gradients: Floats  # of the loss, for each score
    review: Callable[[], object]  # gives the sampler feedback; called in order between batches


class Sampler(Protocol):
    """A source of training examples, and of the loss on them."""

    def draw(
        self, random: np.random.Generator
    ) -> tuple[NDArray[np.uint8], Callable[[Floats], Loss]]:
        """Return the inputs of one shard, and a function from their scores to the loss."""
        ...


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to fine-tune, and how much of the result to keep."""

    batches: int
    rate: float  # the peak learning rate of the output units
    blocks: float = 1  # the blocks' learning rate, as a multiple of `rate`
    kept: float = 1  # the share of the change in the weights that is kept at the end
    free: tuple[int, ...] = ()  # output units that keep the whole of their change


def _fit(
    shape: Shape,
    weights: Weights,
    gains: Floats,
    sampler: Sampler,
    schedule: Schedule,
    random: np.random.Generator,
    advance: Callable[[], object],
) -> None:
    """Train `weights` in place. The forward pass uses them as they will be stored, in 4 bits."""
    optimiser = Optimiser(weights, schedule.blocks)
    randoms = random.spawn(_SHARDS)

    def shard_gradients(used: Weights, random: np.random.Generator) -> tuple[Loss, Weights]:
        inputs, loss_of = sampler.draw(random)
        run = Pass(shape, used, inputs, gains=gains)
        loss = loss_of(run.scores)
        return loss, run.gradients(loss.gradients)

    with threadpool_limits(1), ThreadPoolExecutor(_SHARDS) as threads:
        for number in range(schedule.batches):
            shards = list(threads.map(partial(shard_gradients, rounded(weights)), randoms))
            for loss, _ in shards:
                loss.review()
            total = {name: np.sum([shard[name] for _, shard in shards], 0) for name in weights}
            pace = min((number + 1) / 50, 1 - number / schedule.batches)
            optimiser.step(total, schedule.rate * pace)
            advance()


def typical_inputs(sampler: Sampler, random: np.random.Generator) -> NDArray[np.uint8]:
    """Draw enough inputs to measure normalisation statistics and quantization scales on."""
    return np.hstack([sampler.draw(random)[0] for _ in range(_TYPICAL_DRAWS)])


def finetune(
    network: Network,
    sampler: Sampler,
    schedule: Schedule,
    random: np.random.Generator,
    advance: Callable[[], object],
) -> Network:
    """Go on training a network, on data that may be quite unlike what it was pretrained on."""
    shape, inputs = network.shape, typical_inputs(sampler, random)
    # Batch normalisation will use the new data's statistics, so choose gains and shifts that make
    # each layer at first put out what it did before.
    means, spreads = network.run(inputs).norms.transpose(1, 0, 2)
    gains, moves = (
        spreads / network.norms[:, 1],
        (means - network.norms[:, 0]) / network.norms[:, 1],
    )
    start = dict(network.weights)
    for block, move in enumerate(moves):
        start[f"shift {block}"] = start[f"shift {block}"] + move[: shape.outputs(block)]
    weights = {name: value.copy() for name, value in start.items()}
    _fit(shape, weights, gains, sampler, schedule, random, advance)
    for name, own in start.items():
        kept = np.full(own.shape[-1], schedule.kept, np.float32)
        kept[list(schedule.free) if name.startswith("unit") else []] = 1
        weights[name] = own + kept * (weights[name] - own)
    norms = Pass(shape, rounded(weights), inputs, gains=gains).norms
    norms[:, 1] /= gains
    return Network(shape, weights, norms)
