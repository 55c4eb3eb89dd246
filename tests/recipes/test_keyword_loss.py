"""The loss of sequence training."""

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="the recipes group is not installed")

from recipes.networks.keywords import draw_keywords, keyword_loss  # noqa: E402
from stapes.acoustic.units import SILENCE, STATES, UNKNOWN  # noqa: E402


def labelled(random, examples=6):
    """Labels for 12 steps, in which each example passes through eight states, a step at a time."""
    runs = np.array([1 + random.permutation(STATES - 1)[:8] for _ in range(examples)])
    return np.repeat(np.pad(runs, ((0, 0), (2, 2))).T[..., None], 2, 2).astype(np.int8)


def test_a_keyword_spans_no_pause_and_no_unknown_speech_and_is_found_wherever_it_is_said():
    run = [3, 3, 4, 9, 10, 10, 5, 6]
    frames = np.array(
        [
            [SILENCE, *run, UNKNOWN, 7],
            [7, 8, *run, SILENCE],
            [3, 4, 9, SILENCE, 10, 5, 6, UNKNOWN, 1, 2, 3],
        ],
        np.int8,
    )
    keywords, owners, occurs = draw_keywords(frames, np.random.default_rng(0))
    assert owners.tolist() == [0, 1]
    assert keywords[0].tolist() == [3, 4, 9, 10, 5, 6] + [SILENCE] * 8
    assert occurs[0].tolist() == [True, True, False]


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_that_of_the_loss(seed):
    random = np.random.default_rng(seed)
    states = labelled(random)
    scores = torch.tensor(random.normal(size=(12, 6, STATES)), dtype=torch.float32)

    def loss(values):
        return keyword_loss(values, states, np.random.default_rng(0))[0]

    loss(scores.requires_grad_()).backward()
    step = 1e-2 * scores.grad
    with torch.no_grad():
        change = loss(scores + step) - loss(scores - step)
    assert change.item() == pytest.approx(2 * (step * scores.grad).sum().item(), rel=0.05)


def test_scores_that_follow_the_labels_make_no_errors_and_another_examples_do():
    random = np.random.default_rng(0)
    states = labelled(random)
    scores = 4 * torch.nn.functional.one_hot(torch.tensor(states[..., 0]).long(), STATES) - 2.0
    assert keyword_loss(scores, states, random)[1] == 0
    assert keyword_loss(scores.roll(1, 1), states, random)[1] == 1
