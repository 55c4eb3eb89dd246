"""Levels and worst parts, with tunes whose right answers are known."""

from dataclasses import replace

import numpy as np
import pytest

from stapes.chip.emulator import EmulatorChip
from stapes.chip.pc import PcChip
from stapes.sound.files import RATE
from stapes.teaching.teacher import RomTeacher
from tones import play, teachable, tone_rom

TALK = "badbdabdbadbdb"
NEAR, FAINT = 16000, 1200


@pytest.fixture(params=[PcChip, EmulatorChip])
def kind(request):
    return request.param


def strict(rom, worst_part=40):
    words = tuple(replace(word, worst_part=worst_part) for word in rom.model.words)
    sets = tuple(replace(own, stray_cost=8) for own in rom.model.sets)
    return replace(rom, model=replace(rom.model, words=words, sets=sets))


def obeyed(chip, *parts):
    sound = np.concatenate([play(tune, size) for tune, size in parts])
    return [event for event in chip.listen([sound]) if event.word]


def test_a_near_word_is_answered_promptly_while_fainter_talk_goes_on(kind):
    chip = kind(strict(tone_rom(["abc", "cab"])))
    (event,) = obeyed(chip, (TALK, FAINT), ("abc", NEAR), (TALK, FAINT))
    assert event.word == "abc"
    assert event.time - len(play(TALK + "abc")) / RATE < 0.4


@pytest.mark.parametrize("tune", [TALK + "abc", "abc" + TALK, "bbdabc", "abcdd"])
def test_a_word_amid_the_speakers_own_talk_is_no_match(kind, tune):
    assert not obeyed(kind(strict(tone_rom(["abc", "cab"]))), (tune, NEAR))


def test_a_faint_word_is_forgotten_when_someone_nearer_speaks(kind):
    chip = kind(strict(tone_rom(["abc", "cab"])))
    assert [event.word for event in obeyed(chip, ("abc", FAINT), ("cab", NEAR))] == ["cab"]


def test_a_taught_word_is_heard_after_fainter_talk(kind):
    teacher = RomTeacher(teachable())
    for word in "abc", "cab":
        teacher.keep(word, teacher.hear(word, play(f"...{word}", NEAR)))
    events = obeyed(kind(teacher.rom), (TALK, FAINT), ("abc", NEAR), (TALK, FAINT))
    assert [event.word for event in events] == ["abc"]


@pytest.mark.parametrize("wrong", ["bbdabcabcabcabc", "abcabcddabcabc", "abcabcabcabcdd"])
def test_one_wrong_part_fails_a_word_whose_sum_would_pass(kind, wrong):
    rom = tone_rom(["abcabcabcabc"], tokens=20)
    assert obeyed(kind(strict(rom)), ("abcabcabcabc", NEAR))
    assert obeyed(kind(strict(rom, 255)), (wrong, NEAR))
    assert not obeyed(kind(strict(rom)), (wrong, NEAR))
