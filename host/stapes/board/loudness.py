"""Measures a sound's level frame by frame, for recording and for diagnosis."""

import numpy as np
from numpy.typing import NDArray

from stapes.sound.files import RATE

FRAME = RATE // 20

# Speech that peaks below this level is quieter than any that a ROM is trained on.
QUIET_DBFS = -52
# Speech must be this far above the noise of the room and of the microphone.
CLEAR_DB = 12


def frame_levels(samples: NDArray[np.number]) -> NDArray[np.float64]:
    """Return the RMS level in dBFS of each whole 50 ms frame, with its DC offset removed."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME).astype(float)
    return 20 * np.log10(np.maximum(frames.std(axis=1), 0.1) / 32768)
