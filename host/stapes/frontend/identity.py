"""Identifies the front end, so that weights and takes are never used with a different one.

The identity is a checksum of the front end's output for a fixed test signal. It therefore changes
with any edit that changes the features, whether to the filters' design or to the firmware's
arithmetic, and it stays the same through an edit that only renames or speeds up the code.
"""

import struct
import zlib
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stapes.frontend.filterbank import tables
from stapes.storage import cached
from stapes.toolchain.engine import fingerprint
from stapes.toolchain.source import abi

_BURST_SAMPLES = 2400
_BURSTS = 96


class Identity(NamedTuple):
    filterbank: int  # from samples to log filterbank energies, which is what a take keeps
    front_end: int  # that and the level follower, up to the network's input


@cache
def identity() -> Identity:
    """Return the identity of the front end in this release."""
    return Identity(*struct.unpack("<2I", cached(".id", fingerprint() + tables(), _measure)))


def _measure() -> bytes:
    from stapes.frontend import features  # it loads the compiled engine, which takes a moment

    energies = features.log_energies(_test_signal())
    filterbank = zlib.crc32(energies.tobytes(), abi.SAMPLE_RATE)
    front_end = zlib.crc32(features.inputs(energies[None]).tobytes(), filterbank)
    return struct.pack("<2I", filterbank, front_end)


def _test_signal() -> NDArray[np.int16]:
    """Return bursts of noise and square waves at every level, some of them long and steady.

    The signal is made with integers alone, so it is the same on every PC and with every NumPy.
    Changing it would change the identity, and every existing ROM would then be refused.
    """
    time = np.arange(_BURSTS * _BURST_SAMPLES, dtype=np.int64)
    burst = time // _BURST_SAMPLES
    mixed = time * 2654435761 % 2**32
    noise = (mixed ^ mixed >> 15) * 73244475 % 2**32 // 2**16 - 2**15
    square = time // (1 + burst * 7 % 60) % 2 * 65535 - 32768
    # In the second half each level holds for over a second, which lets the level follower settle.
    attenuation_bits = np.where(burst < _BURSTS // 2, burst * 5, burst // 8 * 7) % 17
    return (np.where(burst % 3, noise, square) >> attenuation_bits).astype(np.int16)
