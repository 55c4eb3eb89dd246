"""The generator's network: a flow-matching model from HMM states to log filterbank energies.

An encoder of dilated convolutions reads the state of each frame. A decoder of residual dilated
convolutions predicts the velocity that carries Gaussian noise to speech, given the encoding, a
voice's embedding and the time along that flow. Sampling follows the velocity in a few Euler steps.
Arrays are [utterances, frames, channels]. The recipe trains the same network in PyTorch.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]  # always 32 bits

ENCODER_DILATIONS = (1, 2, 4, 8)
DECODER_DILATIONS = (1, 2, 4, 1, 2, 4)
EULER_STEPS = 8  # the time's embedding is a table with a row for the start of each, and the end
NORM_EPSILON = 1e-4


def sample(
    weights: Mapping[str, Floats], states: NDArray[np.integer], voices: Floats, noise: Floats
) -> Floats:
    """Standardised energies for `states`, in each utterance's voice, starting from `noise`."""
    encoding, frames = encode(weights, states), noise
    for step in range(EULER_STEPS):
        frames = frames + velocity(weights, encoding, voices, frames, step) / EULER_STEPS
    return frames


def encode(weights: Mapping[str, Floats], states: NDArray[np.integer]) -> Floats:
    hidden = weights["states"][states]
    for layer, dilation in enumerate(ENCODER_DILATIONS):
        sums = _convolved(_normalised(hidden), weights[f"encoder {layer}"], dilation)
        hidden = hidden + np.maximum(sums + weights[f"encoder bias {layer}"], 0)
    return _dense(_normalised(hidden), weights["encoding"])


def velocity(
    weights: Mapping[str, Floats], encoding: Floats, voices: Floats, frames: Floats, step: int
) -> Floats:
    condition = np.maximum(voices @ weights["condition"] + weights["times"][step], 0)
    hidden = _dense(frames, weights["input"])
    hidden += encoding
    for layer, dilation in enumerate(DECODER_DILATIONS):
        scale, shift = np.split((condition @ weights[f"modulation {layer}"])[:, None], 2, axis=2)
        modulated = _normalised(hidden)
        modulated *= 1 + scale
        sums = _convolved(modulated, weights[f"decoder {layer}"], dilation)
        sums += shift
        hidden += _dense(np.maximum(sums, 0, out=sums), weights[f"projection {layer}"])
    return _dense(hidden, weights["output"])


def _normalised(hidden: Floats) -> Floats:
    mean_square = np.einsum("utc,utc->ut", hidden, hidden) / hidden.shape[2]
    return hidden / np.sqrt(mean_square + NORM_EPSILON)[..., None]


def _dense(values: Floats, matrix: Floats) -> Floats:
    return (values.reshape(-1, values.shape[2]) @ matrix).reshape(*values.shape[:2], -1)


def _convolved(values: Floats, matrix: Floats, dilation: int) -> Floats:
    """Three taps, whose rows in `matrix` are for the earlier, the present and the later frame."""
    earlier, present, later = np.split(matrix, 3)
    sums = _dense(values, present)
    sums[:, dilation:] += _dense(values, earlier)[:, :-dilation]
    sums[:, :-dilation] += _dense(values, later)[:, dilation:]
    return sums
