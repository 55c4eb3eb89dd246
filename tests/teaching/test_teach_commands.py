"""`teach`, `enroll`, `verify` and `taught`, on ROM files whose words are tunes."""

from dataclasses import replace

import numpy as np
import pytest

from stapes.chip import open_chip
from stapes.errors import StapesError
from stapes.rom import load, save
from stapes.teaching.teacher import RomTeacher
from stapes.vocabulary.sets import Set, Vocabulary
from taught_roms import PASSWORD, TUNES, heard, other_network, record, take, taught, teachable
from tones import play, tone_rom


def test_taught_words_are_heard_everywhere_and_count_in_the_budget(stapes, words):
    stapes("teach", words, "-o", "my.rom")
    assert "3 of 60 taught words" in stapes.out and stapes.err == ""
    for place in ("pc", "emulator"):
        events = stapes("listen", "my.rom", words, "--on", place, "--json")
        assert [event["word"] for event in events] == sorted([*TUNES] * 2)
    assert stapes("eval", "my.rom", words, "--json")[0]["accepted"] == 1
    stapes("listen", "my.rom", words, "--labels", "labels")
    rom = load("my.rom")
    assert stapes("budget", "my.rom", "--json")[0]["rom_bytes"] == len(rom.image) + len(rom.table)
    assert all(name.encode() in rom.table for name in TUNES)


def test_teaching_again_adds_new_takes_and_no_duplicates(stapes, words, tmp_path):
    stapes("teach", words, "-o", "my.rom")
    first = (tmp_path / "my.rom").read_bytes()
    stapes("teach", words, "-o", "my.rom")
    assert (tmp_path / "my.rom").read_bytes() == first
    record(tmp_path / "more" / "Lights_On" / "slow.wav", take("ddaadd"))
    record(tmp_path / "more" / "once" / "1.wav", take("bdb"))
    stapes("teach", "more", "-o", "my.rom")
    listed = {one["name"]: one["used"] for one in stapes("taught", "my.rom", "--json")}
    assert listed == {"größer": 2, "lights on": 3, "灯 [red]": 2, "once": 1}
    assert heard(load("my.rom"), "bdb") == ["once"]


def test_a_further_take_makes_another_pronunciation_of_a_word_known():
    room = RomTeacher(taught("abc"))
    assert heard(room.rom, "adc") == [None]
    room.keep("abc", room.hear("abc", take("adc")))
    room.keep("abc", room.hear("abc", take("adc", 7000)))
    assert heard(room.rom, "adc") == ["abc"]


@pytest.mark.parametrize(
    ("name", "sound", "doubt"),
    [
        ("größer", take("bdb"), "unlike the first take"),
        ("other", take("dad"), 'too like "lights on"'),
        ("other", take("ab" * 12), "too long"),
        ("other", take("aaab", 40), "too quiet"),
    ],
)
def test_a_doubtful_take_is_warned_of_and_kept(stapes, words, tmp_path, name, sound, doubt):
    stapes("teach", words, "-o", "my.rom")
    record(tmp_path / "more" / name / "odd.wav", sound)
    stapes("teach", "more", "-o", "my.rom")
    assert f"odd.wav is kept, but is {doubt}" in stapes.err
    assert sum(one["used"] for one in stapes("taught", "my.rom", "--json")) == 7


def test_a_click_or_a_breath_beside_the_word_is_left_out():
    room = RomTeacher(teachable())
    gap = play("." * 8)
    messy = np.concatenate([gap, play("d", 30000), gap, take("abc"), gap, play("ddddd", 300), gap])
    room.keep("abc", room.hear("abc", messy))
    assert heard(room.rom, "abc", "ddddd") == ["abc", None]


def test_more_takes_than_fit_are_shared_evenly(stapes, tmp_path):
    save(teachable(table_bytes=500).model, tmp_path / "my.rom")
    for tune in ("abc", "cba", "dad"):
        for number in range(10):
            record(tmp_path / "words" / tune / f"{number}.wav", take(tune, 9000 - 700 * number))
    stapes("teach", "words", "-o", "my.rom")
    assert "more takes than fit" in stapes.err
    used = [one["used"] for one in stapes("taught", "my.rom", "--json")]
    assert min(used) >= 3 and max(used) - min(used) <= 1 and len(load("my.rom").table) <= 500


