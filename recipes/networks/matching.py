"""Gives a pretrained network its match networks, and sets their limits on held-out speakers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier

from recipes.networks.sampler import Pretraining
from recipes.networks.trials import RIGHT, Trial
from stapes.acoustic.tdnn import Floats, Network
from stapes.rom.model import Block, Integers
from stapes.toolchain.source import layout

Array = NDArray[np.floating]

_HIDDEN = 8
_DISTINCT_INPUTS = layout.MATCHER_INPUTS // 2  # the engine gives each input twice
_PER_NAT = layout.SCORES_PER_NAT
_VOICE_SPREAD = 45  # of a voice byte from step to step, at the most
_LARGEST_WEIGHT = 3.9  # past this, every unit's weights would lose a bit


def voice_units(
    network: Network, sampler: Pretraining, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The mixtures of features whose means differ most between speakers and least within one.

    Each of the `sampler`'s lessons must be one group of speakers saying a word twice.
    """
    within, between, frames = [], [], []
    for _ in range(500):
        run = network.run(sampler.draw(random)[0])
        speech = run.scores[..., :1] > 0
        means = (run.features * speech).sum(0) / np.maximum(speech.sum(0), 1)
        within.append(means[::2] - means[1::2])
        between.append(means[::2] - np.roll(means[1::2], 1, 0))
        frames.append(run.features[speech[..., 0]])
    within, between, frames = map(np.concatenate, (within, between, frames))
    ratios, axes = linalg.eigh(between.T @ between, within.T @ within)
    axes = (axes * np.sqrt(np.maximum(1 - 1 / ratios, 0)))[:, -layout.SPEAKER_UNITS :]
    axes *= min(
        _VOICE_SPREAD / _PER_NAT / (frames @ axes).std(0).max(),
        _LARGEST_WEIGHT / np.abs(axes).max(),
    )
    return axes.astype(np.float32), (128 / _PER_NAT - frames.mean(0) @ axes).astype(np.float32)


def blank_matcher() -> Block:
    none = np.zeros(_HIDDEN, np.int64)
    hidden, bottleneck = np.zeros((_HIDDEN, layout.MATCHER_INPUTS), np.int64), np.outer(none, none)
    return Block(hidden, none, 1, bottleneck, none, none, none, layout.MATCHER_INPUTS)


def train_matcher(trials: Sequence[Trial]) -> Block:
    """An MLP that says whether a saying matches a template, as a block of the engine's."""
    rows = np.concatenate(
        [trial.inputs.reshape(-1, layout.MATCHER_INPUTS) for trial in trials]
    ).astype(int)
    same = np.concatenate([np.repeat(t.kinds == RIGHT, t.inputs.shape[1]) for t in trials])
    mean, spread = rows[:, :_DISTINCT_INPUTS].mean(0), rows[:, :_DISTINCT_INPUTS].std(0) + 10
    standard = (rows[:, :_DISTINCT_INPUTS] - mean) / spread
    mlp = MLPClassifier((_HIDDEN,), alpha=0.03, learning_rate_init=0.01)
    mlp.set_params(batch_size=1024, n_iter_no_change=4, random_state=0).fit(standard, same)
    (into, out), (bias, offset) = mlp.coefs_, mlp.intercepts_
    logits = np.maximum(standard @ into + bias, 0) @ out[:, 0] + offset

    into = into.T / spread * standard.any(0)
    size = 14 / np.maximum(np.abs(into).max(1), 1e-6)
    hidden = np.round(into * size[:, None]).astype(np.int64)
    # Each input and each hidden unit is there twice, so that two nibbles share its weight.
    block = replace(
        blank_matcher(),
        hidden=np.tile(np.hstack([hidden // 2, hidden - hidden // 2]), (2, 1)),
        bias=np.tile(
            np.round(np.clip(bias * size - hidden @ mean, -15e3, 15e3)).astype(np.int64), 2
        ),
        gain_q16=2**16 // 8,
    )
    activity = block.activity(rows)[:, :_HIDDEN]
    line = Ridge(len(rows) * 0.3).fit(activity, logits)
    step = np.abs(line.coef_).max() / 14
    whole = np.round(line.coef_ / step).astype(np.int64)
    first = np.eye(_HIDDEN, dtype=np.int64)[0]
    zero = layout.MATCH_ZERO + _PER_NAT * (logits - step * activity @ whole).mean()
    return replace(
        block,
        bottleneck=np.outer(np.hstack([whole // 2, whole - whole // 2]), first),
        scale_q14=round(step * _PER_NAT * 2**layout.BOTTLENECK_SHIFT) * first,
        offset_q14=round(zero * 2**layout.BOTTLENECK_SHIFT) * first,
    )


def take_scores(matcher: Block, trial: Trial) -> Integers:
    """[entries, takes], the best first, on the scale of a path's score."""
    outputs = matcher.outputs(trial.inputs.astype(np.int64))[..., 0]
    return -np.sort(-outputs, 1) + layout.PATH_START - layout.MATCH_ZERO


def scores(matcher: Block, trial: Trial) -> Integers:
    """Each entry's, as the engine's `rank_word` has it."""
    return take_scores(matcher, trial)[:, :2] @ [5, 3] >> 3


def centred(matcher: Block, trials: Sequence[Trial], threshold: int) -> Block:
    """Moved so that `threshold` loses as many words as it lets in, with half of them taught."""
    right, wrong = [], []
    for trial in trials:
        if not trial.noisy:
            found = scores(matcher, trial)
            own, others = found[trial.kinds == RIGHT][0], found[trial.kinds != RIGHT]
            for *_, second, first in np.sort(others[::2]), np.sort(others[1::2]):
                right.append(own * (own >= first + threshold))
                wrong.append(first * (first >= second + threshold))
    limits = np.arange(256)[:, None]
    even = np.abs((right < limits).mean(1) - (wrong >= limits).mean(1)).argmin()
    shift = int(layout.PATH_START + threshold - even) << layout.BOTTLENECK_SHIFT
    return replace(matcher, offset_q14=matcher.offset_q14 + shift * (matcher.scale_q14 > 0))


def margins(matcher: Block, trials: Sequence[Trial]) -> tuple[list[int], list[int]]:
    """Those of right answers, and those of wrong ones when the word that is said is not taught."""
    right, wrong = [], []
    for trial in trials:
        found = scores(matcher, trial)
        *_, third, second = np.sort(found[trial.kinds != RIGHT])
        right.append(found[trial.kinds == RIGHT][0] - max(second, layout.PATH_START))
        wrong.append(second - max(third, layout.PATH_START))
    return [int(margin) for margin in right if margin >= 0], list(map(int, wrong))


def take_limits(matcher: Block, trials: Sequence[Trial]) -> tuple[int, int]:
    """`unlike` and `alike`, which each refuse about one good take in two hundred."""
    found = [(take_scores(matcher, t), t.kinds) for t in trials if not t.noisy]
    own = np.concatenate([taken[kinds == RIGHT].ravel() for taken, kinds in found])
    others = [taken[kinds != RIGHT].max(initial=0) for taken, kinds in found]
    return int(np.quantile(own, 0.005)), int(np.quantile(others, 0.995))
