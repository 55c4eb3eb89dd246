"""The default acoustic model, which is downloaded once, with the general English model."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from coded_speech import ONE_WORKER, text_of

from benchmarks.dictation_scoring import Sentence, errors, heard
from stapes.dictation import DEFAULT_MODEL
from stapes.dictation.english import general_english
from stapes.dictation.phrases import transcribe
from stapes.dictation.readings import SCRIPT
from stapes.dictation.search import Search
from stapes.sound.dataset import transcripts
from stapes.sound.files import RATE, read, wav_bytes

pytestmark = ONE_WORKER


@pytest.fixture(scope="module")
def model(extra):
    """It has one thread, since a second only waits for the core of pytest's other worker."""
    import torch

    from stapes.dictation.acoustic import AcousticModel
    from stapes.dictation.hub import model_folder

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield AcousticModel(model_folder(DEFAULT_MODEL))
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def search(model):
    return Search(model.alphabet, general_english())


@pytest.fixture(autouse=True)
def loaded_once(model, monkeypatch):
    monkeypatch.setattr("stapes.dictation.acoustic.AcousticModel", lambda _: model)


def save(name, *sounds):
    pause = RATE * 2 // 5
    Path(name).write_bytes(wav_bytes(np.concatenate([np.pad(own, (0, pause)) for own in sounds])))
    return name


def test_real_speech_is_taken_down_across_a_windows_edge(corpus, model, search):
    listed = sorted(transcripts(corpus / "reading/dev").items())
    some = [(path, text) for path, text in listed if path.parent.name == "174"][:5]
    sound = np.concatenate([read(path) for path, _ in some])
    said = [Sentence("174", " ".join(text for _, text in some), sound)]
    assert len(sound) > 25 * RATE and errors(said, heard(model, search, said)).rate < 0.08


def test_silence_and_hiss_give_no_words(model, search):
    hiss = np.random.default_rng(0).normal(0, 300, 2 * RATE).astype(np.int16)
    for sound in (hiss, hiss * 0, hiss[:10]):
        assert text_of(*transcribe(model, search, [sound])) == ""


def test_a_users_text_teaches_a_term(dictate, spoken):
    save("a.wav", spoken("please connect the neopixel to the board"))
    Path("notes.txt").write_text("A NeoPixel is a lamp. Connect the NeoPixel with three wires.")
    assert "NeoPixel" not in dictate("a.wav").out
    found = json.loads(dictate("a.wav", "--text", "notes.txt", "--json").out)
    assert found["text"] == "please connect the NeoPixel to the board"


def test_an_emulated_board_wakes_and_its_speech_is_punctuated(dictate, spoken, micropython):
    phrases = "a secret", "computer, good morning comma my friend full stop", "stop dictation"
    save("room.wav", *map(spoken, phrases), spoken("more secrets"))
    ran = dictate("--port", "emulator", "--sound", "room.wav", "-o", "notes.txt")
    assert ran.status == 0 and ran.err.count("Waiting for") == 2
    assert Path("notes.txt").read_text() == "Good morning, my friend.\n"


def test_a_strange_voice_is_learnt_from_one_recording_of_the_script(dictate):
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng on the path")

    def say(text):
        subprocess.run(["espeak-ng", "-v", "en-029", "-w", "said.wav", text], check=True)
        return read(Path("said.wav"))

    lines = SCRIPT.read_text(encoding="utf-8").replace("\n\n", "\n").splitlines()
    ran = dictate(save("me.wav", *map(say, lines[:16])), "--learn", "me.voice")
    assert "Wrote me.voice" in ran.out
    text = " ".join(lines[16:20]).lower().replace(".", "")
    save("new.wav", *map(say, lines[16:20]))
    before, after = (
        errors([Sentence("", text, None)], [dictate("new.wav", *options).out]).wrong
        for options in ([], ["--profile", "me.voice"])
    )
    assert after < before
