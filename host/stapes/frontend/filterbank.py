"""Designs the front end's tables: the filterbank's mel-spaced resonators, and the logarithm."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from stapes.toolchain.source import abi, layout

_LOWEST_HZ, _HIGHEST_HZ = 130, 7300
_WIDTH_IN_STEPS = 2 / 3  # a resonator's bandwidth, relative to the spacing between resonators

# Equal steps on the mel scale are equal ratios of the frequency plus 700 Hz.
_POLES_HZ = np.geomspace(_LOWEST_HZ + 700, _HIGHEST_HZ + 700, layout.POLES) - 700
CENTRES_HZ = np.sqrt((_POLES_HZ[1:] + 700) * (_POLES_HZ[:-1] + 700)) - 700


def _denominators_q14() -> NDArray[np.int64]:
    step_hz = (_POLES_HZ + 700) * np.log((_POLES_HZ[1] + 700) / (_POLES_HZ[0] + 700))
    radius = np.exp(-np.pi * _WIDTH_IN_STEPS * step_hz / abi.SAMPLE_RATE)
    angle = 2 * np.pi * _POLES_HZ / abi.SAMPLE_RATE
    pairs = np.stack([2 * radius * np.cos(angle), -(radius**2)], axis=1)
    return np.round(pairs * 2**14).astype(np.int64)


def impulse_responses() -> NDArray[np.float64]:
    """Return each resonator's response to a unit step in the samples, at an exponent of 0."""
    a1, a2 = _denominators_q14().T / 2**14
    drive = np.zeros(1000)
    drive[[0, 2]] = np.array([1, -1]) * 2.0 ** (layout.INPUT_SHIFT - 14)
    outputs = [np.zeros(layout.POLES)] * 2
    for value in drive:
        outputs.append(value + a1 * outputs[-1] + a2 * outputs[-2])
    return np.array(outputs[2:]).T


@cache
def tables() -> bytes:
    """Return the bytes of a ROM from T_FILTERS up to T_BLOCKS."""
    # The difference between two samples is below 2^16, and a frame sums 160 values, so with these
    # gains no sum can overflow.
    worst = 2**16 * np.abs(np.diff(impulse_responses(), axis=0)).sum(axis=1) * 160
    gains = np.floor(0.9 * 2**16 / worst * 2**layout.SUM_SHIFT)
    filters = np.column_stack(
        [_denominators_q14(), [0, *gains], 2 * np.arange(layout.POLES)]
    ).astype("<i4")
    logs = np.round(12 * np.log2(1 + (np.arange(32) + 0.5) / 32)).astype(np.uint8)
    return filters.tobytes() + logs.tobytes()
