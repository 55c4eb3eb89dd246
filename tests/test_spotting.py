import json

import pytest

from stapes.cli.main import main
from stapes.errors import StapesError
from stapes.report.advice import warnings
from stapes.rom import save
from stapes.sound.files import wav_bytes
from stapes.sound.labels import Label, read_labels
from stapes.training.train import Trained
from stapes.vocabulary.pronounce import pronounce
from stapes.vocabulary.sets import Set, Vocabulary
from tones import play, tone_rom

# "abc" ends at 1.32 s and at 3.0 s, and "bd" at 4.3 s.
TALK = "dcdcdadaabc" + "dadcdadcdad" + "abc" + "dadcdada" + "bbd" + "cdc"


@pytest.fixture
def place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tone_rom(["abc", "bd"]).model, tmp_path / "t.rom")
    for name, tune in [("clips/abc/1", "dabcd"), ("clips/abc/2", "dadc"), ("long/day/talk", TALK)]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.wav").write_bytes(wav_bytes(play(tune)))
    return tmp_path


def evaluated(capsys, *arguments):
    assert main(["eval", "t.rom", *arguments, "--mode", "spot", "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_eval_gives_misses_against_false_alarms_and_each_alarm(place, capsys):
    result = evaluated(capsys, "clips", "--other", "long", "--report", "page.html")
    assert result["missed"] == 0.5
    assert [alarm["word"] for alarm in result["false_alarms"]] == ["abc", "abc", "bd"]
    strict, *_, keen = result["curve"]
    assert strict["per_hour"] < result["false_words_per_hour"] <= keen["per_hour"]
    low, high = result["intervals"]["false_words_per_hour"]
    assert low < 3 * 3600 / (0.12 * len(TALK)) < high
    page = (place / "page.html").read_text(encoding="utf-8")
    assert page.count("<audio") == 3 + 1
    assert "misses against false alarms" in page


def test_a_keyword_in_the_transcript_excuses_one_event(place, capsys):
    (place / "long/transcripts.tsv").write_text("path\ttext\nday/talk.wav\tsome ABC and bd\n")
    result = evaluated(capsys, "clips", "--other", "long")
    assert [alarm["word"] for alarm in result["false_alarms"]] == ["abc"]


def test_labels_beside_a_long_recording_stand_for_clips(place, capsys):
    (place / "long/day/talk.txt").write_text("0.96\t1.32\tabc\n2\t2.2\tbd\n2.6\t3\tcough\n")
    result = evaluated(capsys, "long/day")
    assert (result["clips"], result["missed"]) == (2, 0.5)
    assert [alarm["word"] for alarm in result["false_alarms"]] == ["abc", "bd"]


def test_the_fixture_heeds_labels_and_transcripts_as_eval_does(place, stapes_chip):
    (place / "long/day/talk.txt").write_text("0.96\t1.32\tabc\n")
    (place / "long/day/transcripts.tsv").write_text("talk.wav\tbd\n")
    chip = stapes_chip("t.rom", on="pc")
    chip.chip.tune("spot")
    result = chip.check("long/day", min_accepted=1)
    assert [other.answers for other in result.others] == [["abc"]]


def test_a_long_recording_with_no_clips_and_no_labels_fails(place):
    assert main(["eval", "t.rom", "long/day", "--mode", "spot"]) == 1


def test_listen_writes_labels_and_never_over_others(place, capsys):
    command = ["listen", "t.rom", "long", "clips", "--mode", "spot", "--labels", "out"]
    assert main(command) == 0
    labels = read_labels(place / "out/long/day/talk.wav.txt")
    assert [label.text for label in labels] == ["abc", "abc", "bd"]
    assert labels[1].start < 2.8 < labels[1].end
    assert read_labels(place / "out/clips/abc/2.wav.txt") == []
    (place / "out/long/day/talk.wav.txt").write_text("mine")
    assert main(command) == 1
    assert (place / "out/long/day/talk.wav.txt").read_text() == "mine"


def test_labels_keep_their_folder_when_it_is_the_archives_only_one(place):
    assert main(["listen", "t.rom", "long", "--mode", "spot", "--labels", "out"]) == 0
    assert list(place.glob("out/**/*.txt")) == [place / "out/day/talk.wav.txt"]


def test_eval_enters_the_set_that_holds_a_clips_word(place, capsys):
    sets = (Set("asleep", {"dad": "awake"}), Set("awake", {"abc": "asleep"}, 2))
    save(tone_rom(Vocabulary(sets, "spot")).model, place / "t.rom")
    (place / "clips/abc/2.wav").unlink()
    assert evaluated(capsys, "clips")["words"]["abc"]["missed"] == 0


@pytest.mark.parametrize(
    "content",
    [
        "1.5\t2\tlights on\n",
        "\ufeff1,500000\t2,000000\tlights on\r\n\\\t80\t900\r\n\r\n",
        "1.5 2 lights on",
        '1.5\t2\t"lights\xa0 on"',
    ],
)
def test_labels_read_the_same_however_they_were_saved(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content.encode())
    assert read_labels(tmp_path / "a.txt") == [Label(1.5, 2, "lights on")]


def test_a_labels_time_may_have_its_thousands_grouped(tmp_path):
    (tmp_path / "a.txt").write_bytes("1\xa0200,5\t1\u202f201\tgo".encode())
    assert read_labels(tmp_path / "a.txt") == [Label(1200.5, 1201, "go")]


@pytest.mark.parametrize("line", ["some notes", "3\t2\tgo", "1", "nan\tnan\tgo"])
def test_a_line_that_is_no_label_is_named(tmp_path, line):
    (tmp_path / "a.txt").write_text(f"1\t2\tgo\n{line}\n")
    with pytest.raises(StapesError, match=r"a\.txt, line 2"):
        read_labels(tmp_path / "a.txt")


def test_training_warns_of_short_keywords_and_of_alike_words_in_one_set():
    sets = (
        Set("asleep", {"computer": "awake", "go": "awake"}),
        Set("awake", {"no": "asleep", "stop": "asleep", "top": "asleep"}, 2),
    )
    vocabulary = Vocabulary(sets, "spot")
    seconds = dict(zip(vocabulary.words, [0.7, 0.3, 0.3, 0.5, 0.5], strict=True))
    spelt = {word: pronounce(word, {}) for word in seconds}
    short, alike = warnings(vocabulary, Trained(tone_rom(["a"]).model, [], 0, seconds, spelt), None)
    assert 'speech: "go" (0.30 s).' in short
    assert 'alike: "stop" and "top".' in alike


def test_a_word_that_hides_in_another_is_said_to_be_inside_it():
    vocabulary = Vocabulary((Set("main", {"seven oh five": "main", "no": "main"}),), "word")
    spelt = {word: pronounce(word, {}) for word in vocabulary.words}
    trained = Trained(tone_rom(["a"]).model, [], 0, dict.fromkeys(spelt, 0.5), spelt)
    (alike,) = warnings(vocabulary, trained, None)
    assert '"no", which can be heard inside "seven oh five".' in alike
