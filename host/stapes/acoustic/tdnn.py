"""The time-delay neural network (TDNN) in floating point, with its forward and backward passes.

Each block is a ReLU hidden layer and then a linear bottleneck, which is batch-normalised and
clipped. Arrays have the shape [steps, examples, units].
"""

import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

from stapes.rom.model import stack
from stapes.toolchain.source import layout

Floats = NDArray[np.floating]  # always 32 bits
Weights = dict[str, Floats]


@dataclass(frozen=True)
class Coding:
    """How a layer's values are quantized to 7 bits: integer = value * per_unit + zero."""

    per_unit: int
    zero: int

    def decode(self, integers: NDArray[np.integer]) -> Floats:
        return (integers.astype(np.float32) - self.zero) / self.per_unit

    @property
    def range(self) -> tuple[float, float]:
        return -self.zero / self.per_unit, (layout.MAX_INPUT - self.zero) / self.per_unit


ENERGIES = Coding(32, 80)
BOTTLENECK = Coding(16, 64)

_EPSILON = 1e-4
_TILE_ROWS = 192  # this many rows of a hidden layer stay in the processor's cache
_BUFFERS = threading.local()


@dataclass(frozen=True)
class Shape:
    """The sizes of a TDNN's layers."""

    context_frames: tuple[int, ...]  # how many earlier frames each block sees
    hidden_units: tuple[int, ...]
    features: int = layout.MAX_OUTPUTS

    @property
    def memory_steps(self) -> int:
        """The number of earlier steps that an output depends on.

        The first block's earlier frames arrive with its input, so they do not count.
        """
        return sum(self.context_frames[1:])

    def inputs(self, block: int) -> int:
        return (layout.BOTTLENECK_WIDTH if block else layout.BANDS) * (
            self.context_frames[block] + 1
        )

    def outputs(self, block: int) -> int:
        return self.features if block == len(self.context_frames) - 1 else layout.BOTTLENECK_WIDTH

    def carries(self, block: int) -> bool:
        """Whether a block has a residual connection, as all but the first and the last do."""
        return 0 < block < len(self.context_frames) - 1


def initial_weights(shape: Shape, units: int, random: np.random.Generator) -> Weights:
    """Draw random weights for an untrained network with this many output units."""

    def matrix(rows: int, columns: int, size: float) -> Floats:
        return random.normal(0, size / np.sqrt(rows), (rows, columns)).astype(np.float32)

    weights = {
        "units": matrix(shape.features, units, 0.3),
        "unit bias": np.full(units, -0.5, np.float32),
    }
    for block, hidden in enumerate(shape.hidden_units):
        weights[f"hidden {block}"] = matrix(shape.inputs(block), hidden, 1)
        weights[f"bias {block}"] = np.zeros(hidden, np.float32)
        weights[f"bottleneck {block}"] = matrix(hidden, shape.outputs(block), 1)
        weights[f"shift {block}"] = np.zeros(shape.outputs(block), np.float32)
    return weights


def nibbles(matrix: Floats) -> tuple[Floats, float]:
    """Quantize a matrix to 4 bits.

    Returns whole numbers from -8 to 7, and the size of one quantization step.
    """
    step = 0.36 * float(np.sqrt(np.square(matrix).mean()))
    return np.clip(np.round(matrix / step), -layout.WEIGHT_ZERO, layout.WEIGHT_ZERO - 1), step


def rounded(weights: Weights) -> Weights:
    """Return the weights with the blocks' matrices rounded to 4 bits, as they are on the chip."""
    result = dict(weights)
    for name, matrix in weights.items():
        if name.startswith(("hidden", "bottleneck")):
            whole, step = nibbles(matrix)
            result[name] = whole * np.float32(step)
    return result


