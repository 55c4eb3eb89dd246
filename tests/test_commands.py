"""`listen` and `eval`, on a chip whose answers are known."""

import base64
import io
import json
import wave
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from scripted import NO_MATCH, WORDS, ScriptedChip, record
from stapes.cli import options
from stapes.cli.main import main
from stapes.report.page import MOST_CLIPS
from stapes.sound.files import RATE, wav_bytes

GO, LIGHTS, ODD = WORDS


@pytest.fixture
def stapes(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(options, "load", lambda _: ScriptedChip().rom)
    monkeypatch.setattr(options, "open_chip", lambda *_, **__: ScriptedChip())

    def run(line):
        try:
            status = main(line.split())
        except SystemExit as refusal:
            status = refusal.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def recordings(tmp_path):
    """Accepted: 4 of 4 "go" and 1 of 4 "lights on". One of 4 other sounds gives two words."""
    for number in range(4):
        record(tmp_path / f"words/go/{number}.wav", GO)
    for number, answers in enumerate([[LIGHTS], [ODD], [NO_MATCH], []]):
        record(tmp_path / f"words/Lights_On/{number}.wav", *answers)
    for number, answers in enumerate([[GO, GO], [NO_MATCH], [], []]):
        record(tmp_path / f"other/deep/{number}.wav", *answers)


def test_listen_prints_a_json_line_for_each_event_and_none_for_silence(stapes):
    record(Path("in/a.wav"), GO, NO_MATCH)
    record(Path("in/b.wav"))
    record(Path("c.wav"), ODD)
    ran = stapes("listen rom --json in c.wav")
    first = str(Path("in/a.wav"))
    assert [json.loads(line) for line in ran.out.splitlines()] == [
        {"file": first, "time": 0.5, "word": GO, "best": GO, "confidence": 0.75},
        {"file": first, "time": 1.5, "word": None, "best": GO, "confidence": 0.25},
        {"file": "c.wav", "time": 0.5, "word": ODD, "best": ODD, "confidence": 0.75},
    ]
    assert (ran.status, ran.err) == (0, "")


def test_listen_prints_names_as_they_are_and_mentions_a_silent_file(stapes):
    record(Path("[bold]a.wav"), ODD)
    record(Path("b.wav"))
    lines = stapes("listen rom [bold]a.wav b.wav").out.splitlines()
    assert lines == [f"[bold]a.wav   0.50 s  {ODD} (75%)", "b.wav  nothing heard"]


def test_listen_goes_on_past_a_bad_file_and_then_fails(stapes):
    Path("a.wav").touch()
    record(Path("b.wav"), GO)
    ran = stapes("listen rom . --json")
    assert (ran.status, json.loads(ran.out)["word"]) == (1, GO)
    assert "a.wav is empty" in ran.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("listen rom", "name a sound file"),
        ("listen rom missing.wav", "missing.wav does not exist"),
        ("listen rom empty", "empty holds no sound files"),
        ("eval rom empty", "no clips of the ROM's words"),
        ("eval rom other --json", "no clips of the ROM's words"),
        ("eval rom words/go", "needs a folder of sound files for each word"),
        ("eval rom words --other empty", "empty holds no sound files"),
        ("eval rom words --min-accepted 90", "write it like 90% or 0.9"),
        ("eval rom words --min-accepted nan", "write it like 90% or 0.9"),
        ("eval rom words --max-false-accepts 1", "write 1% or 100%"),
        ("eval rom words --max-false-per-hour nan", "is not a rate"),
        ("eval rom words --report words/go/0.wav", "ends in .html"),
        ("eval rom words --report missing/a.html", "missing does not exist"),
        ("lisen", "invalid choice"),
    ],
)
def test_a_mistake_fails_with_its_cause_and_no_result(stapes, recordings, line, message):
    Path("empty").mkdir()
    ran = stapes(line)
    assert ran.status and message in ran.err and not ran.out


def test_eval_measures_accuracy_rejection_and_confusions(stapes, recordings):
    ran = stapes("eval rom words --other other --json")
    result = json.loads(ran.out)
    assert ran.status == 0
    expected = {"clips": 8, "accepted": 5 / 8, "closed_set": 5 / 8, "wrong_word": 1 / 8}
    expected |= {"others": 4, "rejected": 3 / 4, "false_words_per_hour": 2 * 3600 / 5}
    assert {name: result[name] for name in expected} == expected
    lights = {"clips": 4, "accepted": 0.25, "closed_set": 0.25, "missed": 0.75}
    assert result["words"][LIGHTS] == lights
    assert [tuple(pair.values()) for pair in result["confusions"]] == [
        (LIGHTS, ODD, 1, 1),
        (LIGHTS, GO, 1, 0),
    ]
    assert f"Not tested, for want of clips: {ODD}" in ran.err


def test_eval_prints_the_same_figures_for_people(stapes, recordings):
    out = stapes("eval rom words --other other").out
    rows = [" ".join(line.split()) for line in out.splitlines()]
    assert "lights on 4 25.0% 25.0%" in rows
    assert f"lights on {ODD} 1 1" in rows
    assert "accepted 62.5% 24.5% to 91.5% 5 of 8 clips gave the right word" in rows
    assert any(row.startswith("rejected 75.0%") for row in rows)


def test_rejection_is_not_claimed_without_other_sounds(stapes, recordings):
    assert json.loads(stapes("eval rom words --json").out)["rejected"] is None


