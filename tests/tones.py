"""A model made by rule, whose words are tunes of four tones: what it must answer is known."""

import numpy as np

from stapes.engine.filters import CENTRES_HZ
from stapes.engine.model import RSC164, Block, Model, Word
from stapes.rom import Rom
from stapes.sound.files import RATE
from stapes.vocabulary.sets import Vocabulary

BANDS = {"a": 2, "b": 6, "c": 10, "d": 14}


def play(tune, size=8000):
    """Each letter is 120 ms of its tone, and each dot 120 ms of silence."""
    time = np.arange(3 * 640) / RATE
    pitches = [CENTRES_HZ[BANDS[note]] if note != "." else 0 for note in tune]
    waves = [np.sin(2 * np.pi * pitch * time) * min(1, 300 / max(pitch, 1)) for pitch in pitches]
    return (size * np.concatenate(waves)).astype(np.int16)


def tone_rom(vocabulary, threshold=8, spot_threshold=20):
    """Each word's name is its tune. A state scores 6 on its tone, and -12 on anything else."""
    if not isinstance(vocabulary, Vocabulary):
        vocabulary = Vocabulary.of(vocabulary)
    wide, narrow = np.zeros((8, 48), int), np.zeros((8, 8), int)
    for unit, band in enumerate(BANDS.values()):
        wide[unit, list(BANDS.values())] = -1
        wide[unit, band] = 3
        narrow[unit, unit] = 7
    # Any activity saturates a feature at 127.
    full, none = np.full(8, 2**15), np.zeros(8, int)
    block = Block(wide, np.full(8, -100), 65536, narrow, full, none, none)
    units = np.vstack([np.ones(8, int), np.eye(4, 8, dtype=int)]) * 19
    words = tuple(
        Word(
            name,
            tuple(1 + "abcd".index(note) for note in name),
            threshold,
            spot_threshold,
            3 * len(name) + 2,
        )
        for name in vocabulary.words
    )
    bias = np.full(5, -12 * 128)
    sets, confidence = vocabulary.numbered(), np.arange(128) * 2
    return Rom(
        "tones",
        Model((block,), units, bias, 7, words, sets, vocabulary.mode, 5, confidence, RSC164),
    )
