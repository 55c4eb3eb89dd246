"""The network of `stapes.generator.flow` in PyTorch, with the same names for its weights."""

import math
from collections.abc import Mapping

import torch  # pyright: ignore[reportMissingImports]

from stapes.acoustic.units import STATES
from stapes.generator.flow import DECODER_DILATIONS, ENCODER_DILATIONS, EULER_STEPS, NORM_EPSILON
from stapes.toolchain.source import abi

Weights = Mapping[str, torch.Tensor]

_ENCODER_CHANNELS, _CHANNELS = 96, 128
_VOICE_SIZE, _CONDITION_SIZE = 32, 96


def initial_weights(voices: int) -> dict[str, torch.Tensor]:
    def matrix(rows: int, columns: int, size: float = 1) -> torch.Tensor:
        return torch.randn(rows, columns) * size / math.sqrt(rows)

    weights = {
        "states": torch.randn(STATES + 1, _ENCODER_CHANNELS),  # the last row is for UNKNOWN
        "encoding": matrix(_ENCODER_CHANNELS, _CHANNELS),
        "voices": 0.3 * torch.randn(voices, _VOICE_SIZE),
        "condition": matrix(_VOICE_SIZE, _CONDITION_SIZE),
        "times": 0.3 * torch.randn(EULER_STEPS + 1, _CONDITION_SIZE).cumsum(0),
        "input": matrix(abi.BANDS, _CHANNELS),
        "output": matrix(_CHANNELS, abi.BANDS, 0.1),
    }
    for layer in range(len(ENCODER_DILATIONS)):
        weights[f"encoder {layer}"] = matrix(3 * _ENCODER_CHANNELS, _ENCODER_CHANNELS)
        weights[f"encoder bias {layer}"] = torch.zeros(_ENCODER_CHANNELS)
    for layer in range(len(DECODER_DILATIONS)):
        weights[f"modulation {layer}"] = matrix(_CONDITION_SIZE, 2 * _CHANNELS, 0.2)
        weights[f"decoder {layer}"] = matrix(3 * _CHANNELS, _CHANNELS)
        weights[f"projection {layer}"] = matrix(_CHANNELS, _CHANNELS, 0.5)
    return weights


def velocity(
    weights: Weights,
    states: torch.Tensor,
    voices: torch.Tensor,
    frames: torch.Tensor,
    times: torch.Tensor,
) -> torch.Tensor:
    """`times` run from 0, where `frames` are noise, to 1, where they are speech."""
    hidden = torch.nn.functional.embedding(states % (STATES + 1), weights["states"])
    for layer, dilation in enumerate(ENCODER_DILATIONS):
        sums = _convolved(_normalised(hidden), weights[f"encoder {layer}"], dilation)
        hidden = hidden + torch.relu(sums + weights[f"encoder bias {layer}"])
    hidden = _normalised(hidden) @ weights["encoding"] + frames @ weights["input"]

    knots = torch.arange(EULER_STEPS + 1, device=times.device)
    nearness = torch.relu(1 - (EULER_STEPS * times[:, None] - knots).abs()).to(frames.dtype)
    condition = weights["voices"][voices] @ weights["condition"] + nearness @ weights["times"]
    for layer, dilation in enumerate(DECODER_DILATIONS):
        modulation = torch.relu(condition) @ weights[f"modulation {layer}"]
        scale, shift = modulation[:, None].chunk(2, 2)
        sums = _convolved(_normalised(hidden) * (1 + scale), weights[f"decoder {layer}"], dilation)
        hidden = hidden + torch.relu(sums + shift) @ weights[f"projection {layer}"]
    return hidden @ weights["output"]


def _normalised(hidden: torch.Tensor) -> torch.Tensor:
    return hidden * torch.rsqrt((hidden * hidden).mean(2, keepdim=True) + NORM_EPSILON)


def _convolved(values: torch.Tensor, matrix: torch.Tensor, dilation: int) -> torch.Tensor:
    padded = torch.nn.functional.pad(values, (0, 0, dilation, dilation))
    return torch.cat([padded[:, : -2 * dilation], values, padded[:, 2 * dilation :]], 2) @ matrix
