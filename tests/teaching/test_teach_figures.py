"""The shipped `teach` ROM on the corpus's dev/ folders: the least that each release must reach."""

from functools import cache

import pytest

from benchmarks import teaching
from stapes.rom import load
from stapes.sound.files import find_sounds, read


@pytest.mark.parametrize("name", teaching.SETS)
def test_two_takes_teach_a_word(corpus, name):
    tally = teaching.Tally()
    for voice in teaching.voices(corpus, name):
        teaching.count_words(tally, load("teach"), voice, set(), None)
    assert tally.share("closed-set") >= 0.95
    assert tally.share("half taught: accepted") >= 0.88
    assert tally.share("half taught: the rest rejected") >= 0.88
    assert tally.share("takes refused") < 0.03


@cache
def password_figures(corpus, name):
    tally, people = teaching.Tally(), teaching.voices(corpus, name)
    noises = [read(path) for path in find_sounds(corpus / "noise" / "dev")]
    equal_error_rate = teaching.count_passwords(tally, load("teach"), people, noises, 6)
    return {EQUAL_ERROR: equal_error_rate} | {what: tally.share(what) for what in list(LIMITS)[1:]}


EQUAL_ERROR = "equal error rate"
LIMITS = {
    EQUAL_ERROR: 0.05,
    "strict: owner refused": 0.15,
    "strict: impostors accepted": 0.02,
    "three other words accepted": 0,
    "noise and silence accepted": 0,
}
# These limits are not met. Each is held to what it is today as well, so that the expected failure
# cannot hide its getting worse.
SHORT = {
    ("arabic", EQUAL_ERROR): 0.073,
    ("arabic", "strict: owner refused"): 0.251,
    ("takes", EQUAL_ERROR): 0.067,
}
NOT_MET = pytest.mark.xfail(reason="this limit is not met yet", strict=True)


@pytest.mark.xdist_group("passwords")
@pytest.mark.parametrize(
    ("name", "what", "limit"),
    [
        pytest.param(name, what, limit, marks=[NOT_MET] * ((name, what) in SHORT))
        for name in ("arabic", "takes")
        for what, limit in LIMITS.items()
    ]
    + [(*case, today) for case, today in SHORT.items()],
)
def test_a_password_opens_for_its_owner_and_not_for_others(corpus, name, what, limit):
    assert password_figures(corpus, name)[what] <= limit
