"""Computes features by running the firmware's own front end.

Training uses no other features, so a network is trained on exactly what it will see on the chip.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from stapes.frontend.filterbank import tables
from stapes.toolchain.native import compiled
from stapes.toolchain.source import abi, layout

LogEnergies = NDArray[np.uint8]

_ARENA_BYTES = layout.A_HISTORY + (layout.WINDOW_FRAMES - 1) * layout.BANDS


@cache
def _bare_rom() -> NDArray[np.uint8]:
    """Return a ROM that has only the front end's tables, which is all that the taps read."""
    return np.frombuffer(bytes(layout.T_FILTERS) + tables(), np.uint8)


def log_energies(samples: NDArray[np.int16]) -> LogEnergies:
    """Return each whole frame's log filterbank energies: [frames, bands], in units of 0.5 dB."""
    samples = np.ascontiguousarray(samples, np.int16)
    arena = np.zeros(_ARENA_BYTES, np.uint8)
    result = np.empty((len(samples) // abi.FRAME_SAMPLES, layout.BANDS), np.uint8)
    compiled().tap_energies(
        arena.ctypes.data,
        _bare_rom().ctypes.data,
        samples.ctypes.data,
        len(samples),
        result.ctypes.data,
    )
    return result


def inputs(sounds: LogEnergies) -> NDArray[np.uint8]:
    """Turn log energies, as [sounds, frames, bands], into the TDNN's input at each step.

    Each sound goes through the level follower from a reset. The result is [sounds, steps, inputs].
    """
    sounds = np.ascontiguousarray(sounds, np.uint8)
    count, frames, bands = sounds.shape
    arenas = np.zeros((count, _ARENA_BYTES), np.uint8)
    result = np.empty((count, frames // layout.STEP_FRAMES, layout.WINDOW_FRAMES * bands), np.uint8)
    tap, rom = compiled().tap_inputs, _bare_rom().ctypes.data
    arena, sound, out = arenas.ctypes.data, sounds.ctypes.data, result.ctypes.data
    for number in range(count):
        out = tap(arena + number * _ARENA_BYTES, rom, sound + number * frames * bands, frames, out)
    return result
