"""Losses that make two sayings of a word, or two of a speaker, nearer than any others."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from stapes.acoustic.tdnn import Floats
from stapes.training.data.pool import Indices

Flags = NDArray[np.bool_]

# As in the engine's `frame_distances` and `dtw_row`.
_MOST, _SQUARE_SHIFT, _DETOUR, _REACH = 127, 4, 4, 7

_WORD_NAT, _WORD_LIMIT = 4.0, 30.0  # in the units of the warped distance


def contrastive_gradients(
    embeddings: Floats, speech: Flags, words: Indices, random: np.random.Generator
) -> tuple[Floats, float]:
    """Slopes for [steps, scenes, sketch], and the share of errors. Scenes 2n and 2n + 1 pair up."""
    clipped = np.clip(embeddings, -_REACH, _REACH)
    whole = np.round(clipped + random.uniform(-0.2, 0.2, clipped.shape)).astype(np.float32)
    lengths = speech.sum(0)
    steps = np.argsort(~speech, 0, kind="stable")[..., None]
    frames = np.ascontiguousarray(np.take_along_axis(whole, steps, 0).transpose(1, 0, 2))
    found = np.zeros_like(frames)
    distances = _warp_all(frames, lengths, np.zeros((len(words),) * 2, np.float32), found)
    logits = (_WORD_LIMIT - distances) / _WORD_NAT
    pulls, errors = _contrast(logits, words, lengths > 2)
    _warp_all(frames, lengths, (pulls / -_WORD_NAT).astype(np.float32), found)
    gradients = np.zeros_like(embeddings)
    np.put_along_axis(gradients, steps, found.transpose(1, 0, 2), 0)
    return np.where(clipped == embeddings, gradients, 0.002 * np.sign(embeddings)), errors


def _contrast(logits: Floats, kinds: Indices, usable: Flags) -> tuple[Floats, float]:
    """Slopes of a softmax over each scene's partner, the scenes of other kinds, and no match."""
    example = np.arange(len(kinds))
    partner = (example[:, None] ^ 1) == example
    usable = usable & usable[example ^ 1]
    rivals = (kinds[:, None] != kinds) & usable
    odds = np.exp(np.clip(logits, -40, 40), dtype=np.float64)
    own, others = odds[partner][:, None], odds * rivals
    total = others.sum(1, keepdims=True)
    gradients = (others + partner * own) / (total + own) - partner
    # One threshold must serve every word, so each must also be on the right side of 0.
    gradients += 0.3 * (others / (total + 1) - partner / (own + 1))
    gradients *= usable[:, None]
    return gradients + gradients.T, float((others.max(1) > own[:, 0])[usable].mean())


@njit(nogil=True, cache=True, fastmath=True)
def _warp_all(frames: Floats, lengths: Indices, pulls: Floats, gradients: Floats) -> Floats:
    """Every distance; or, given the loss's slope for each, add the frames' to `gradients`."""
    count, steps, width = frames.shape
    distances = np.zeros((count, count), np.float32)
    sums, gaps = np.empty((2, steps + 1, steps + 1), np.float32)
    moves = np.empty((steps + 1, steps + 1), np.int8)
    columns = np.ascontiguousarray(frames.transpose(0, 2, 1))
    learning = np.abs(pulls).max() > 0
    for a in range(count):
        for b in range(a):
            rows, places = lengths[a], lengths[b]
            if not rows or not places or (learning and abs(pulls[a, b]) < 3e-4):
                continue
            sums[0], sums[:, 0], sums[0, 0] = 1e6, 1e6, 0
            for i in range(rows):
                gap = gaps[i]
                gap[:] = 0
                for k in range(width):
                    for j in range(steps):
                        gap[j] += abs(frames[a, i, k] - columns[b, k, j])
                for j in range(places):
                    cost = min(gap[j] * gap[j] / (1 << _SQUARE_SHIFT), _MOST)
                    both, down, across = sums[i, j] + cost, sums[i, j + 1], sums[i + 1, j]
                    aside = min(down, across) + _DETOUR
                    moves[i, j] = 0 if both <= aside else 1 if down < across else 2
                    sums[i + 1, j + 1] = min(both, aside) + cost
            distances[a, b] = distances[b, a] = sums[rows, places] / (rows + places)
            i, j = rows - 1, places - 1
            while learning and i >= 0 and j >= 0:
                move, gap_here = moves[i, j], gaps[i, j]
                pull = pulls[a, b] * (1 if move else 2) / (rows + places)
                pull *= 2 * gap_here / (1 << _SQUARE_SHIFT)
                if gap_here * gap_here > _MOST << _SQUARE_SHIFT:
                    pull *= pull > 0
                for k in range(width):
                    way = pull * np.sign(frames[a, i, k] - frames[b, j, k])
                    gradients[a, i, k] += way
                    gradients[b, j, k] -= way
                i, j = i - (move != 2), j - (move != 1)
    return distances