class Pass:
    """One forward pass over a batch, which keeps what the backward pass needs.

    Each bottleneck is normalised over the batch, to a standard deviation of `gains` or else of 1.
    For inference, pass the stored statistics as `norms` instead; `gradients` is then not valid.
    """

    def __init__(
        self,
        shape: Shape,
        weights: Weights,
        inputs: NDArray[np.uint8],
        norms: Floats | None = None,
        gains: Floats | None = None,
    ) -> None:
        self._shape, self._weights = shape, weights
        # For each block, the means and then the standard deviations of its outputs before they are
        # normalised.
        self.norms = np.ones((len(shape.context_frames), 2, shape.features), np.float32)
        self._saved = []
        self._examples = inputs.shape[1]
        frames = ENERGIES.decode(inputs)
        for block, kept in enumerate(shape.context_frames):
            stacked = stack(frames, kept) if block else frames
            rows = np.ones((stacked.shape[0] * self._examples, stacked.shape[2] + 1), np.float32)
            rows[:, :-1] = stacked.reshape(len(rows), -1)
            into = np.vstack([weights[f"hidden {block}"], weights[f"bias {block}"]])
            hidden = _buffer(block, len(rows), into.shape[1])
            sums = np.empty((len(rows), shape.outputs(block)), np.float32)
            for tile in _tiles(len(rows)):
                np.matmul(rows[tile], into, out=hidden[tile])
                _rectify(hidden[tile].ravel())
                np.matmul(hidden[tile], weights[f"bottleneck {block}"], out=sums[tile])
            if shape.carries(block):
                sums += rows[:, : layout.BOTTLENECK_WIDTH]
            mean = _column_means(sums)
            spread = np.sqrt(_column_means(np.square(sums - mean)) + _EPSILON)
            self.norms[block, :, : len(mean)] = mean, spread
            if norms is not None:
                mean, spread = norms[block, :, : len(mean)]
            sums -= mean
            sums /= spread
            gain = np.float32(1) if gains is None else gains[block, : len(mean)]
            shifted = sums * gain + weights[f"shift {block}"]
            clipped = np.clip(shifted, *BOTTLENECK.range)
            self._saved.append((rows, hidden, sums, spread / gain, clipped == shifted))
            frames = clipped.reshape(-1, self._examples, clipped.shape[1])
        self.features = frames
        scores = frames.reshape(-1, shape.features) @ weights["units"] + weights["unit bias"]
        self.scores: Floats = scores.reshape(len(frames), self._examples, -1)

    def effects(self) -> list[Floats]:
        """Measure how much each hidden unit moves its block's outputs, as a guide to pruning."""
        return [
            hidden.std(0) * np.linalg.norm(self._weights[f"bottleneck {block}"] / spread, axis=1)
            for block, (_, hidden, _, spread, _) in enumerate(self._saved)
        ]

    def gradients(self, of_scores: Floats) -> Weights:
        """Backpropagate the loss's gradient for each score, and return that for each weight."""
        shape, weights = self._shape, self._weights
        gradient = of_scores.reshape(-1, of_scores.shape[2])
        found = {
            "units": self.features.reshape(len(gradient), -1).T @ gradient,
            "unit bias": _column_means(gradient) * len(gradient),
        }
        gradient = gradient @ weights["units"].T
        for block in reversed(range(len(shape.context_frames))):
            rows, hidden, normal, spread, unclipped = self._saved[block]
            gradient *= unclipped
            mean = _column_means(gradient)
            found[f"shift {block}"] = mean * len(gradient)
            gradient -= mean + normal * _column_means(gradient * normal)
            gradient /= spread
            of_bottleneck = np.zeros((gradient.shape[1], hidden.shape[1]), np.float32)
            of_into = np.zeros((rows.shape[1], hidden.shape[1]), np.float32)
            of_rows = np.empty((len(rows), shape.inputs(block)), np.float32)
            for tile in _tiles(len(rows)):
                of_bottleneck += gradient[tile].T @ hidden[tile]
                of_hidden = _buffer(-1, *hidden[tile].shape)
                np.matmul(gradient[tile], weights[f"bottleneck {block}"].T, out=of_hidden)
                _rectify_backward(of_hidden.ravel(), hidden[tile].ravel())
                of_into += rows[tile].T @ of_hidden
                if block:
                    np.matmul(of_hidden, weights[f"hidden {block}"].T, out=of_rows[tile])
            found[f"bottleneck {block}"] = of_bottleneck.T
            found[f"hidden {block}"], found[f"bias {block}"] = of_into[:-1], of_into[-1]
            if block:
                if shape.carries(block):
                    of_rows[:, : layout.BOTTLENECK_WIDTH] += gradient
                gradient = self._unstack(of_rows, shape.context_frames[block])
        return found

    def _unstack(self, of_rows: Floats, kept: int) -> Floats:
        """Add up the gradients of stacked rows into those of the frames that they came from."""
        of_frames = np.zeros(
            (len(of_rows) + kept * self._examples, layout.BOTTLENECK_WIDTH), np.float32
        )
        for age, part in enumerate(np.split(of_rows, kept + 1, axis=1)):
            start = (kept - age) * self._examples
            of_frames[start : start + len(part)] += part
        return of_frames


@dataclass(frozen=True, eq=False)
class Network:
    """Trained weights, with the batch normalisation statistics that they were trained under."""

    shape: Shape
    weights: Weights
    norms: Floats

    @cached_property
    def _rounded(self) -> Weights:
        return rounded(self.weights)

    def run(self, inputs: NDArray[np.uint8]) -> Pass:
        """Run inference with the 4-bit weights that the chip will have."""
        return Pass(self.shape, self._rounded, inputs, self.norms)


def _column_means(rows: Floats) -> Floats:
    """Average each column. This is several times faster than `mean` on a tall, thin matrix."""
    return np.full(len(rows), 1 / len(rows), np.float32) @ rows


def _tiles(rows: int) -> list[slice]:
    return [slice(start, start + _TILE_ROWS) for start in range(0, rows, _TILE_ROWS)]


def _buffer(number: int, rows: int, columns: int) -> Floats:
    """Return this thread's reusable array with the given number.

    Allocating a fresh array each time would spend a third of the time in the operating system.
    """
    kept = vars(_BUFFERS)
    if len(kept.get(str(number), ())) < rows * columns:
        kept[str(number)] = np.empty(rows * columns, np.float32)
    return kept[str(number)][: rows * columns].reshape(rows, columns)


@njit(nogil=True, cache=True)
def _rectify_backward(values: Floats, gates: Floats) -> None:
    """Backpropagate through a ReLU in place, by zeroing each value whose gate is not positive."""
    for i in range(len(values)):
        values[i] *= np.float32(gates[i] > 0)


@njit(nogil=True, cache=True)
def _rectify(values: Floats) -> None:
    for i in range(len(values)):
        values[i] = max(values[i], np.float32(0))
