"""Fits the matcher, a small MLP that scores an utterance against one take of a taught word.

Its inputs are the statistics of a DTW alignment, as the integer engine computes them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier

from recipes.networks.trials import TARGET, Trial
from stapes.rom.model import Block, Integers
from stapes.toolchain.source import layout

_HIDDEN = 8
_DISTINCT_INPUTS = layout.MATCHER_INPUTS // 2  # the engine gives each input twice
_PER_NAT = layout.SCORES_PER_NAT


def blank() -> Block:
    """A matcher of the right size whose weights are all 0."""
    none = np.zeros(_HIDDEN, np.int64)
    hidden, bottleneck = np.zeros((_HIDDEN, layout.MATCHER_INPUTS), np.int64), np.outer(none, none)
    return Block(hidden, none, 1, bottleneck, none, none, none, layout.MATCHER_INPUTS)


def fit(trials: Sequence[Trial]) -> Block:
    """Train the MLP to tell targets from non-targets, and quantize it as an engine's block."""
    rows = np.concatenate(
        [trial.inputs.reshape(-1, layout.MATCHER_INPUTS) for trial in trials]
    ).astype(int)
    same = np.concatenate([np.repeat(t.kinds == TARGET, t.inputs.shape[1]) for t in trials])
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
        blank(),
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
    """Each take's score as [words, takes], the best first, on the scale of a path's score."""
    outputs = matcher.outputs(trial.inputs.astype(np.int64))[..., 0]
    return -np.sort(-outputs, 1) + layout.PATH_START - layout.MATCH_ZERO


def scores(matcher: Block, trial: Trial) -> Integers:
    """Each word's score, from its two best takes, as the engine's `rank_word` weighs them."""
    return take_scores(matcher, trial)[:, :2] @ [5, 3] >> 3


def centred(matcher: Block, trials: Sequence[Trial], threshold: int) -> Block:
    """Shift the output so that `threshold` gives equal error rates with half the words taught."""
    right, wrong = [], []
    for trial in trials:
        if not trial.noisy:
            found = scores(matcher, trial)
            own, others = found[trial.kinds == TARGET][0], found[trial.kinds != TARGET]
            for *_, second, first in np.sort(others[::2]), np.sort(others[1::2]):
                right.append(own * (own >= first + threshold))
                wrong.append(first * (first >= second + threshold))
    limits = np.arange(256)[:, None]
    even = np.abs((right < limits).mean(1) - (wrong >= limits).mean(1)).argmin()
    shift = int(layout.PATH_START + threshold - even) << layout.BOTTLENECK_SHIFT
    return replace(matcher, offset_q14=matcher.offset_q14 + shift * (matcher.scale_q14 > 0))


def margins(matcher: Block, trials: Sequence[Trial]) -> tuple[list[int], list[int]]:
    """The margins of right answers, and those of wrong ones when the word is not taught."""
    right, wrong = [], []
    for trial in trials:
        found = scores(matcher, trial)
        *_, third, second = np.sort(found[trial.kinds != TARGET])
        right.append(found[trial.kinds == TARGET][0] - max(second, layout.PATH_START))
        wrong.append(second - max(third, layout.PATH_START))
    return [int(margin) for margin in right if margin >= 0], list(map(int, wrong))


def take_limits(matcher: Block, trials: Sequence[Trial], refused: float) -> tuple[int, int]:
    """The limits `unlike` and `alike`, each of which refuses this share of the good takes."""
    found = [(take_scores(matcher, t), t.kinds) for t in trials if not t.noisy]
    own = np.concatenate([taken[kinds == TARGET].ravel() for taken, kinds in found])
    others = [taken[kinds != TARGET].max(initial=0) for taken, kinds in found]
    return int(np.quantile(own, refused)), int(np.quantile(others, 1 - refused))
