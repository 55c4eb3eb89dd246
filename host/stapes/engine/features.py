"""What the firmware's front end makes of sound. Training sees nothing else."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from stapes.engine.fast import compiled
from stapes.engine.filters import tables
from stapes.engine.source import abi, layout

Levels = NDArray[np.uint8]

_ARENA_BYTES = layout.A_HISTORY + (layout.WINDOW_FRAMES - 1) * layout.BANDS


@cache
def _bare_rom() -> NDArray[np.uint8]:
    return np.frombuffer(bytes(layout.T_FILTERS) + tables(), np.uint8)


def levels(samples: NDArray[np.int16]) -> Levels:
    """Each band's level in steps of 0.5 dB, for every whole frame: [frames, bands]."""
    samples = np.ascontiguousarray(samples, np.int16)
    arena = np.zeros(_ARENA_BYTES, np.uint8)
    result = np.empty((len(samples) // abi.FRAME_SAMPLES, layout.BANDS), np.uint8)
    compiled().tap_levels(
        arena.ctypes.data,
        _bare_rom().ctypes.data,
        samples.ctypes.data,
        len(samples),
        result.ctypes.data,
    )
    return result


def inputs(frames: Levels) -> NDArray[np.uint8]:
    """The network's input at each step, from a reset: [steps, 3 frames, newest first]."""
    frames = np.ascontiguousarray(frames, np.uint8)
    arena = np.zeros(_ARENA_BYTES, np.uint8)
    steps = len(frames) // layout.STEP_FRAMES
    result = np.empty((steps, layout.WINDOW_FRAMES * layout.BANDS), np.uint8)
    compiled().tap_inputs(
        arena.ctypes.data,
        _bare_rom().ctypes.data,
        frames.ctypes.data,
        len(frames),
        result.ctypes.data,
    )
    return result
