"""The letters that an acoustic model writes, and the columns of its scores."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from stapes.sound.files import RATE

# A row for each frame, of natural log probabilities: CTC's blank, the space, and then each letter.
Scores = NDArray[np.float32]
BLANK = 0
SPACE = 1
FIRST_LETTER = 2

HOP_SAMPLES = 320
FRAME_SECONDS = HOP_SAMPLES / RATE

ENGLISH = "'abcdefghijklmnopqrstuvwxyz"


@dataclass(frozen=True)
class Alphabet:
    letters: str = ENGLISH

    def can_spell(self, word: str) -> bool:
        return bool(word) and not word.strip(self.letters)

    def columns(self, text: str) -> list[int]:
        """Return the column of each letter and space of the text."""
        return [SPACE if own == " " else FIRST_LETTER + self.letters.index(own) for own in text]

    def read(self, columns: NDArray[np.integer]) -> str:
        """Return the text of a path, which has a column for each frame."""
        symbols = ["", " ", *self.letters]
        return " ".join("".join(symbols[own] for own, _ in groupby(columns)).split())
