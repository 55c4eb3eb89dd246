import faulthandler
import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def quiet_emulator():
    """On Windows, Unicorn raises access violations on purpose, which pytest would print."""
    if os.name == "nt":
        faulthandler.disable()


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("STAPES_CORPUS")
    if not folder:
        pytest.skip("needs the corpus: set STAPES_CORPUS to its folder")
    assert Path(folder, "commands").is_dir(), f"STAPES_CORPUS={folder} holds no corpus"
    return Path(folder)
