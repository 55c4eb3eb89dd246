import shutil
import subprocess
from functools import cache

import pytest

from stapes.board.interpreter import PINNED, is_downloaded
from stapes.board.parts import MODELS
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