@pytest.mark.parametrize(
    ("model", "extra", "options", "message"),
    [
        (teachable(words=2), None, [], "the store is full"),
        (teachable(table_bytes=100), None, [], "the store is full"),
        (tone_rom(["abc"]), None, [], "cannot be taught"),
        (teachable(tone_rom(["abc"])), "ABC", [], '"abc" is known already'),
        (teachable(), "x" * 65, [], "cannot be a name"),
        (teachable(), None, ["--set", "nap"], 'no set "nap"'),
        (teachable(), None, ["--wake", "hey"], '"hey" has not been taught'),
    ],
)
def test_what_cannot_be_taught_is_explained_and_the_file_is_unchanged(
    stapes, words, tmp_path, model, extra, options, message
):
    before = save(model.model, tmp_path / "my.rom").image
    if extra:
        record(words / extra / "1.wav", take("bdb"))
    stapes("teach", words, "-o", "my.rom", *options, status=1)
    assert message in stapes.err and (tmp_path / "my.rom").read_bytes() == before


def test_silence_teaches_nothing(stapes, tmp_path):
    record(tmp_path / "words" / "hush" / "1.wav", play("......"))
    stapes("teach", "words", "-o", "my.rom", status=1)
    assert "no speech was heard" in stapes.err and not (tmp_path / "my.rom").exists()


def test_a_rom_with_nothing_taught_answers_no_match(stapes, words):
    events = stapes("listen", "teach", words / "größer", "--json")
    assert [(event["word"], event["best"]) for event in events] == [(None, "")] * 2
    stapes("eval", "teach", words, status=1)
    assert "knows no words" in stapes.err


@pytest.mark.parametrize("trained", [None, tone_rom(["bdbd"])])
def test_a_taught_wake_word_guards_the_others_until_a_time_out(stapes, tmp_path, trained):
    save(teachable(trained).model, tmp_path / "base.rom")
    record(tmp_path / "words" / "hey" / "1.wav", take("dadc"))
    stapes("teach", "words", "--from", "base.rom", "--wake", "Hey", "-o", "my.rom")
    record(tmp_path / "more" / "lamp" / "1.wav", take("acac"))
    stapes("teach", "more", "-o", "my.rom")
    story = record(tmp_path / "s.wav", play(f"acac..bdbd..dadc..acac..bdbd{'.' * 60}acac..bdbd.."))
    told = [event["word"] for event in stapes("listen", "my.rom", story, "--json")]
    assert told == ["hey", "lamp", *["bdbd"] * bool(trained)]
    assert stapes("eval", "my.rom", "more", "--json")[0]["accepted"] == 1


def test_a_word_is_heard_only_in_its_set_and_in_the_first_if_that_is_gone(stapes, words, tmp_path):
    sets = Set("one", {"bdb": "one"}), Set("two", {"bdb": "two"})
    save(teachable(tone_rom(Vocabulary(sets))).model, tmp_path / "my.rom")
    stapes("teach", words, "--set", "two", "-o", "my.rom")
    rom = load("my.rom")
    assert "größer" not in heard(rom, "abc")
    assert [event.word for event in open_chip(rom).listen([take("abc")], "two")] == ["größer"]
    assert heard(teachable().holding(rom.taught().entries), "abc") == ["größer"]


def test_words_are_renamed_forgotten_backed_up_and_restored(stapes, words):
    def names(*arguments):
        return [one["name"] for one in stapes("taught", *arguments, "--json")]

    stapes("teach", words, "-o", "my.rom")
    assert names("my.rom", "--rename", "Lights-On", "lamp") == ["größer", "lamp", "灯 [red]"]
    assert names("my.rom", "--backup", "b.takes", "--forget", "größer") == ["lamp", "灯 [red]"]
    assert heard(load("my.rom"), "abc", "dad") == [None, "lamp"]
    assert names("new.rom", "--restore", "b.takes") == ["größer", "lamp", "灯 [red]"]
    assert heard(load("new.rom"), "abc") == ["größer"]
    stapes("taught", "new.rom", "--backup", "my.rom", status=1)
    stapes("taught", "my.rom", "--forget", "lamp", "--forget", "lump", status=1)
    assert names("my.rom") == ["lamp", "灯 [red]"]
    assert names("my.rom", "--forget-all") == []


def test_a_damaged_take_in_a_file_is_named_and_the_rest_can_be_saved(stapes, tmp_path):
    rom = taught("abc", "cba")
    (tmp_path / "my.rom").write_bytes(rom.image + rom.kept[:99] + b"?" + rom.kept[100:])
    stapes("taught", "my.rom", status=1)
    assert 'a take of "abc" is damaged' in stapes.err
    stapes("taught", "new.rom", "--restore", "my.rom")
    assert heard(load("new.rom"), "cba") == ["cba"]


