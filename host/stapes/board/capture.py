"""Runs the firmware's own filters and signal conditioning on the PC."""

from functools import cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from stapes.board.parts import ANALOGUE, I2S, Kind
from stapes.board.profile import Profile
from stapes.chip.base import Samples
from stapes.toolchain.pointers import with_numba
from stapes.toolchain.source import constants, viper_source

_names = constants("conditioning")
SETTLE_SAMPLES: int = constants("microphone").SETTLE_SAMPLES


@cache
def _compiled(*modules: str) -> dict[str, Any]:
    return with_numba("".join(map(viper_source, modules)), numba.njit)


def filtered(kind: Kind, raw: NDArray[np.integer]) -> Samples:
    """Return the samples that a board makes of a microphone's output, before it conditions them.

    `raw` holds I2S words, words of PDM bits or ADC codes, from the moment that it started.
    """
    if kind == I2S:
        return (raw.astype(np.int32) >> 16).astype(np.int16)
    driver, code = constants(kind.module), _compiled("halfband", kind.module)
    state = np.zeros(driver.STATE_WORDS, np.int32)
    ring = raw.astype(np.uint16 if kind == ANALOGUE else np.int32)
    count = ring.nbytes >> driver.SAMPLE_SHIFT
    if "tabulate" in code:
        code["tabulate"](state.ctypes.data)
    code["decimate"](state.ctypes.data, ring.ctypes.data, count)
    return ring.view(np.int16)[:count]


def capture(profile: Profile, raw: NDArray[np.integer]) -> Samples:
    """Return the samples that a board would give its recogniser. `raw` is as for `filtered`."""
    samples = filtered(profile.part.kind, raw)
    own_gain = constants(profile.part.kind.module).OWN_GAIN_STEPS
    state = np.zeros(_names.S_FILTERS, np.int32)
    state[_names.S_SHIFT] = _names.MAX_GAIN_STEPS + own_gain - profile.gain_steps
    address = samples.ctypes.data
    _compiled("conditioning")["condition"](state.ctypes.data, address, address, len(samples))
    return samples[SETTLE_SAMPLES:]
