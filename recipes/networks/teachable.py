"""Makes an integer model that has no words and can be taught some, with its limits.

The matcher and the limits are fitted on held-out speakers, through the engine that ships.
"""

from dataclasses import replace

import numpy as np

from recipes.networks import matcher
from recipes.networks.features import Features
from recipes.networks.manifest import HELD_OUT_WORDS
from recipes.networks.trials import NON_TARGET, TARGET, Trials
from stapes.acoustic.quantize import quantize_units
from stapes.acoustic.tdnn import Floats
from stapes.rom.graph import Node
from stapes.rom.model import RSC164, Block, Model, Teaching, WordSet
from stapes.toolchain.source import abi, layout
from stapes.training.build.calibrate import confidences

_THRESHOLD = 2
_SPOT_THRESHOLD = 34
_PAUSE_STEPS = 6
_WORST_PART = 85  # the least that refuses none of the held-out speakers' accepted words
_IMPOSTORS_ACCEPTED, _GOOD_TAKES_REFUSED = 0.005, 0.005


def teachable(
    blocks: tuple[Block, ...], units: tuple[Floats, Floats], data: Features, passwords: int = 0
) -> Model:
    """`units` are in the order that the engine expects. The table's size is still to be set."""
    teaching = Teaching(
        matcher.blank(),
        _THRESHOLD,
        _SPOT_THRESHOLD,
        longest_steps=255,
        unlike=0,
        unlike_password=0,
        alike=0,
        verified=255,
        table_bytes=0,
        words=60,
        passwords=passwords,
        worst_part=_WORST_PART,
    )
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
    trials = list(Trials(model, data).words(np.random.default_rng(0)))
    # The words that the network trained on would flatter the limits, so the rest count threefold.
    trials += [trial for trial in trials if trial.word in HELD_OUT_WORDS] * 2
    fitted = matcher.centred(matcher.fit(trials), trials, _THRESHOLD)
    unlike, alike = matcher.take_limits(fitted, trials, _GOOD_TAKES_REFUSED)
    return replace(
        model,
        teaching=replace(teaching, matcher=fitted, unlike=unlike, alike=alike),
        confidence=confidences(*matcher.margins(fitted, trials)),
    )


def with_passwords(model: Model, trials: Trials, count: int) -> Model:
    """Set the limits of speaker verification, from the trials of `count` passwords."""
    assert model.teaching
    random = np.random.default_rng(1)
    impostors = trials.passwords(count, abi.MODE_VERIFY, random)[NON_TARGET]
    second_takes = trials.passwords(max(count // 3, 1), abi.MODE_ENROLL, random)[TARGET]
    teaching = replace(
        model.teaching,
        unlike_password=max(int(np.quantile(second_takes, _GOOD_TAKES_REFUSED)), 2),
        verified=int(np.quantile(impostors, 1 - _IMPOSTORS_ACCEPTED)) + 1,
    )
    return replace(model, teaching=teaching)
