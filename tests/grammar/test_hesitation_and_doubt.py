"""Pauses, wildcards and slots' confidences in the engine, with ROMs whose words are tunes."""

from dataclasses import replace

import numpy as np
import pytest

from stapes.chip.emulator import EmulatorChip
from stapes.chip.pc import PcChip
from stapes.errors import StapesError
from stapes.rom import Rom
from stapes.sound.files import RATE
from stapes.vocabulary.file import read_vocabulary
from stapes.vocabulary.sets import Pauses
from sung import LAMP, sung_rom


def heard(rom, sound):
    """The events, which the Thumb code must give too."""
    events = list(PcChip(rom).listen([sound]))
    assert list(EmulatorChip(rom).listen([sound])) == events
    return events


@pytest.mark.parametrize(("text", "pause_s"), [("go", 0.52), ("turn on", 1.2), ("turn", 2.4)])
def test_the_wait_depends_on_what_may_follow(text, pause_s):
    rom, sing = sung_rom({"g": "public <a> = go | turn on [two];"}, pauses=Pauses())
    (event,) = heard(rom, np.pad(said := sing(text), (0, 3 * RATE)))
    assert event.time - len(said) / RATE == pytest.approx(pause_s, abs=0.13)


def test_a_speaker_may_stop_to_think():
    rom, sing = sung_rom({"lamp": LAMP}, pauses=Pauses())
    (event,) = heard(rom, sing(f"turn {'.' * 16} on {'.' * 8} two"))
    assert event.slots == {"state": "on", "level": 2}


def test_the_engine_picks_slots_out_of_other_sound():
    text = "public <x> = go && [<1-3> {n}] && ...; public <y> = stop && [<1-3> {n}] && ...;"
    rom, sing = sung_rom({"g": text})
    (event,) = heard(rom, sing("cccc two ccc stop cccccc"))
    assert (event.word, event.slots) == ("two stop", {"n": 2, "template": "y"})


def confusable(body, behind):
    """A ROM in which "left" has the tune of "right", and costs `behind` more."""
    rom, sing = sung_rom({"g": f"public <a> = {body};"})
    words, own = rom.symbols["words"].split(" "), rom.model.sets[0]
    named = {words[arc.label].split("\t")[0]: arc.chain for node in own.graph for arc in node.arcs}

    def changed(arc):
        is_left = arc.chain == named["left"]
        return replace(arc, chain=named["right"], cost=behind) if is_left else arc

    graph = tuple(replace(node, arcs=tuple(map(changed, node.arcs))) for node in own.graph)
    return Rom("g", replace(rom.model, sets=(replace(own, graph=graph),), tokens=16)), sing


@pytest.mark.parametrize(
    "body", ["<1-3> {n} (left | right) {way}", "(left | right) {way} then <1-3> {n}"]
)
def test_a_slot_is_as_sure_as_its_rival_was_far_behind(body):
    found = []
    for behind in 1, 6, 14, 40:
        rom, sing = confusable(body, behind)
        (event,) = heard(rom, sing("right then two" if "then" in body else "two right"))
        found.append(event.confidences)
    toss_up, *others = found
    assert toss_up == {} and len({own["n"] for own in others}) == 1
    assert 0.5 < others[0]["way"] < others[1]["way"] < others[2]["way"] == 0.98


def test_doubt_about_words_that_fill_no_slot_costs_nothing():
    rom, sing = confusable("go (left | right) <1-3> {n}", 1)
    (event,) = heard(rom, sing("go right two"))
    assert event.confidences == {"n": 0.98}


@pytest.fixture
def pauses(tmp_path):
    def pauses(lines, kind='grammar = "digits"'):
        (path := tmp_path / "v.toml").write_text(f"[sets.pin]\n{kind}\n{lines}\n")
        own = read_vocabulary(path).sets[0]
        return tuple(own.pauses)

    return pauses


def test_a_vocabulary_file_sets_the_pauses_and_keeps_them_in_order(pauses):
    assert pauses("pause = 1") == (1, 1, 1)
    assert pauses("pause.may_go_on = 3") == (0.52, 3, 3)
    assert pauses("pause = {must_go_on = 1, finished = 0.3}") == (0.3, 1, 1)


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        ("pause = 800", "line 3: pause must be a number from 0.2 to 8"),
        ("pause.finishd = 1", "finished"),
        ("pause = {finished = 2, may_go_on = 1}", "longer than the next"),
    ],
)
def test_a_wrong_pause_is_explained(pauses, lines, problem):
    with pytest.raises(StapesError, match=problem):
        pauses(lines)


def test_only_a_grammar_has_pauses(pauses):
    with pytest.raises(StapesError, match="only a set with a grammar"):
        pauses("pause = 1", 'words = ["go"]')
