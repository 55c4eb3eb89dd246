import faulthandler
import os
from pathlib import Path

import pytest

from stapes.generator import other_speech
from stapes.training.build import generated_words, shared_units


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


@pytest.fixture(scope="module")
def less_speech():
    """Specialise on less generated speech than users get."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(other_speech, "_REMARKS", 600)
        patch.setattr(other_speech, "_SENTENCES", 200)
        patch.setattr(other_speech, "_HELD_SENTENCES", 60)
        patch.setattr(generated_words, "_MOST_UTTERANCES", 120)
        patch.setattr(shared_units, "_UTTERANCES", 400)
        patch.setattr(shared_units, "_HELD_UTTERANCES", 40)
        yield
