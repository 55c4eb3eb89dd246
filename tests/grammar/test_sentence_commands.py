"""Sentences in `listen`, `eval` and the pytest fixture, with ROMs whose words are tunes."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from stapes.board.outputs import rule_for
from stapes.board.profile import load_profile
from stapes.chip.emulator import EmulatorChip
from stapes.chip.pc import PcChip
from stapes.cli.main import main
from stapes.errors import StapesError
from stapes.rom import load, save
from stapes.sound.files import wav_bytes
from stapes.sound.labels import read_labels
from stapes.vocabulary.sets import Pauses
from sung import LAMP, sung_rom
from tones import tone_rom

WAKE = "dcd"
STRAY = "c" * 12


@pytest.fixture
def record(tmp_path, monkeypatch):
    """Saves lamp.rom, and wake.rom with the same grammar behind a wake word."""
    monkeypatch.chdir(tmp_path)
    for name, wake in [("lamp", None), ("wake", WAKE)]:
        rom, sing = sung_rom({"lamp": LAMP}, wake)
        save(rom.model, Path(f"{name}.rom"))

    def record(name, sung, transcript=None):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(wav_bytes(sing(f".. {sung}")))
        if transcript is not None:
            with (path.parent / "transcripts.tsv").open("a", encoding="utf-8") as table:
                table.write(f"{path.name}\t{transcript}\n")

    return record


@pytest.fixture
def said(record):
    """13 words. One is changed, two are lost, and the last transcript is not in the grammar."""
    record("said/a.wav", "turn on two", "Turn on 2.")
    record("said/b.wav", "turn on", "turn off")
    record("said/c.wav", STRAY, "turn on")
    record("said/d.wav", "go ....... turn off three ....... turn on", "go, turn off 3, turn on")
    record("other/a.wav", STRAY)
    record("other/b.wav", "go")


def printed(capsys, line, status=0):
    assert main(line.split()) == status
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_listen_gives_slots_for_a_sentence_and_none_for_a_plain_word(record, capsys):
    record("a.wav", f"{WAKE} . turn on two")
    wake, sentence = printed(capsys, "listen wake.rom a.wav --json")
    assert wake["word"] == WAKE and "slots" not in wake
    assert sentence["word"] == sentence["best"] == "turn on two"
    assert sentence["slots"] == {"state": "on", "level": 2}
    main(["listen", "wake.rom", "a.wav", "--labels", "out"])
    assert '{"state": "on", "level": 2}' in capsys.readouterr().out
    first, label = read_labels(Path("out/a.wav.txt"))
    assert label.text == "turn on two" and first.end <= label.start < 1


def test_no_match_has_no_slots_and_is_never_near_the_wake_word(record, capsys):
    record("a.wav", f"{WAKE} ..... {STRAY} ....... stop dddddd")
    # With more paths, one long tone would be near to any tune that has it.
    save(replace(load("wake.rom").model, tokens=5, links=4), Path("wake.rom"))
    _, far, near = printed(capsys, "listen wake.rom a.wav --mode word --json")
    assert (far["word"], far["best"], far["slots"]) == (None, "", {})
    assert (near["word"], near["best"], near["slots"]) == (None, "stop", {})


def test_a_files_end_outlasts_the_longest_pause_in_the_emulator_as_on_the_pc():
    rom, sing = sung_rom({"lamp": LAMP}, pauses=Pauses(0.4, 2, 2))
    (event,) = PcChip(rom).listen([sing("stop")])
    assert event.slots == {"why": '<é> "x" *', "all": True}
    assert list(EmulatorChip(rom).listen([sing("stop")])) == [event]


def test_eval_counts_errors_over_all_of_a_files_sentences(said, capsys):
    (result,) = printed(capsys, "eval lamp.rom said --other other --json --report page.html")
    assert [result[name] for name in ("words_said", "substitutions", "deletions")] == [13, 1, 2]
    assert (result["word_error"], result["sentence_error"]) == (3 / 13, 0.5)
    assert (result["in_grammar"], result["slots_right"], result["rejected"]) == (3, 1 / 3, 0.5)
    low, high = result["intervals"]["word_error"]
    assert low < 3 / 13 < high
    assert [wrong["said"] for wrong in result["mistakes"]] == ["turn off", "turn on", None]
    page = Path("page.html").read_text(encoding="utf-8")
    assert page.count("<audio") == 3 and "23.1%" in page


def test_eval_enters_a_grammar_unless_the_transcript_has_its_wake_word(record, capsys):
    record("said/a.wav", "turn off", "turn off")
    record("said/b.wav", f"{WAKE} . turn on one", f"{WAKE}, turn on one")
    (result,) = printed(capsys, "eval wake.rom said --json")
    assert (result["word_error"], result["in_grammar"], result["slots_right"]) == (0, 2, 1)


def test_a_wake_word_is_still_measured_on_its_own_folder(record, capsys):
    record(f"clips/{WAKE}/a.wav", WAKE)
    (result,) = printed(capsys, "eval wake.rom clips --json")
    assert (result["accepted"], result["notes"]) == (1, [])


def test_a_table_may_lie_elsewhere_and_what_it_leaves_out_is_named(said, capsys):
    Path("t.tsv").write_text("a.wav\tturn on two\nc.wav\t\n")
    (result,) = printed(capsys, "eval lamp.rom said --transcripts t.tsv --json")
    assert (result["clips"], result["others"], result["word_error"]) == (1, 1, 0)
    assert "c.wav" in result["notes"][0] and "b.wav, d.wav" in result["notes"][1]


@pytest.mark.parametrize(
    ("option", "met", "broken"),
    [
        ("--max-word-error", "24%", "23%"),
        ("--max-sentence-error", "50%", "49%"),
        ("--min-slots", "33%", "34%"),
    ],
)
def test_a_limit_on_sentences_fails_the_build_once_it_is_broken(said, option, met, broken):
    statuses = [main(["eval", "lamp.rom", "said", option, limit]) for limit in (met, broken)]
    assert statuses == [0, 1]


@pytest.mark.parametrize(
    ("line", "table", "message"),
    [
        ("lamp.rom other", "", "transcripts.tsv does not exist"),
        ("lamp.rom nowhere", "", "nowhere does not exist"),
        ("lamp.rom said --transcripts t.tsv", "path\ttext\n", "has no transcripts"),
        ("lamp.rom said --transcripts t.tsv", "gone.wav\tgo\n", "gone.wav"),
        ("lamp.rom said --transcripts t.tsv", "a.wav\tgo\na.wav\tstop\n", "line 2, has other"),
        ("lamp.rom said --transcripts t.tsv", "a.wav\t灯\n", "a.wav"),
        ("lamp.rom said --transcripts t.tsv --min-slots 0.5", "a.wav\thello\n", "no transcript"),
        ("lamp.rom said --min-accepted 5%", "", "no limit for sentences"),
        ("plain.rom said --transcripts t.tsv", "a.wav\tgo\n", "plain.rom has none"),
    ],
)
def test_a_mistake_fails_with_its_cause(said, capsys, line, table, message):
    save(tone_rom(["abc"]).model, Path("plain.rom"))
    Path("t.tsv").write_text(table, encoding="utf-8")
    assert main(["eval", *line.split()]) == 1
    assert message in capsys.readouterr().err


def test_eval_fails_when_no_sentence_can_be_read(record, capsys):
    record("said/a.wav", "go", "go")
    Path("said/a.wav").write_bytes(b"")
    (result,) = printed(capsys, "eval lamp.rom said --json", 1)
    assert result["word_error"] is None and len(result["unreadable"]) == 1


def test_the_fixture_gives_slots_and_checks_transcripts(said, stapes_chip):
    chip = stapes_chip("lamp.rom", on="pc")
    assert chip.words("said/d.wav") == ["go", "turn off three", "turn on"]
    assert chip.slots("said/d.wav") == [{}, {"state": "off", "level": 3}, {"state": "on"}]
    with pytest.raises(pytest.fail.Exception, match='"turn off" heard as "turn on"'):
        chip.check("said", max_word_error=0.1)


def test_a_pin_rule_takes_a_sentence_however_it_is_typed_and_no_other():
    rom, profile = sung_rom({"lamp": LAMP})[0], load_profile("pico-inmp441")
    for typed, word in [("Turn on 2", "turn on two"), ("Lamp", "lamp")]:
        assert rule_for(f"{typed}=15:set", rom, profile, False).word == word
    with pytest.raises(StapesError, match="turn up"):
        rule_for("turn up=15:set", rom, profile, False)


def test_a_pin_rule_takes_only_values_that_its_slots_can_have():
    rom, profile = sung_rom({"lamp": LAMP})[0], load_profile("pico-inmp441")

    def slots(text):
        return rule_for(f"{text}=15:set", rom, profile, False).slots

    assert slots("{ State = ON } {level=2}") == {"state": "on", "level": 2}
    assert slots("{all=True}") == {"all": True}
    for text, problem in {
        "{state=go}": 'never "go"',
        "{level=4}": 'never "4"',
        "{stat=on}": "state",
        "{state}": "write a rule like",
        "{state=on}{state=off}": "twice",
    }.items():
        with pytest.raises(StapesError, match=problem):
            slots(text)
    with pytest.raises(StapesError, match=r"{state=on}"):
        rule_for("state=on=15:set", rom, profile, False)
