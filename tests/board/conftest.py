import runpy
from functools import cache
from pathlib import Path

import pytest

from benchmarks.sounds import CLEAR_WORDS
from models import random_model
from stapes.board.emulated import start_board
from stapes.board.interpreter import PINNED, is_downloaded
from stapes.board.parts import MODELS
from stapes.chip.pc import PcChip
from stapes.paths import cache_folder
from stapes.rom import Rom, load
from stapes.sound.files import find_sounds, read


def _need(release):
    if not is_downloaded(MODELS["pico"], release):
        pytest.skip(
            f"needs MicroPython {release} in {cache_folder()}: "
            f"`stapes emulate commands --micropython {release} --seconds 0` downloads it"
        )
    return release


@pytest.fixture(scope="session")
def need():
    """Returns the release that it is given, or skips the test if that image is missing."""
    return _need


@pytest.fixture(params=["1.25", "1.28"])
def release(request):
    return _need(request.param)


@pytest.fixture
def pinned():
    return _need(PINNED)


@pytest.fixture(scope="session")
def shipped():
    return load("commands")


@pytest.fixture(scope="session")
def small():
    """A ROM that is quick to flash and to run, and knows no real word."""
    return Rom("small", random_model(3))


@pytest.fixture(scope="session")
def said(shipped):
    """The clip of a word that the shipped ROM is surest of."""

    @cache
    def clearest(word):
        def sureness(clip):
            events = PcChip(shipped).listen([clip])
            return [(event.word == word, event.confidence) for event in events]

        return max(map(read, find_sounds(CLEAR_WORDS / word)), key=sureness)

    return clearest


@pytest.fixture
def running(small, pinned):
    """Starts a board whose main.py is the given text."""

    def start(program, rom=small, board="pico-inmp441", **options):
        return start_board(rom, board, files={"main.py": program.encode()}, **options)

    return start


@pytest.fixture(scope="session")
def script():
    return lambda name: runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / f"{name}.py"))
