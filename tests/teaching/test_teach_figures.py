"""The shipped `teach` ROM on the corpus's dev/ folders: the least that each release must reach."""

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


_MIS_CUT = pytest.mark.xfail(reason="one speaker's clips are cut across words", strict=True)


@pytest.mark.parametrize("name", ["arabic", pytest.param("takes", marks=_MIS_CUT)])
def test_a_password_opens_for_its_owner_and_not_for_others(corpus, name):
    tally, people = teaching.Tally(), teaching.voices(corpus, name)
    noises = [read(path) for path in find_sounds(corpus / "noise" / "dev")]
    assert teaching.count_passwords(tally, load("teach"), people, noises, 6) <= 0.05
    assert tally.share("strict: owner refused") <= 0.15
    assert tally.share("strict: impostors accepted") <= 0.02
    assert tally.share("three other words accepted") == 0
    assert tally.share("noise and silence accepted") == 0
