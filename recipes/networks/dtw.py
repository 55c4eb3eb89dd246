"""Dynamic time warping between sequences of embeddings, as the engine does it, with gradients.

Sequences are [examples, steps, embedding], and only the first `lengths` steps of each count.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from stapes.acoustic.tdnn import Floats

Lengths = NDArray[np.int64]

# These are as in the engine's `frame_distances` and `dtw_row`.
_HIGHEST_COST, _SQUARE_DIVISOR, _DETOUR_COST = 127, 16, 4

_DIAGONAL, _DOWN, _ACROSS = range(3)
_NEGLIGIBLE = 1e-3  # Pairs with less than this share of the largest gradient are not warped again.


def distances(sequences: Floats, lengths: Lengths) -> Floats:
    """The symmetric matrix of distances: the best path's cost, over the sum of the two lengths."""
    wanted = np.outer(lengths > 0, lengths > 0).astype(np.float32)
    return _warp(sequences, lengths, wanted, False)[0]


def gradients(sequences: Floats, lengths: Lengths, of_distances: Floats) -> Floats:
    """A loss's gradients for the sequences, from those for the distances, along the best paths."""
    weights = (of_distances + of_distances.T) * np.outer(lengths > 0, lengths > 0)
    weights[np.abs(weights) < _NEGLIGIBLE * np.abs(weights).max()] = 0
    return _warp(sequences, lengths, np.ascontiguousarray(weights, np.float32), True)[1]


@njit(nogil=True, cache=True, fastmath=True)
def _warp(
    sequences: Floats, lengths: Lengths, weights: Floats, backtrace: bool
) -> tuple[Floats, Floats]:
    """Warp each pair whose weight is not 0. A backtrace adds up its gradients, so weighted."""
    count, steps, width = sequences.shape
    found, of_sequences = np.zeros((count, count), np.float32), np.zeros_like(sequences)
    sums, gaps = np.empty((2, steps + 1, steps + 1), np.float32)
    moves = np.empty((steps + 1, steps + 1), np.int8)
    transposed = np.ascontiguousarray(sequences.transpose(0, 2, 1))
    for a in range(count):
        for b in range(a):
            if not weights[a, b]:
                continue
            rows, columns = lengths[a], lengths[b]
            sums[0], sums[:, 0], sums[0, 0] = 1e6, 1e6, 0
            for i in range(rows):
                row = gaps[i]
                row[:] = 0
                for k in range(width):
                    for j in range(steps):
                        row[j] += abs(sequences[a, i, k] - transposed[b, k, j])
                for j in range(columns):
                    cost = min(row[j] * row[j] / _SQUARE_DIVISOR, _HIGHEST_COST)
                    diagonal, down, across = sums[i, j] + cost, sums[i, j + 1], sums[i + 1, j]
                    detour = min(down, across) + _DETOUR_COST
                    aside = _DOWN if down < across else _ACROSS
                    moves[i, j] = _DIAGONAL if diagonal <= detour else aside
                    sums[i + 1, j + 1] = min(diagonal, detour) + cost
            found[a, b] = found[b, a] = sums[rows, columns] / (rows + columns)
            i, j = rows - 1, columns - 1
            while backtrace and i >= 0 and j >= 0:
                move, gap = moves[i, j], gaps[i, j]
                of_gap = weights[a, b] * (2 if move == _DIAGONAL else 1) / (rows + columns)
                of_gap *= 2 * gap / _SQUARE_DIVISOR
                # Where the cost is capped, a pair is still drawn together, but not pushed apart.
                if gap * gap > _HIGHEST_COST * _SQUARE_DIVISOR:
                    of_gap *= of_gap > 0
                for k in range(width):
                    gradient = of_gap * np.sign(sequences[a, i, k] - sequences[b, j, k])
                    of_sequences[a, i, k] += gradient
                    of_sequences[b, j, k] -= gradient
                i, j = i - (move != _ACROSS), j - (move != _DOWN)
    return found, of_sequences
