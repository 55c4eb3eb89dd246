"""How loud a sound is from moment to moment."""

import numpy as np
from numpy.typing import NDArray

from stapes.sound.files import RATE

FRAME = RATE // 20

# Below this at its loudest, speech is quieter than any that a ROM is trained on.
QUIET_DBFS = -52
# Speech has to stand this far above the room and the microphone's own noise.
CLEAR_DB = 12


def frame_levels(samples: NDArray[np.number]) -> NDArray[np.float64]:
    """The RMS level of each whole twentieth of a second, without its offset, in dBFS."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME).astype(float)
    return 20 * np.log10(np.maximum(frames.std(axis=1), 0.1) / 32768)
