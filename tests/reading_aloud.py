"""A short story, and synthetic readings of it that are joined from phrases."""

from functools import cache
from pathlib import Path

import numpy as np

from stapes.chip.pc import PcChip
from stapes.coaching.marking import Marks
from stapes.rom import Rom
from stapes.sound.files import RATE, read
from stapes.training.build.story_model import story_model
from stapes.vocabulary.story import story_of

SPEECH = Path(__file__).parent / "coach" / "speech"
STORY = "The little rabbit jumped over the garden wall. She found seven carrots behind the shed."
START, REST = "the little rabbit", "jumped over the garden wall"
SECOND, OTHER = (
    "she found seven carrots behind the shed",
    "nobody knows where my purple umbrella went",
)
WRONG = "the little monkey"


@cache
def story_rom(text=STORY):
    return Rom("story", story_model(story_of(text)))


@cache
def _phrase(text):
    return read(SPEECH / f"{text.replace(' ', '-')}.opus")


def reading(*parts):
    """Each part is a phrase, or the seconds of a pause."""
    return np.concatenate(
        [
            _phrase(own) if isinstance(own, str) else np.zeros(int(own * RATE), np.int16)
            for own in parts
        ]
    )


def verdicts(*parts, text=STORY):
    """The first letter of each word's verdict."""
    rom = story_rom(text)
    marks = Marks(rom.story, PcChip(rom).listen([reading(*parts)]))
    return "".join(verdict[0] for verdict in marks.verdicts)
