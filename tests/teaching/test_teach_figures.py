"""The shipped `teach` ROM keeps a part of its figures, on two speakers of each set."""

import pytest

from benchmarks import teaching
from stapes.rom import load
from stapes.sound.files import find_sounds, read


@pytest.mark.parametrize("name", teaching.SETS)
def test_two_takes_teach_a_word(corpus, name):
    tally = teaching.Tally()
    for voice in teaching.voices(corpus, name, 2):
        fewer = {word: takes[:6] for word, takes in voice.items()}
        teaching.count_words(tally, load("teach"), fewer, set(), None)
    assert tally.share("closed-set") >= 0.95
    assert tally.share("takes refused") < 0.03


_MIS_CUT = pytest.mark.xfail(reason="one speaker's clips are cut across words", strict=True)


@pytest.mark.parametrize("name", ["arabic", pytest.param("takes", marks=_MIS_CUT)])
def test_a_password_opens_for_its_owner_and_not_for_others(corpus, name):
    tally, people = teaching.Tally(), teaching.voices(corpus, name, 3)
    noises = [read(path) for path in find_sounds(corpus / "noise" / "dev")[:3]]
    assert teaching.count_passwords(tally, load("teach"), people, noises, 4) <= 0.05
    assert tally.share("strict: owner refused") <= 0.15
    assert tally.share("three other words accepted") == 0
    assert tally.share("noise and silence accepted") == 0
