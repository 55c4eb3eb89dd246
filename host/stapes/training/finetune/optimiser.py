"""The optimiser, which uses Muon for the blocks' matrices and Adam for the other weights."""

import numpy as np

from stapes.acoustic.tdnn import Floats, Weights

_MOMENTUM = 0.95


def _orthogonal(matrix: Floats) -> Floats:
    """Return the matrix with every singular value set to 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    values, vectors = np.linalg.eigh(matrix @ matrix.T)
    return (vectors / np.sqrt(np.abs(values) + 1e-5 * values[-1] + 1e-20)) @ vectors.T @ matrix


class Optimiser:
    def __init__(self, weights: Weights, blocks_rate: float) -> None:
        """`blocks_rate` is the blocks' learning rate, as a multiple of the output units'."""
        self._blocks_rate = blocks_rate
        self._weights = weights
        self._mean = {name: np.zeros_like(value) for name, value in weights.items()}
        self._square = {name: np.zeros_like(value) for name, value in weights.items()}
        self._count = 0

    def step(self, gradients: Weights, units_rate: float) -> None:
        """Update the weights in place, with `units_rate` as the output units' learning rate."""
        self._count += 1
        for name, value in self._weights.items():
            rate = units_rate * (1 if name.startswith("unit") else self._blocks_rate)
            gradient, mean, square = gradients[name], self._mean[name], self._square[name]
            mean += (1 - _MOMENTUM) * (gradient - mean)
            if name.startswith(("hidden", "bottleneck")):
                ahead = _MOMENTUM * mean + (1 - _MOMENTUM) * gradient
                # Scaled so that each matrix turns at the same pace, whatever its shape.
                size = np.sqrt(max(value.shape) / value.shape[0])
                value -= np.float32(rate * size) * _orthogonal(ahead)
            else:
                square += max(0.01, 1 / self._count) * (np.square(gradient) - square)
                value -= np.float32(0.4 * rate) * mean / (np.sqrt(square) + 1e-10)
