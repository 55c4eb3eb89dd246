"""A model made by rule, whose words are tunes of four tones: what it must answer is known."""

from dataclasses import replace

import numpy as np

from stapes.frontend.filterbank import CENTRES_HZ
from stapes.rom import Rom
from stapes.rom.graph import Node
from stapes.rom.model import RSC164, Block, Model, Teaching, Word
from stapes.sound.files import RATE
from stapes.vocabulary.sets import Vocabulary

BANDS = {"a": 2, "b": 6, "c": 10, "d": 14}


def play(tune, size=8000):
    """Each letter is 120 ms of its tone, and each dot 120 ms of silence."""
    time = np.arange(3 * 640) / RATE
    pitches = [CENTRES_HZ[BANDS[note]] if note != "." else 0 for note in tune]
    waves = [np.sin(2 * np.pi * pitch * time) * min(1, 300 / max(pitch, 1)) for pitch in pitches]
    return (size * np.concatenate(waves)).astype(np.int16)


def tone_rom(vocabulary, threshold=8, spot_threshold=20, tokens=12):
    """Each word's name is its tune. A state scores 6 on its tone, and -12 on anything else."""
    if not isinstance(vocabulary, Vocabulary):
        vocabulary = Vocabulary.of(vocabulary)
    hidden, bottleneck = np.zeros((8, 48), int), np.zeros((8, 8), int)
    for unit, band in enumerate(BANDS.values()):
        hidden[unit, list(BANDS.values())] = -1
        hidden[unit, band] = 3
        bottleneck[unit, unit] = 7
    # Any activity saturates a feature at 127.
    full, none = np.full(8, 2**15), np.zeros(8, int)
    block = Block(hidden, np.full(8, -100), 65536, bottleneck, full, none, none)
    units = np.vstack([np.ones(8, int), np.eye(4, 8, dtype=int)]) * 19
    names = vocabulary.words
    words = tuple(Word(name, threshold, spot_threshold, 3 * len(name) + 2) for name in names)
    bias = np.full(5, -12 * 128)
    word_paths = [[tuple((chain(part),) for part in name.split())] for name in names]
    sets, confidence = vocabulary.numbered(word_paths, 5), np.arange(128) * 2
    model = Model(
        (block,), units, bias, 7, words, sets, vocabulary.mode, confidence, RSC164, tokens
    )
    return Rom("tones", model)


def chain(tune):
    return tuple(1 + "abcd".index(note) for note in tune)


def teachable(rom=None, words=60, passwords=4, table_bytes=14000):
    """`rom`, or one with no words, that can learn tunes. A voice is the share of each tone."""
    model = (rom or tone_rom(["a"])).model
    if not rom:
        model = replace(model, words=(), sets=(replace(model.sets[0], graph=(Node(),)),))
    tones = np.eye(4, 8, dtype=int)
    learnt = np.vstack([*[14 * tones] * 4, *[100 * tones] * 4])
    shift = len(learnt)

    def moved(arc):
        return replace(arc, chain=tuple(unit + shift for unit in arc.chain))

    graphs = [[replace(n, arcs=tuple(map(moved, n.arcs))) for n in s.graph] for s in model.sets]
    # The match network's output falls from 104 as the distance rises.
    hidden, bottleneck, none = np.zeros((8, 16), int), np.zeros((8, 8), int), np.zeros(8, int)
    hidden[0, 0], bottleneck[0, 0] = 1, -4
    matcher = Block(hidden, none, 65536, bottleneck, np.full(8, 2**14), none, np.full(8, 104 << 14))
    teaching = Teaching(
        matcher,
        2,
        24,
        255,
        60,
        60,
        125,
        110,
        table_bytes,
        words,
        passwords,
    )
    model = replace(
        model,
        unit_weights=np.insert(model.unit_weights, 1, learnt, 0),
        unit_bias=np.insert(model.unit_bias, 1, [0] * shift),
        sets=tuple(replace(s, graph=tuple(g)) for s, g in zip(model.sets, graphs, strict=True)),
        teaching=teaching,
    )
    return Rom("teachable tones", model)
