"""From a pretrained network to a model with no words, which can be taught some."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recipes.networks import matching
from recipes.networks.corpus import FOREIGN_WORDS, Recording
from recipes.networks.trials import OTHER, RIGHT, Trials
from stapes.acoustic.quantize import quantize_units
from stapes.acoustic.tdnn import Floats
from stapes.rom.graph import Node
from stapes.rom.model import RSC164, Block, Model, Teaching, WordSet
from stapes.toolchain.source import abi, layout
from stapes.training.build.calibrate import confidences
from stapes.training.data.segments import Segment

# The networks never hear these speakers, so that limits can be set on them; nor these words,
# which stand for a user's.
_HELD_SPEAKERS = ("s04", "s13", "s22", "s28", "t02", "t10", "t19", "t26")
_HELD_WORDS = ("previous", "rotate", "nine", "zoom-in", "shuzi", "speech")

_THRESHOLD = 2
_SPOT_THRESHOLD = 34
_PAUSE_STEPS = 6
_IMPOSTORS_LET_IN, _GOOD_TAKES_LOST = 0.005, 0.005


def is_held(recording: Recording) -> bool:
    held = recording.speaker in _HELD_SPEAKERS or recording.text in _HELD_WORDS
    return held and recording.source in FOREIGN_WORDS


def teachable(
    blocks: tuple[Block, ...],
    units: tuple[Floats, Floats],
    recordings: Sequence[Recording],
    noise: Sequence[Sequence[Segment]],
    passwords: int,
) -> Model:
    """`units` are in the order that the engine expects. The table's size is still to be set."""
    random = np.random.default_rng(0)
    blank = matching.blank_matcher()
    teaching = Teaching(blank, _THRESHOLD, _SPOT_THRESHOLD, 255, 0, 0, 0, 255, 0, 60, passwords)
    model = Model(
        blocks,
        *quantize_units(*units),
        words=(),
        sets=(WordSet("main", (Node(),), 2, _PAUSE_STEPS),),
        mode="word",
        confidence=np.zeros(layout.CONFIDENCE_STEPS, np.int64),
        budget=RSC164,
        tokens=layout.PASSWORD_TOKENS,
        teaching=teaching,
    )
    foreign = [recording for recording in recordings if recording.source in FOREIGN_WORDS]
    held = Trials(model, [r for r in foreign if r.speaker in _HELD_SPEAKERS], noise)
    trials = list(held.words(random))
    # The words that the network knows would flatter the limits, so the others count for more.
    trials += [trial for trial in trials if trial.word in _HELD_WORDS] * 2
    matcher = matching.centred(matching.train_matcher(trials), trials, _THRESHOLD)
    unlike, alike = matching.take_limits(matcher, trials)
    teaching = replace(teaching, matcher=matcher, unlike=unlike, alike=alike)
    confidence = confidences(*matching.margins(matcher, trials))

    if passwords:
        tried = held.passwords(300, abi.MODE_VERIFY, random)
        enrolled = held.passwords(100, abi.MODE_ENROLL, random)
        teaching = replace(
            teaching,
            unlike_password=max(int(np.quantile(enrolled[RIGHT], _GOOD_TAKES_LOST)), 2),
            verified=int(np.quantile(tried[OTHER], 1 - _IMPOSTORS_LET_IN)) + 1,
        )
    return replace(model, teaching=teaching, confidence=confidence)
