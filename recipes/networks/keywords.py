"""Sequence training: a run of each example's phonemes is a keyword, to be spotted in the batch.

The frame loss rewards the right state at each step, but the chip decides on the sum along a path.
This loss asks that a keyword's best path score higher in its own example than in any other.
"""

from typing import Any

import numpy as np
import torch  # pyright: ignore[reportMissingImports]
from numba import njit
from numpy.typing import NDArray

from stapes.acoustic.tdnn import Floats
from stapes.acoustic.units import SILENCE
from stapes.toolchain.source import layout

Integers = NDArray[np.int64]

_FEWEST_STATES, _MOST_STATES = 6, 14
_SKIP_NATS = layout.SKIP_COST / layout.SCORES_PER_NAT
# Neighbouring steps are not independent evidence, so a path's score overstates its log odds.
_ACOUSTIC_SCALE = 0.3
_THRESHOLD, _COMMON_THRESHOLD_WEIGHT = 1.5, 0.3
_IMPOSSIBLE = -1e4
_NEGLIGIBLE = 1e-4


def keyword_loss(
    scores: torch.Tensor, states: NDArray[np.integer], random: np.random.Generator
) -> tuple[torch.Tensor, float]:
    """The summed loss, and the share of keywords that scored higher in another example.

    `scores` are the decoder's, as [steps, examples, states], and `states` label each step's frames.
    """
    frames = np.ascontiguousarray(states.transpose(1, 0, 2)).reshape(states.shape[1], -1)
    keywords, owners, occurs = draw_keywords(frames, random)
    if not len(owners):
        return scores.new_zeros(()), np.nan
    found: Any = _PathScores.apply(scores, keywords)
    logits = _ACOUSTIC_SCALE * found
    own = logits[np.arange(len(owners)), owners]
    rivals = logits.masked_fill(torch.as_tensor(occurs, device=scores.device), _IMPOSSIBLE)
    any_rival, softplus = rivals.logsumexp(1), torch.nn.functional.softplus
    # One threshold must serve every keyword, so each score must also be on the right side of it.
    sides = softplus(any_rival - _THRESHOLD) + softplus(_THRESHOLD - own)
    loss = (softplus(any_rival - own) + _COMMON_THRESHOLD_WEIGHT * sides).sum()
    return loss, (rivals.amax(1) > own).float().mean().item()


def draw_keywords(
    frames: NDArray[np.integer], random: np.random.Generator
) -> tuple[Integers, Integers, NDArray[np.bool_]]:
    """Draw a keyword from each example whose labels, in [examples, frames], have a long enough run.

    Returns the keywords' states, padded with SILENCE, the example that each came from, and whether
    each occurs in each example.
    """
    changes = np.diff(frames, prepend=SILENCE) != 0
    said = [np.maximum(own[kept], 0).tobytes() for own, kept in zip(frames, changes, strict=True)]
    keywords, owners = [], []
    for example, text in enumerate(said):
        run = max(text.split(bytes([SILENCE])), key=len)
        if len(run) >= _FEWEST_STATES:
            count = min(random.integers(_FEWEST_STATES, _MOST_STATES + 1), len(run))
            keywords.append(run[random.integers(len(run) - count + 1) :][:count])
            owners.append(example)
    padded = np.frombuffer(b"".join(k.ljust(_MOST_STATES, b"\0") for k in keywords), np.int8)
    occurs = np.array([[keyword in text for text in said] for keyword in keywords])
    return padded.reshape(-1, _MOST_STATES).astype(np.int64), np.array(owners, np.int64), occurs


@njit(cache=True, fastmath=True)
def _trellis(scores: Floats, keyword: Integers) -> Floats:
    """The best score of a path to each of [steps + 1, states + 2, examples], which starts anywhere.

    `scores` are [steps, units, examples]. The first two states stand before the keyword.
    """
    steps, _, examples = scores.shape
    count = np.count_nonzero(keyword)
    best = np.full((steps + 1, count + 2, examples), np.float32(_IMPOSSIBLE))
    best[:, 1] = 0
    for step in range(steps):
        before = best[step]
        for state in range(2, count + 2):
            own = scores[step, keyword[state - 2]]
            for n in range(examples):
                skipped = before[state - 2, n] - np.float32(_SKIP_NATS)
                best[step + 1, state, n] = own[n] + max(
                    before[state, n], before[state - 1, n], skipped
                )
    return best


@njit(cache=True)
def _add_paths(best: Floats, keyword: Integers, weights: Floats, gradients: Floats) -> None:
    """Add each example's weight to the gradient of every score along its best path."""
    for n in np.flatnonzero(np.abs(weights) > _NEGLIGIBLE):
        step, state = best[:, -1, n].argmax(), best.shape[1] - 1
        while state >= 2 and step:
            step -= 1
            gradients[step, n, keyword[state - 2]] += weights[n]
            stayed, moved = best[step, state, n], best[step, state - 1, n]
            if best[step, state - 2, n] - _SKIP_NATS > max(stayed, moved):
                state -= 2
            elif moved > stayed:
                state -= 1


class _PathScores(torch.autograd.Function):
    """Each keyword's Viterbi score in each example. It runs on the CPU, whatever the device."""

    @staticmethod
    def forward(ctx: Any, scores: torch.Tensor, keywords: Integers) -> torch.Tensor:  # noqa: ANN401
        by_unit = scores.detach().cpu().transpose(1, 2).contiguous().numpy()
        trellises = [_trellis(by_unit, keyword) for keyword in keywords]
        ctx.saved = keywords, trellises, scores.shape
        return torch.as_tensor(np.array([best[:, -1].max(0) for best in trellises])).to(scores)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:  # noqa: ANN401
        (of_paths,), (keywords, trellises, shape) = gradients, ctx.saved
        found = np.zeros(shape, np.float32)
        for best, keyword, weights in zip(trellises, keywords, of_paths.cpu().numpy(), strict=True):
            _add_paths(best, keyword, weights, found)
        return torch.as_tensor(found).to(of_paths), None
