"""Models with random weights: they stir every part of the engine, and need no training."""

import numpy as np

from stapes.rom.graph import word_graph
from stapes.rom.model import RSC164, Block, Model, Word, WordSet
from stapes.toolchain.source import layout


def random_block(random, kept, hidden, outputs, gain_q16=4000):
    weights = np.clip(np.round(random.normal(0, 2.5, (hidden, 16 * (kept + 1)))), -8, 7).astype(int)
    return Block(
        hidden=weights,
        bias=-64 * weights.sum(1) + random.integers(-300, 300, hidden),
        gain_q16=gain_q16,
        bottleneck=random.integers(-8, 8, (hidden, outputs)),
        scale_q14=random.integers(100, 900, outputs),
        carry_q14=random.integers(0, 9000, outputs) * (np.arange(outputs) < 16),
        offset_q14=random.integers(30, 70, outputs) << 14,
    )


def random_model(seed, hidden=24, gain_q16=4000):
    random = np.random.default_rng(seed)
    shapes = [(2, 16), (int(random.integers(3)), 16), (4, int(random.choice([8, 16, 24, 32])))]
    blocks = tuple(
        random_block(random, kept, hidden, outputs, gain_q16) for kept, outputs in shapes
    )
    weights = random.integers(-128, 128, (12, shapes[-1][1]))
    words = tuple(Word(name, 4, 12, 9) for name in ["on", "off", "größer", "stop it"])

    def chain():
        units = np.append(
            [1, 2, 3][: random.integers(4)], random.integers(1, 12, random.integers(1, 4))
        )
        units = units.astype(int)
        return tuple((units + layout.STATE_SKIPPABLE * random.integers(0, 2, len(units))).tolist())

    word_paths = [[tuple((chain(), chain()) for _ in range(1 + word % 2))] for word in range(4)]
    sets = (
        WordSet("main", word_graph({0: 0, 1: 1, 2: 1}, word_paths), 2, 2),
        WordSet("then", word_graph({3: 0, 1: 1}, word_paths), 0, 2, 10, 0),
    )
    mode = "spot" if seed % 4 >= 2 else "word"
    confidence = np.arange(128) * 2
    tokens = int(random.integers(3, 14))
    return Model(
        blocks, weights, -50 * weights.sum(1), 9, words, sets, mode, confidence, RSC164, tokens
    )
