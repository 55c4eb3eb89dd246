"""From a pretrained network to a model with no words, which can be taught some."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recipes.networks import matching
from recipes.networks.corpus import FOREIGN_WORDS, Recording
from recipes.networks.trials import Trials
from stapes.engine.graph import Node
from stapes.engine.model import RSC164, Block, Model, Teaching, WordSet
from stapes.engine.source import layout
from stapes.training.calibrate import confidences
from stapes.training.network import Floats
from stapes.training.quantize import quantize_units
from stapes.training.takes import Take

# The networks never hear these speakers, so that limits can be set on them; nor these words,
# which stand for a user's.
_HELD_SPEAKERS = ("s04", "s13", "s22", "s28", "t02", "t10", "t19", "t26")
_HELD_WORDS = ("previous", "rotate", "nine", "zoom-in", "shuzi", "speech")

_THRESHOLD = 2
_SPOT_THRESHOLD = 44
_PAUSE_STEPS = 6


def is_held(recording: Recording) -> bool:
    held = recording.speaker in _HELD_SPEAKERS or recording.text in _HELD_WORDS
    return held and recording.source in FOREIGN_WORDS


def teachable(
    blocks: tuple[Block, ...],
    units: tuple[Floats, Floats],
    recordings: Sequence[Recording],
    noise: Sequence[Sequence[Take]],
    passwords: int,
) -> Model:
    """`units` are in the order that the engine expects. The table's size is still to be set."""
    random = np.random.default_rng(0)
    blank = (matching.blank_matcher(),) * (1 + bool(passwords))
    teaching = Teaching(blank, _THRESHOLD, _SPOT_THRESHOLD, 255, 0, 0, 0, 0, 0, 60, passwords)
    model = Model(
        blocks,
        *quantize_units(*units),
        words=(),
        sets=(WordSet("main", (Node(),), 2, _PAUSE_STEPS),),
        mode="word",
        confidence=np.zeros(layout.CONFIDENCE_STEPS, np.int64),
        budget=RSC164,
        tokens=layout.UTTERANCE_BYTES // 4,
        teaching=teaching,
    )
    foreign = [recording for recording in recordings if recording.source in FOREIGN_WORDS]
    held = Trials(model, [r for r in foreign if r.speaker in _HELD_SPEAKERS], noise)
    trials = list(held.words(random))
    # The words that the network knows would flatter the limits, so the others count for more.
    trials += [trial for trial in trials if trial.words[0] in _HELD_WORDS] * 2
    matcher = matching.centred(matching.train_matcher(trials), trials, _THRESHOLD)
    unlike, alike = matching.take_limits(matcher, trials)
    teaching = replace(teaching, matchers=(matcher,), unlike=unlike, alike=alike)
    confidence = confidences(*matching.margins(matcher, trials))

    if passwords:
        # Eight speakers are too few to learn from, though they are enough to set one limit.
        guard = matching.train_matcher(list(Trials(model, foreign, noise).passwords(200, random)))
        trials = list(held.passwords(1000, random))
        teaching = replace(
            teaching,
            matchers=(matcher, guard),
            unlike_password=matching.take_limits(guard, trials)[0],
            verified=matching.password_limit(guard, trials),
        )
    return replace(model, teaching=teaching, confidence=confidence)
