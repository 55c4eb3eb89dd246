"""Calibration recovers the parameters of the margins that it is given."""

import numpy as np
import pytest

from recipes.networks.margins import fit_confidence, fit_false_alarms, least_margin
from stapes.errors import StapesError


def test_the_threshold_and_the_confidence_curve_are_those_of_two_gaussians():
    random = np.random.default_rng(0)
    right, wrong = (
        random.normal(mean, 12, count).round().astype(int).tolist()
        for mean, count in ((20, 4000), (-4, 9000))
    )
    assert least_margin(right, 0.05) == pytest.approx(20 - 1.645 * 12, abs=1)
    curve = fit_confidence(right, wrong)
    assert curve == pytest.approx({"even_margin": 8, "confidence_scale": 12**2 / 24}, abs=0.5)


def test_the_rate_of_false_alarms_is_recovered_from_exponential_tails():
    random, floor, hours = np.random.default_rng(0), -12, 2.0
    lengths, phrases = random.integers(4, 13, 300), random.random(300) < 0.5
    hourly = 100 - 7 * lengths + 12 * phrases
    counts = random.poisson(hours * np.exp((hourly - floor) / 11))
    margins = [(floor + random.exponential(11, count)).round().tolist() for count in counts]
    found, _ = fit_false_alarms(margins, [hours] * 300, lengths, phrases, floor)
    wanted = {"hourly": 100, "hourly_per_phoneme": -7, "hourly_for_phrase": 12, "tail_scale": 11}
    assert found == pytest.approx(wanted, rel=0.1)


def test_margins_that_say_nothing_are_refused():
    with pytest.raises(StapesError, match="0 right answers"):
        fit_confidence([], [1])
    with pytest.raises(StapesError, match="as high as right ones"):
        fit_confidence([0, 2], [4, 6])
    with pytest.raises(StapesError, match="no false alarms"):
        fit_false_alarms([[], []], [1, 1], [4, 5], [False, True], -12)
