"""`stapes coach` on files, and `stapes train --story`."""

import json
import re

import pytest

from reading_aloud import REST, START, STORY, WRONG, reading, story_rom
from stapes.cli.main import main
from stapes.rom import load, save
from stapes.sound.files import wav_bytes


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "story.txt").write_text(STORY)
    (tmp_path / "wrong.wav").write_bytes(wav_bytes(reading(WRONG, REST)))
    (tmp_path / "begun.wav").write_bytes(wav_bytes(reading(START)))
    (tmp_path / "silent.wav").write_bytes(wav_bytes(reading(2)))
    return tmp_path


def test_json_has_a_line_for_each_sentence_that_was_begun(capsys):
    assert main(["coach", "story.txt", "wrong.wav", "silent.wav", "begun.wav", "--json"]) == 0
    wrong, begun = map(json.loads, capsys.readouterr().out.splitlines())
    assert wrong == {
        "file": "wrong.wav",
        "sentence": "The little rabbit jumped over the garden wall.",
        "words": [
            {"word": word, "verdict": "misread" if word == "rabbit" else "read"}
            for word in f"The little rabbit {REST}".split()
        ],
    }
    assert [word["verdict"] for word in begun["words"]] == ["read"] * 3 + ["unreached"] * 5


def test_the_marked_text_is_printed_and_a_bad_file_stops_no_other(capsys, folder):
    (folder / "bad.wav").write_bytes(b"not sound")
    assert main(["coach", "story.txt", "bad.wav", "wrong.wav", "silent.wav"]) == 1
    printed = capsys.readouterr()
    assert "bad.wav" in printed.err
    assert printed.out.splitlines() == [
        "wrong.wav",
        "  The little [rabbit: misread] jumped over the garden wall.",
        "  Words read right: 7 of 8.",
        "  Words to practise: rabbit",
        "silent.wav",
        "  None of the story was heard.",
    ]


def test_a_quick_rom_is_what_the_coach_makes_of_the_text_and_training_shows_its_guesses(
    capsys, folder
):
    text = "Mr. Zorblat had 21 cats. They sang."
    (folder / "names.txt").write_text(text)
    assert main(["train", "--story", "names.txt", "--quick", "-o", "names.rom"]) == 0
    printed = capsys.readouterr().out
    assert "   2  They sang." in printed and '"21" is read as "twenty one"' in printed
    assert '"zorblat" is in no dictionary' in printed
    assert load("names.rom").image == story_rom(text).image


def test_a_specialised_rom_differs_and_still_catches_a_misread_word(capsys):
    assert main(["train", "--story", "story.txt", "--lessons", "10", "-o", "own.rom"]) == 0
    assert load("own.rom").image != story_rom().image
    assert main(["coach", "own.rom", "wrong.wav", "--on", "emulator"]) == 0
    assert "The little [rabbit: misread] jumped over the garden wall." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("coach nothing.txt wrong.wav", "no file nothing.txt.*night-ferry, red-sock"),
        ("coach commands wrong.wav", "holds no story"),
        ("coach wrong.wav story.txt", "story.txt|wrong.wav"),
        ("coach story.txt --json", "nothing to listen to"),
        ("coach story.txt wrong.wav --say cat=kat", '"cat", which is not a word'),
        ("coach story.txt wrong.wav --sensitivity 11", "from -10 to 10"),
        ("coach story.txt --port emulator", "--sound FILE"),
        ("train --story story.txt --quick -o story.txt", "story.txt"),
        ("train . --story story.txt -o new.rom", "text alone"),
        ("listen story.rom wrong.wav", "holds a story.*stapes coach"),
    ],
)
def test_a_mistake_gets_its_cause_and_writes_nothing(arguments, cause, capsys, folder):
    save(story_rom().model, folder / "story.rom")
    assert main(arguments.split()) == 1
    printed = capsys.readouterr()
    assert re.search(f"^error: .*({cause})", printed.err) and not printed.out
    assert (folder / "story.txt").read_text() == STORY and not (folder / "new.rom").exists()
