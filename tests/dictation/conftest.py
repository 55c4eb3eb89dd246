import shutil
import subprocess
from functools import cache
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from coded_speech import STORY, Decoder, model_of

from stapes.board.interpreter import PINNED, is_downloaded
from stapes.board.parts import MODELS
from stapes.cli.main import main
from stapes.dictation.extra import PACKAGES
from stapes.sound.files import read


@pytest.fixture(scope="session")
def micropython():
    if not is_downloaded(MODELS["pico"], PINNED):
        pytest.skip("needs MicroPython: `stapes emulate commands --seconds 0` downloads it")


@pytest.fixture(scope="session")
def spoken(tmp_path_factory):
    """Synthesises a text in Flite's voice awb, which nothing is trained on."""
    if not shutil.which("flite"):
        pytest.skip("needs flite on the path")
    path = tmp_path_factory.mktemp("spoken") / "said.wav"

    @cache
    def say(text):
        subprocess.run(["flite", "-voice", "awb", "-t", text, "-o", path], check=True)
        return read(path)

    return say


@pytest.fixture(scope="session")
def extra():
    if not all(map(find_spec, PACKAGES)):
        pytest.skip("needs the extra: uv sync --extra dictate")


@pytest.fixture
def dictate(extra, monkeypatch, capsys, tmp_path):
    """Runs `stapes dictate` in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(["dictate", *map(str, arguments)])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def coded(extra, monkeypatch):
    """Puts a model that reads coded speech, and a small trigram, in the place of the real ones."""
    monkeypatch.setattr("stapes.dictation.hub.model_folder", lambda name, tell: name)
    monkeypatch.setattr("stapes.dictation.acoustic.AcousticModel", lambda folder: Decoder())
    monkeypatch.setattr("stapes.cli.dictate.general_english", lambda: model_of(STORY))
