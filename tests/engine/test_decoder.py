from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from stapes.chip.emulator import EmulatorChip
from stapes.chip.pc import PcChip
from stapes.errors import StapesError
from stapes.sound.files import RATE
from stapes.toolchain.source import abi, layout
from stapes.vocabulary.sets import Set, Vocabulary
from tones import play, tone_rom

WORDS = ["abc", "cab", "bd"]
WAKE = Vocabulary(
    (Set("asleep", {"dad": "awake"}), Set("awake", {"abc": "asleep", "cab": "awake"}, 2)), "spot"
)
SECOND = "." * 8


def heard(chip, tune):
    return [event.word for event in chip.listen([play(tune)])]


@pytest.fixture(params=[PcChip, EmulatorChip])
def kind(request):
    return request.param


def test_each_utterance_between_pauses_gives_one_event(kind):
    assert heard(kind(tone_rom(WORDS)), "..abc...dcd...cab...bd") == ["abc", None, "cab", "bd"]


def test_silence_gives_no_event_even_with_a_dc_offset(kind):
    assert list(kind(tone_rom(WORDS)).listen([np.full(RATE, 9000, np.int16)])) == []


def test_the_answer_comes_after_the_pause_and_a_files_end_ends_its_word():
    chip = PcChip(tone_rom(WORDS))
    assert [event.time for event in chip.listen([play("abc....")])] == [
        pytest.approx(0.56, abs=0.05)
    ]
    assert [event.time for event in chip.listen([play("abc")])] == [0.36]


def test_a_word_inside_a_long_utterance_is_no_match_but_is_spotted(kind):
    chip = kind(tone_rom(["abc"]))
    (event,) = chip.listen([play("dcdcdadabcdadcdada")])
    assert (event.word, event.best) == (None, "abc")
    chip.tune("spot")
    assert heard(chip, "dcdcdadabcdadabcabc...dcd") == ["abc"] * 3


def test_two_words_that_score_alike_are_no_match():
    assert heard(PcChip(tone_rom(["abc", "abbc"])), "abc") == [None]


@pytest.mark.parametrize("mode", ["word", "spot"])
def test_sensitivity_moves_the_threshold_both_ways(mode):
    def words(threshold, sensitivity):
        chip = PcChip(tone_rom(["abc", "dd"], threshold, threshold))
        chip.tune(mode, sensitivity)
        return [word for word in heard(chip, "abc") if word]

    edge = max(threshold for threshold in range(20, 80) if words(threshold, 0))
    assert (words(edge + 4, 1), words(edge + 4, 2)) == ([], ["abc"])
    assert (words(edge - 4, -2), words(edge - 4, -3)) == (["abc"], [])


@pytest.mark.parametrize("pause", ["", "....."])
def test_a_command_is_obeyed_only_after_the_wake_word(kind, pause):
    tune = f"abc..cab..dad{pause}abc..abc"
    assert heard(kind(tone_rom(WAKE)), tune) == ["dad", "abc"]


def test_a_set_times_out_and_each_of_its_words_restarts_the_time(kind):
    chip = kind(tone_rom(WAKE))
    assert heard(chip, f"dad{SECOND}cab{SECOND}cab{SECOND}abc") == ["dad", "cab", "cab", "abc"]
    assert heard(chip, f"dad{SECOND * 3}abc") == ["dad"]


def test_a_time_out_lets_a_word_finish_but_does_not_wait_for_endless_talk():
    sets = Set("asleep", {"cad": "awake"}), Set("awake", {"dca": "asleep"}, 2)
    chip = PcChip(tone_rom(Vocabulary(sets, "spot")))
    assert heard(chip, "cad" + "." * 15 + "dca") == ["cad", "dca"]
    assert "dca" not in heard(chip, "cad" + "b" * 30 + "dca")