def test_words_move_to_another_network_or_the_move_is_refused(stapes, words, tmp_path):
    stapes("teach", words, "-o", "my.rom", "--wake", "größer")
    old = load("my.rom")
    newer = other_network(teachable()).model
    save(newer, tmp_path / "teach")
    stapes("taught", "my.rom", "--upgrade")
    new = load("my.rom")
    assert (new.kept, new.members) == (old.kept, old.members) and new.table != old.table
    assert heard(new, "abc..dad") == ["größer", "lights on"]

    mixed = teachable(tone_rom(["bdb"])).model
    kept = save(mixed, tmp_path / "my.rom").kept
    assert heard(save(mixed, tmp_path / "my.rom", kept), "bdb", "cba") == ["bdb", "灯 [red]"]
    assert save(mixed, tmp_path / "none.rom").kept == b""
    for small in (teachable(words=2), tone_rom(["bdb"])):
        with pytest.raises(StapesError, match="has taught words, and the new ROM cannot hold"):
            save(small.model, tmp_path / "my.rom")


@pytest.mark.parametrize("place", ["pc", "emulator"])
def test_verify_gives_a_line_for_every_file(stapes, door, tmp_path, place):
    sounds = [take("ab" + "." * 14 + "cd.da"), take("dcbac"), take("ab.cd"), play("......")]
    files = [record(tmp_path / "tries" / f"{n}.wav", sound) for n, sound in enumerate(sounds)]
    lines = stapes("verify", door, "tries", "--json", "--on", place)
    assert [line["file"] for line in lines] == [str(f.relative_to(tmp_path)) for f in files]
    assert [line["speaker"] for line in lines] == ["ana", "ben", None, None]
    assert [line["accepted"] for line in lines] == [True, True, False, False]
    assert min(line["score"] for line in lines[:2]) > lines[2]["score"] > lines[3]["score"] == 0


def test_listen_shows_a_password_with_the_score_that_verify_gives(stapes, door, tmp_path):
    file = record(tmp_path / "ben.wav", take("dcbac"))
    (line,) = stapes("verify", door, file, "--json")
    stapes("listen", door, file)
    assert stapes.out.endswith(f"ben (score {line['score']})\n")


def test_strictness_moves_the_limit_and_sensitivity_does_not(stapes, door, tmp_path):
    rom, file = load(door), record(tmp_path / "near.wav", take("ab.cd.dac"))
    score = stapes("verify", door, file, "--json")[0]["score"]
    for limit, passing in [(0, 3), (1, 2), (7, 1), (13, 0), (-6, 4)]:
        teaching = replace(rom.model.teaching, verified=score + limit)
        save(replace(rom.model, teaching=teaching), tmp_path / door, rom.kept)
        lines = [
            stapes("verify", door, file, "--json", "--strictness", level)[0]["accepted"]
            for level in ("lenient", "normal", "strict", "strictest")
        ]
        assert lines == [True] * passing + [False] * (4 - passing)
        (event,) = stapes("listen", door, file, "--json", "--sensitivity", 10)
        assert event["word"] == ("ana" if lines[2] else None)


def test_a_new_password_replaces_the_old_and_one_stray_utterance_does_not(stapes, door, tmp_path):
    files = [record(tmp_path / f"{n}.wav", take("bd.bd.ca", 8000 - 999 * n)) for n in range(3)]
    stapes("enroll", "ana", files[0], "-o", door, status=1)
    assert "give 3 utterances" in stapes.err
    stapes("enroll", "Ana", *files, "-o", door)
    lines = stapes("verify", door, files[0], "ana/0.wav", "--json")
    assert [line["speaker"] for line in lines] == ["ana", None]


def test_a_password_is_kept_as_log_energies_and_is_never_heard_as_a_word(stapes, door, words):
    stapes("teach", words, "-o", door)
    rom = load(door)
    assert "ana" not in heard(rom, "abcdda") and rom.passwords == ("ana", "ben")
    utterance = rom.taught().find("ana").takes[0]
    assert utterance.size <= 16 * len(take(PASSWORD + "..")) // 320


def test_a_rom_without_passwords_cannot_verify_or_enroll(stapes, words, tmp_path):
    save(teachable(passwords=0).model, tmp_path / "my.rom")
    for command in [("verify", "my.rom", words), ("enroll", "ana", words, "-o", "my.rom")]:
        stapes(*command, status=1)
        assert "holds no passwords" in stapes.err
    stapes("verify", "teach", words, status=1)
    assert "nobody is enrolled" in stapes.err
