"""The shipped ROMs on the corpus's dev/ folders: the least that each release must reach."""

import numpy as np
import pytest

from benchmarks import spotting
from benchmarks.commands import conditions, delays_ms, trials
from benchmarks.sounds import sounds
from stapes.report import metrics
from stapes.report.spotting import unsaid
from stapes.rom import load

pytestmark = pytest.mark.xdist_group("corpus")


@pytest.fixture(scope="module")
def bench(corpus):
    return spotting.Bench(corpus)


@pytest.fixture(scope="module")
def rom():
    return load("commands")


@pytest.mark.parametrize(
    ("condition", "least"),
    [
        ("plain", 0.95),
        ("in noise at 10 dB", 0.87),
        ("20 dB quieter", 0.92),
        ("clipped, 20 dB over full scale", 0.9),
        ("at 8 kHz", 0.92),
    ],
)
def test_closed_set(bench, rom, condition, least):
    change = conditions(list(bench.noise.values()))[condition]
    assert metrics.closed_set(trials(rom, bench.commands, change)).rate >= least


def test_words_are_accepted_while_foreign_words_are_rejected(corpus, bench, rom):
    assert metrics.accepted(trials(rom, bench.commands)).rate >= 0.9
    for part in ("arabic", "takes"):
        others = trials(rom, sounds(corpus / part / "dev"), labelled=False)
        assert metrics.rejected(others).rate >= 0.9


def test_few_words_are_wrongly_heard_in_talk_and_noise(bench, rom):
    heard = trials(rom, bench.reading | bench.noise, labelled=False)
    assert metrics.false_words(unsaid(heard, bench.said)).rate <= 10


def test_the_answer_follows_the_word_closely(bench, rom):
    assert np.quantile(delays_ms(rom, bench.commands), 0.95) <= 500


@pytest.mark.parametrize("word", ["stop", "happy"])
def test_a_command_is_spotted_in_talk(bench, rom, word):
    found = [
        spotting.hits(rom, example, word) for example in bench.examples(bench.commands, word, False)
    ]
    assert metrics.Share.of(not times for times in found).rate <= 0.15
    assert bench.false_alarms(rom)[word] <= 1


def test_the_wake_word_is_spotted_in_talk_and_noise(bench):
    rom = load("computer")
    examples = bench.examples(bench.phrases, "computer", True)
    found = [spotting.hits(rom, example, "computer") for example in examples]
    assert metrics.Share.of(not times for times in found).rate <= 0.08
    assert np.quantile([times[0] for times in found if times], 0.95) <= 0.4
    alarms = bench.false_alarms(rom)
    assert alarms.pop("computer", 0) <= 1
    assert alarms.total() <= 1


@pytest.mark.parametrize("pause_s", [0, 0.5])
def test_a_command_after_the_wake_word_is_obeyed(bench, pause_s):
    assert spotting.both_right(bench, load("computer"), pause_s)["in quiet"].rate >= 0.85
