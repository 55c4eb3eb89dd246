"""`stapes dictate` on recordings, with an acoustic model that makes no mistakes."""

import json
import subprocess
import sys
from pathlib import Path

import av
import pytest
from coded_speech import ONE_WORKER, recording

from stapes.cli.main import main

pytestmark = ONE_WORKER


def test_without_the_extra_the_command_says_how_to_install_it(monkeypatch, capsys):
    monkeypatch.setattr("stapes.dictation.extra.find_spec", lambda _: None)
    assert main(["dictate", "a.wav"]) == 1
    assert "stapes[dictate]" in capsys.readouterr().err


def test_its_help_imports_none_of_the_extra():
    check = "import sys, stapes.cli.dictate; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_text_has_a_line_for_each_phrase(dictate, coded):
    ran = dictate(recording("a.wav", "the cat comma_we see_"))
    assert (ran.status, ran.out, ran.err) == (0, "the cat comma\nwe see\n", "")
    assert dictate("a.wav", "--punctuate").out == "The cat, we see\n"


def test_json_has_a_line_for_each_file_with_word_times(dictate, coded):
    recording("talks/a.wav", "_the zebra_"), recording("talks/b.wav", "_")
    first, second = map(json.loads, dictate("talks", "--json").out.splitlines())
    assert (first["file"], first["text"]) == (str(Path("talks/a.wav")), "the zebra")
    assert first["words"][1] == {"word": "zebra", "start": 1.24, "end": 1.52, "spelt": True}
    assert (second["text"], second["words"]) == ("", [])


@pytest.mark.parametrize("name", ["a.srt", "a.vtt"])
def test_ffmpeg_reads_the_subtitles_and_they_are_short_and_in_order(dictate, coded, name):
    text = "the cat sat on the mat " * 12
    assert dictate(recording("a.wav", f"__{text}__the end_"), "-o", name).status == 0
    with av.open(name) as file:
        cues = [
            (own.pts * own.time_base, (own.pts + own.duration) * own.time_base, bytes(own).decode())
            for own in file.demux()
            if own.size
        ]
    assert " ".join(own for *_, own in cues).split() == f"{text} the end".split()
    times = [time for cue in cues for time in cue[:2]]
    assert times == sorted(times) and times[0] == 2 and cues[-1][2] == "the end"
    for start, end, own in cues:
        assert end - start <= 7 and own.count("\n") < 2 and max(map(len, own.split("\n"))) <= 42


def test_a_folder_gets_a_file_for_each_recording_and_a_damaged_one_stops_no_other(dictate, coded):
    recording("in/b.wav", "the cat_"), recording("in/deep/b.wav", "the dog_")
    Path("in/a.wav").write_text("not sound")
    ran = dictate("in", "-o", "out")
    assert ran.status == 1 and "a.wav" in ran.err
    found = {path.as_posix(): path.read_text() for path in Path("out").rglob("*.txt")}
    assert found == {"out/b.txt": "the cat\n", "out/deep/b.txt": "the dog\n"}


def test_text_that_may_have_been_corrected_is_replaced_only_on_request(dictate, coded):
    recording("a.wav", "the cat_")
    Path("a.txt").write_text("mine")
    assert "--replace" in dictate("a.wav", "-o", "a.txt").err
    assert Path("a.txt").read_text() == "mine"
    assert dictate("a.wav", "-o", "a.txt", "--replace").status == 0
    assert Path("a.txt").read_text() == "the cat\n"
    assert "left as it is" in dictate("a.wav", "-o", "a.wav", "--replace").err


def test_a_users_text_can_be_saved_in_an_arpa_file_and_used_from_there(dictate, coded):
    Path("notes.md").write_text("The cat likes MicroPython.")
    assert "2 joined the lexicon" in dictate("--text", "notes.md", "--write-arpa", "my.arpa.gz").err
    recording("a.wav", "micro python_")
    assert dictate("a.wav").out == "micro python\n"
    assert dictate("a.wav", "--language-model", "my.arpa.gz").out == "MicroPython\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "nothing to take down"),
        ("gone.wav", "does not exist"),
        ("a.wav --pc", "just one of"),
        ("a.wav --wake yes", "add --port"),
        ("--port emulator", "without --sound"),
        ("--pc --silence 0", "from 1 to 600"),
        ("--pc -o a.srt", "only adds text"),
        ("a.wav b.wav --format srt", "give -o FOLDER"),
        ("a.wav -o gone/a.txt", "does not exist"),
        ("a.wav --text gone.txt", "cannot read gone.txt"),
        ("a.wav --text b.wav", "b.wav"),
        ("a.wav --text report.docx", "save it as plain text"),
        ("a.wav --text marks.txt", "no words in marks.txt"),
        ("a.wav --language-model marks.txt", "not an ARPA file"),
        ("a.wav --profile marks.txt", "not a voice profile"),
        ("a.wav --learn marks.txt", "left as it is"),
        ("a.wav --learn me.voice", "needs 10 or more"),
        ("--write-arpa marks.txt", "left as it is"),
    ],
)
def test_a_mistake_is_explained_and_changes_no_file(dictate, coded, line, message):
    recording("a.wav", "the cat_"), recording("b.wav", "the dog_")
    Path("marks.txt").write_text("?!")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    ran = dictate(*line.split())
    assert (ran.status, ran.out) == (1, "") and message in ran.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
