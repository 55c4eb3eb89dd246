"""What the firmware's front end makes of sound. Training sees nothing else."""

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
    return np.frombuffer(bytes(layout.T_FILTERS) + tables(), np.uint8)


def log_energies(samples: NDArray[np.int16]) -> LogEnergies:
    """Each band's level in steps of 0.5 dB, for every whole frame: [frames, bands]."""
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
    """From [sounds, frames, bands] to the network's input at each step, each from a reset."""
    sounds = np.ascontiguousarray(sounds, np.uint8)
    count, frames, bands = sounds.shape
    arenas = np.zeros((count, _ARENA_BYTES), np.uint8)
    result = np.empty((count, frames // layout.STEP_FRAMES, layout.WINDOW_FRAMES * bands), np.uint8)
    tap, rom = compiled().tap_inputs, _bare_rom().ctypes.data
    arena, sound, out = arenas.ctypes.data, sounds.ctypes.data, result.ctypes.data
    for number in range(count):
        out = tap(arena + number * _ARENA_BYTES, rom, sound + number * frames * bands, frames, out)
    return result
