import itertools

import numpy as np
import pytest

from stapes.engine.source import layout
from stapes.engine.weights import overflow
from stapes.training import network
from stapes.training.loss import best_path
from stapes.training.network import Pass, Shape, initial_weights, rounded, stack
from stapes.training.quantize import quantize_blocks, quantize_units

SHAPE = Shape((2, 2, 4), (48, 40, 56))


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_gradients_match_finite_differences(random, monkeypatch):
    monkeypatch.setattr(network, "_TILE_ROWS", 50)
    weights = initial_weights(SHAPE, 5, random)
    inputs = random.integers(0, 128, (16, 12, 48), np.uint8)
    slopes = random.standard_normal((10, 12, 5)).astype(np.float32)
    for name, gradient in Pass(SHAPE, weights, inputs).gradients(slopes).items():
        size = np.linalg.norm(gradient)
        ahead, behind = (
            (
                Pass(SHAPE, weights | {name: weights[name] + step * gradient / size}, inputs).scores
                * slopes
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
    frames = inputs.astype(np.int64)
    for number, block in enumerate(quantize_blocks(SHAPE, weights, inputs)):
        assert overflow(block) is None
        frames = block.outputs(stack(frames, block.kept_frames) if number else frames)
    matrix, bias, shift = quantize_units(weights)
    nats = ((frames @ matrix.T + bias) >> shift) / layout.SCORES_PER_NAT
    error = nats - Pass(SHAPE, rounded(weights), inputs).scores
    assert error.std() < 0.15 * nats.std()
    assert abs(error.mean()) < 0.02


def test_a_unit_that_could_overflow_is_shrunk(random):
    weights = initial_weights(SHAPE, 9, random)
    weights["wide 2"][:, 0] = np.resize([9, -9], 80)
    blocks = quantize_blocks(SHAPE, weights, random.integers(0, 128, (12, 9, 48), np.uint8))
    assert overflow(blocks[2]) is None
    assert 0 < np.abs(blocks[2].wide[0]).max() < 7