def test_a_folder_that_is_no_word_of_the_rom_is_other_sounds_and_eval_says_so(stapes, recordings):
    record(Path("words/kettle/a.wav"), GO)
    ran = stapes("eval rom words --json")
    assert json.loads(ran.out)["false_accepts"] == 1
    assert "counted as other sounds: kettle" in ran.err


def test_a_file_counts_once_however_many_arguments_lead_to_it(stapes, recordings):
    result = json.loads(stapes("eval rom words --other . --other other --json").out)
    assert (result["clips"], result["others"]) == (8, 4)


def test_a_speech_commands_download_is_measured_on_its_held_out_clips(stapes, recordings):
    Path("words/testing_list.txt").write_text("go/0.wav\ngo/1.wav\n")
    assert json.loads(stapes("eval rom words --json").out)["clips"] == 2


@pytest.mark.parametrize(
    ("option", "met", "broken", "message"),
    [
        ("--min-accepted", "62.5%", "63%", "accepted 62.5% (5 of 8), below the limit of 63%"),
        ("--min-word", "0.25", "0.26", 'accepted 25.0% (1 of 4) of "lights on"'),
        ("--max-false-accepts", "25%", "0", "25.0% (1 of 4) of other sounds gave a word"),
        ("--max-false-per-hour", "1440", "1439.5", "1440.0 false words an hour"),
    ],
)
def test_a_limit_fails_the_build_only_once_it_is_broken(
    stapes, recordings, option, met, broken, message
):
    assert stapes(f"eval rom words --other other {option} {met}").status == 0
    ran = stapes(f"eval rom words --other other {option} {broken}")
    assert ran.status == 1 and message in ran.err


def test_a_limit_that_cannot_be_measured_fails(stapes, recordings):
    ran = stapes("eval rom words --max-false-accepts 5%")
    assert ran.status == 1 and "no other sounds" in ran.err


def test_an_unreadable_clip_fails_the_build_but_the_rest_are_measured(stapes, recordings):
    Path("words/go/0.wav").write_text("a pointer that Git LFS left in place of the recording")
    ran = stapes("eval rom words --json")
    assert (ran.status, json.loads(ran.out)["clips"]) == (1, 7)
    assert "0.wav is damaged" in ran.err


def test_eval_fails_when_no_clip_can_be_read(stapes):
    record(Path("words/go/a.wav")).write_bytes(b"")
    ran = stapes("eval rom words --report a.html")
    assert ran.status == 1 and "no clip" in ran.err and not Path("a.html").exists()


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def embedded(self, kind):
        sources = [attributes.get("src", "") for _, attributes in self.tags]
        start = f"data:{kind};base64,"
        return [base64.b64decode(src[len(start) :]) for src in sources if src.startswith(start)]


def test_the_report_is_one_file_with_every_failure_to_see_and_hear(stapes, recordings):
    assert stapes("eval rom words --other other --min-word 50% --report a.html").status == 1
    page = Page("a.html")
    links = [value for _, tag in page.tags for key, value in tag.items() if key in ("src", "href")]
    assert all(link.startswith("data:") for link in links)
    kinds = ("image/svg+xml", "image/png", "audio/wav")
    assert [len(page.embedded(kind)) for kind in kinds] == [1, 4, 4]
    assert page.embedded("audio/wav")[0] == Path("words/Lights_On/1.wav").read_bytes()
    cells = [attributes.get("class") for tag, attributes in page.tags if tag == "td"]
    assert [cells[start : start + 5] for start in (0, 5, 10)] == [
        ["right", None, None, None, None],
        [None, "right", "wrong", "missed", "missed"],
        ["wrong", None, None, "right", "right"],
    ]
    assert any("below the limit of 50%" in text for text in page.texts)


def test_names_stay_text_in_the_report(stapes):
    record(Path("words/go/a&amp;'b.wav"), ODD)
    stapes("eval rom words --report a.html")
    page = Page("a.html")
    assert ODD in page.texts and str(Path("words/go/a&amp;'b.wav")) in page.texts


def test_the_report_stays_small_and_plays_the_moment_of_a_false_word(stapes):
    for number in range(MOST_CLIPS + 5):
        record(Path(f"words/go/{number}.wav"), LIGHTS)
    record(Path("other/long.wav"), GO, NO_MATCH, after_s=60)
    stapes("eval rom words --other other --report a.html")
    sounds = Page("a.html").embedded("audio/wav")
    assert len(sounds) == MOST_CLIPS
    with wave.open(io.BytesIO(sounds[-1])) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16)
    assert (len(samples), np.flatnonzero(samples).tolist()) == (4 * RATE, [3.5 * RATE])


def test_the_report_plays_the_loud_part_of_a_long_clip_that_gave_no_event(stapes):
    unheard = np.pad(np.full(100, 77, np.int16), 20 * RATE)
    record(Path("words/go/a.wav")).write_bytes(wav_bytes(unheard))
    stapes("eval rom words --report a.html")
    assert unheard[unheard != 0].tobytes() in Page("a.html").embedded("audio/wav")[0]


def test_ctrl_c_stops_a_command_without_a_traceback(stapes, recordings, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(ScriptedChip, "feed", interrupt)
    ran = stapes("eval rom words")
    assert (ran.status, ran.err.split()[-1]) == (130, "stopped")
