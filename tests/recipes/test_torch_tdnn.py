"""Pretraining in PyTorch computes what training without a framework does."""

# The imports follow the check for PyTorch.
# ruff: noqa: E402

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs PyTorch: use `uv run --group recipes`")

from recipes.networks import dtw
from recipes.networks.losses import contrastive_loss, state_loss
from recipes.networks.tdnn import Tdnn
from stapes.acoustic.tdnn import Pass, Shape, initial_weights, rounded
from stapes.acoustic.units import STATES, UNKNOWN
from stapes.training.finetune.frame_loss import state_gradients

SHAPE = Shape((2, 2, 3), (48, 40, 56))


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("quantized", [False, True])
def test_the_same_weights_give_the_same_scores_and_gradients(random, quantized):
    weights = {
        name: own + random.normal(0, 2 if "shift" in name else 0.1, own.shape).astype(np.float32)
        for name, own in initial_weights(SHAPE, 5, random).items()
    }
    inputs = random.integers(0, 128, (16, 12, SHAPE.inputs(0)), np.uint8)
    expected = Pass(SHAPE, rounded(weights) if quantized else weights, inputs)
    model = Tdnn(SHAPE, weights)
    scores = model(inputs, quantized)
    np.testing.assert_allclose(scores.detach(), expected.scores, atol=1e-4)

    of_scores = random.standard_normal(scores.shape).astype(np.float32)
    scores.backward(torch.as_tensor(of_scores))
    for name, gradient in expected.gradients(of_scores).items():
        np.testing.assert_allclose(model.get_parameter(name).grad.numpy().T, gradient, atol=1e-3)


def test_the_state_loss_is_the_one_that_adaptation_uses(random):
    scores = torch.tensor(random.normal(-4, 1, (6, 9, STATES)).astype(np.float32))
    states = random.choice([UNKNOWN, 0, 1, 40], (6, 9, 2)).astype(np.int8)
    gradients, mean = state_gradients(scores.numpy().copy(), states)
    loss, cross_entropy = state_loss(scores.requires_grad_(), states, torch.ones(states.shape[:2]))
    loss.backward()
    np.testing.assert_allclose(scores.grad, gradients, atol=1e-4)
    assert cross_entropy == pytest.approx(mean, abs=1e-4)


def test_the_gradients_of_dtw_match_finite_differences(random):
    sequences = random.normal(0, 1, (4, 9, 6)).astype(np.float32)
    lengths, weights = np.array([9, 5, 0, 7]), random.normal(0, 1, (4, 4)).astype(np.float32)
    found = dtw.gradients(sequences, lengths, weights)
    step = 1e-3 * found / np.linalg.norm(found)
    ahead, behind = (dtw.distances(sequences + way * step, lengths) for way in (1, -1))
    assert ((ahead - behind) * weights).sum() / 2e-3 == pytest.approx(np.linalg.norm(found), 0.02)


def test_descending_the_contrastive_loss_brings_pairs_together(random):
    embeddings = torch.tensor(random.normal(0, 2, (8, 12, 12)).astype(np.float32))
    speech, labels = random.random((8, 12)) < 0.8, np.arange(12) // 2
    optimiser, errors = torch.optim.Adam([embeddings.requires_grad_()], 0.2), []
    for _ in range(30):
        optimiser.zero_grad()
        loss, share = contrastive_loss(embeddings, speech, labels, random)
        loss.backward()
        optimiser.step()
        errors.append(share)
    assert errors[0] > 0.5 and errors[-1] == 0
