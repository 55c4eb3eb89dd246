import itertools

import numpy as np
import pytest

from stapes.acoustic import tdnn
from stapes.acoustic.checkpoint import load_checkpoint
from stapes.acoustic.quantize import quantize_blocks, quantize_units
from stapes.acoustic.tdnn import Network, Pass, Shape, initial_weights, rounded, stack
from stapes.rom.weights import overflow
from stapes.toolchain.source import layout
from stapes.training.finetune.loop import Loss, Schedule, finetune
from stapes.training.finetune.word_loss import best_path

SHAPE = Shape((2, 2, 4), (48, 40, 56))


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_gradients_match_finite_differences(random, monkeypatch):
    monkeypatch.setattr(tdnn, "_TILE_ROWS", 50)
    weights = initial_weights(SHAPE, 5, random)
    inputs = random.integers(0, 128, (16, 12, 48), np.uint8)
    gradients = random.standard_normal((10, 12, 5)).astype(np.float32)
    gains = random.uniform(0.6, 1.2, (3, 32)).astype(np.float32)
    for name, gradient in Pass(SHAPE, weights, inputs, gains=gains).gradients(gradients).items():
        size = np.linalg.norm(gradient)
        ahead, behind = (
            (
                Pass(
                    SHAPE,
                    weights | {name: weights[name] + step * gradient / size},
                    inputs,
                    gains=gains,
                ).scores
                * gradients
            ).sum()
            for step in (0.002, -0.002)
        )
        assert (ahead - behind) / 0.004 == pytest.approx(size, rel=0.06), name


@pytest.mark.parametrize("slack", [1, 9])
def test_best_path_is_the_best_of_all_paths(random, slack):
    for _ in range(20):
        scores = random.standard_normal((7, 4)).astype(np.float32)
        units, states = np.array([2, 0, 3]), np.empty(7, np.int64)
        every = [
            sum(scores[edges[i] : edges[i + 1], unit].sum() for i, unit in enumerate(units))
            for edges in itertools.combinations(range(8), 4)
            if edges[0] <= slack and edges[-1] >= 7 - slack
        ]
        assert best_path(scores, units, states, slack) == pytest.approx(max(every), abs=1e-4)
        assert scores[states >= 0, units[states[states >= 0]]].sum() == pytest.approx(
            max(every), abs=1e-4
        )


def test_the_integer_network_scores_as_the_rounded_one_does(random):
    weights = initial_weights(SHAPE, 9, random)
    weights["units"] *= 4
    inputs = random.integers(30, 128, (30, 40, 48), np.uint8)
    trained = Network(SHAPE, weights, Pass(SHAPE, rounded(weights), inputs - 4).norms)
    frames = inputs.astype(np.int64)
    for number, block in enumerate(quantize_blocks(trained, inputs)):
        assert overflow(block) is None
        frames = block.outputs(stack(frames, block.context_frames) if number else frames)
    matrix, bias, shift = quantize_units(weights["units"], weights["unit bias"])
    nats = ((frames @ matrix.T + bias) >> shift) / layout.SCORES_PER_NAT
    error = nats - trained.run(inputs).scores
    assert error.std() < 0.15 * nats.std()
    assert abs(error.mean()) < 0.02


def test_a_unit_that_could_overflow_is_shrunk(random):
    weights = initial_weights(SHAPE, 9, random)
    weights["hidden 2"][:, 0] = np.resize([9, -9], 80)
    inputs = random.integers(0, 128, (12, 9, 48), np.uint8)
    blocks = quantize_blocks(Network(SHAPE, weights, Pass(SHAPE, weights, inputs).norms), inputs)
    assert overflow(blocks[2]) is None
    assert 0 < np.abs(blocks[2].hidden[0]).max() < 7


def test_going_on_with_other_batches_starts_from_the_same_network(random):
    inputs = random.integers(40, 110, (20, 30, 48), np.uint8)

    class Idle:
        def draw(self, _):
            return inputs, lambda scores: Loss(np.zeros_like(scores), lambda: None)

    before = load_checkpoint().network
    after = finetune(before, Idle(), Schedule(1, 0), random, lambda: None)
    assert np.abs(after.norms - before.norms).max() > 0.5
    assert np.abs(after.run(inputs).scores - before.run(inputs).scores).max() < 0.02
