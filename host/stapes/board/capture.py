"""Runs the firmware's own signal conditioning on the PC."""

from functools import cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from stapes.board.profile import Profile
from stapes.chip.base import Samples
from stapes.toolchain.pointers import with_numba
from stapes.toolchain.source import constants, joined_source

_names = constants("conditioning")
SETTLE_SAMPLES: int = constants("microphone").SETTLE_SAMPLES


@cache
def _compiled() -> dict[str, Any]:
    return with_numba(joined_source("stapes.conditioning"), numba.njit)


def capture(profile: Profile, raw: NDArray[np.int32]) -> Samples:
    """Return the samples that a board would give its recogniser.

    `raw` holds the microphone's I2S words or ADC codes from the moment that it started.
    """
    state = np.zeros(_names.STATE_WORDS, np.int32)
    state[_names.S_SHIFT] = _names.MAX_GAIN_STEPS - profile.gain_steps
    if profile.part.is_i2s:
        ring, count = raw.astype(np.int32), len(raw)
    else:
        ring, count = raw.astype(np.uint16), len(raw) // _names.ADC_OVERSAMPLING
        _compiled()["decimate"](state.ctypes.data, ring.ctypes.data, count)
    samples = np.empty(count, np.int16)
    _compiled()["condition"](state.ctypes.data, ring.ctypes.data, samples.ctypes.data, count)
    return samples[SETTLE_SAMPLES:]