def test_a_doubtful_command_is_obeyed_after_a_wait_and_a_worse_one_is_not(kind):
    def events(threshold, tune):
        rom = tone_rom(WAKE, threshold)
        return [
            (event.word, event.time) for event in kind(rom).listen([play(f"dad.{tune}{SECOND}")])
        ]

    sure = events(8, "abc")[1]
    limits = [limit for limit in range(30, 70, 4) if events(limit, "abc")[1:] != [sure]]
    word, time = events(limits[0], "abc")[1]
    assert word == "abc" and time > sure[1] + 0.2
    assert events(limits[0] + 12, "abc")[1:] == []


def test_sets_lead_on_in_word_mode_too():
    chip = PcChip(tone_rom(WAKE))
    chip.tune("word")
    assert heard(chip, "abc...dad...abc...abc") == [None, "dad", "abc", None]


def test_the_application_switches_sets_while_listening(kind):
    chip = kind(tone_rom(WAKE))
    chip.feed(play("ab"))
    chip.enter("awake")
    assert [event.word for event in chip.feed(play("..cab.."))] == ["cab"]
    assert chip.active_set == "awake"
    chip.reset()
    assert chip.active_set == "asleep"


def test_a_set_number_past_the_last_is_ignored():
    chip = EmulatorChip(tone_rom(WAKE))
    chip._poke(abi.A_ENTER, 3)
    assert [event.word for event in chip.feed(play(".dad.."))] == ["dad"]


def test_words_cost_no_ram_and_are_heard_with_far_fewer_tokens_than_states(kind):
    words = ["".join(tune) for tune in permutations("abcd")]
    rom = tone_rom(words)
    assert rom.arena_bytes == tone_rom(["abcd"]).arena_bytes
    assert heard(kind(rom), "...".join(words[::5])) == words[::5]


def test_a_phrase_may_have_a_pause_between_its_words_but_no_other_speech():
    chip = PcChip(tone_rom(["ab cd", "ab dc", "cb dc"]))
    assert heard(chip, "abcd...ab.dc...abacacacdc") == ["ab cd", "ab dc", None]


@pytest.mark.parametrize(
    "ask", [lambda c: c.enter("dozing"), lambda c: c.tune("shout"), lambda c: c.tune(None, 11)]
)
def test_an_impossible_setting_is_refused(ask):
    with pytest.raises(StapesError):
        ask(PcChip(tone_rom(WAKE)))


@pytest.mark.parametrize("mode", ["word", "spot"])
def test_counters_that_run_for_minutes_do_not_change_the_next_answer(mode):
    chip = PcChip(tone_rom(WORDS))
    chip.tune(mode)
    fresh = list(chip.listen([play("abc...")]))
    events = list(chip.listen([play("dc" * 1000), play("." * 1000), play("abc...")]))
    assert [event.word for event in events if event.word] == ["abc"]
    assert events[-1].confidence == pytest.approx(fresh[0].confidence, abs=0.03)


@pytest.mark.parametrize(("brief", "answer"), [(0, None), (layout.STATE_SKIPPABLE, "abc dab")])
def test_a_brief_last_state_may_be_skipped_on_the_way_to_the_next_word(kind, brief, answer):
    rom = tone_rom(["abc dab"], threshold=80)
    (start, *rest), word_set = rom.model.sets[0].graph, rom.model.sets[0]
    (arc,) = start.arcs
    arc = replace(arc, chain=(*arc.chain[:-1], arc.chain[-1] | brief))
    sets = (replace(word_set, graph=(replace(start, arcs=(arc,)), *rest)),)
    chip = kind(replace(rom, model=replace(rom.model, sets=sets)))
    assert heard(chip, "abcdab...abdab") == ["abc dab", answer]


def test_one_token_follows_words_for_as_long_as_they_are_alike(kind):
    words = ["abab" + ending for ending in ("c", "d", "cd", "dc", "ac", "ad", "ca", "da")]
    assert heard(kind(tone_rom(words, 0, tokens=5)), "...".join(words)) == words
