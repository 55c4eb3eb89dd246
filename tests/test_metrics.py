from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from stapes.chip import Event
from stapes.report import metrics
from stapes.report.metrics import Confusion, Hourly, Miss, Share, Trial


def word(name, confidence=0.9):
    return Event(1.0, name, name, confidence)


def near(name, confidence=0.2):
    return Event(1.0, None, name, confidence)


def trial(said, *events, seconds=1.0):
    return Trial(Path("a.wav"), said, events, seconds)


@pytest.mark.parametrize(
    ("events", "closed_set", "accepted", "outcome"),
    [
        ([word("go")], True, True, "go"),
        ([near("no"), word("go")], True, True, "go"),
        ([near("no", 0.95), word("go")], False, True, "go"),
        ([near("go")], True, False, Miss.NO_MATCH),
        ([near("no")], False, False, Miss.NO_MATCH),
        ([], False, False, Miss.NOTHING),
        ([word("no")], False, False, "no"),
        ([word("go"), word("no", 0.6)], True, False, "no"),
        ([word("go"), word("go")], True, False, Miss.REPEATED),
    ],
)
def test_a_clip_is_scored_by_each_measure(events, closed_set, accepted, outcome):
    clips = [trial("go", *events)]
    assert metrics.closed_set(clips) == Share(closed_set, 1)
    assert metrics.accepted(clips) == Share(accepted, 1)
    assert metrics.matrix(clips) == {("go", outcome): 1}


def test_other_sounds_are_rejected_by_the_file_and_false_words_are_counted_by_the_hour():
    others = [
        trial(None, seconds=600),
        trial(None, near("go"), seconds=600),
        trial(None, word("go"), near("go"), word("no"), seconds=600),
    ]
    assert metrics.rejected(others) == Share(2, 3)
    assert metrics.false_words(others).rate == 4


@pytest.mark.parametrize(("count", "total"), [(0, 5), (5, 5), (17, 20), (1700, 1811)])
def test_an_interval_is_the_exact_binomial_one(count, total):
    assert Share(count, total).interval == pytest.approx(binomtest(count, total).proportion_ci())


def test_no_false_word_in_an_hour_does_not_prove_a_rate_of_none():
    assert Hourly(0, 3600).interval == pytest.approx((0, -np.log(0.025)))
    assert Hourly(10, 7200).interval == pytest.approx((4.795 / 2, 18.39 / 2), rel=1e-3)


def test_confusions_come_commonest_first_and_tell_a_wrong_answer_from_a_near_one():
    clips = [
        trial("up", word("go")),
        trial("go", word("no")),
        trial("go", near("no")),
        trial("go", near("go")),
        trial("go"),
    ]
    assert metrics.confusions(clips) == [Confusion("go", "no", 2, 1), Confusion("up", "go", 1, 1)]


def test_the_worst_failure_is_the_most_confident_wrong_word():
    failed = [
        trial("go", word("no", 0.99)),
        trial(None, word("no", 0.6)),
        trial("go", near("no", 0.4)),
        trial("go"),
        trial("go", near("go", 0.4)),
    ]
    fine = [trial("go", word("go")), trial(None, near("go")), trial(None)]
    assert metrics.failures(fine + failed[::-1]) == failed


@pytest.mark.parametrize("seed", range(5))
def test_each_point_of_the_curve_is_what_a_chip_with_that_threshold_would_score(seed):
    random = np.random.default_rng(seed)

    def drawn(said):
        names = random.choice(["go", "no"], random.integers(4)).tolist()
        return trial(said, *(near(name, random.integers(11) / 10) for name in names))

    def decided(trials, threshold):
        def event(e):
            return replace(e, word=e.best if e.confidence >= threshold else None)

        return [trial(each.word, *map(event, each.events)) for each in trials]

    clips, others = [drawn("go") for _ in range(40)], [drawn(None) for _ in range(30)]
    curve = metrics.curve(clips, others)
    scores = [
        (
            metrics.accepted(decided(clips, threshold)).rate,
            metrics.wrong_word(decided(clips, threshold)).rate,
            metrics.rejected(decided(others, threshold)).rate,
        )
        for threshold in curve.thresholds
    ]
    assert np.allclose(scores, np.column_stack([curve.accepted, curve.wrong, curve.rejected]))
    assert scores[-1] == (0, 0, 1)
    assert curve.accepted_when(0.5) == pytest.approx(max(a for a, _, r in scores if r >= 0.5))
