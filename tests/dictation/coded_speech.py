"""Sound whose loudness spells its text, and an acoustic model that reads it with no network."""

from pathlib import Path

import numpy as np
import pytest

from stapes.dictation.alphabet import BLANK, HOP_SAMPLES, Alphabet
from stapes.dictation.kneser_ney import estimate
from stapes.dictation.text import tokenised
from stapes.sound.files import wav_bytes

# The search is compiled, and PyTorch is imported, in only one of pytest's workers.
ONE_WORKER = pytest.mark.xdist_group("dictation")
PAUSE = "_"  # a second of silence
STORY = """The cat sat on the mat. The dog sat on the log. A cat and a dog met on the road.
The men went to sea in a boat. I see the cat. We see the dog. The cat sat on the log."""

_QUIETEST, _STEP = 4000, 100


def model_of(text):
    counted = tokenised([text])
    return estimate(counted.words, counted.tokens)


def coded(text):
    """Each letter or space takes two frames, and is followed by a blank."""
    levels = []
    for own in text:
        columns = [] if own == PAUSE else [*Alphabet().columns(own * 2), BLANK]
        levels += [_QUIETEST + _STEP * column for column in columns] or [0] * 50
    samples = np.repeat(levels, HOP_SAMPLES).astype(np.int16)
    samples[1::2] *= -1
    return samples


def recording(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(wav_bytes(coded(text)))
    return name


class Decoder:
    alphabet = Alphabet()

    def __init__(self):
        self.lengths = []

    def scores(self, samples):
        self.lengths.append(len(samples))
        levels = np.abs(samples[: len(samples) - 399 : HOP_SAMPLES])
        columns = np.maximum((levels - _QUIETEST) // _STEP, BLANK)
        scores = np.full((len(columns), 2 + len(self.alphabet.letters)), -30, np.float32)
        scores[np.arange(len(columns)), columns] = 0
        return scores


def scores_of(text, **doubts):
    """`doubts` gives a letter a rival that is only a little less likely, such as e="a"."""
    scores = Decoder().scores(coded(f"{text} "))
    for letter, rival in doubts.items():
        own, other = Alphabet().columns(letter + rival)
        scores[scores[:, own] == 0, other] = -0.1
    return scores


def text_of(*phrases):
    return " ".join(word.text for phrase in phrases for word in phrase)
