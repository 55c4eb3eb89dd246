"""The sigma-delta modulator of a PDM microphone, which turns sound into one bit for each clock."""

import numba
import numpy as np
from numpy.typing import NDArray
from scipy import signal

from stapes.sound.files import RATE
from stapes.toolchain.source import constants

BITS_PER_SAMPLE: int = constants("pio").PIO_STEPS_PER_SAMPLE // 2
# A larger input, as a share of the stream's full scale, could make the loop unstable.
MOST_INPUT = 0.5

_ORDER = 4
# The noise transfer function is a Butterworth high-pass filter, scaled to start with 1. With this
# corner its highest gain is 1.5, which is the usual limit for a stable loop of one bit.
_CORNER_HZ = 0.049 * BITS_PER_SAMPLE * RATE


class Modulator:
    """A fourth-order modulator, whose input has `oversampling` values for each 16 kHz sample."""

    def __init__(self, oversampling: int) -> None:
        zeros, poles = np.array(
            signal.butter(_ORDER, _CORNER_HZ, "high", fs=BITS_PER_SAMPLE * RATE)
        )
        self._zeros, self._poles = zeros / zeros[0], poles
        self._bits = BITS_PER_SAMPLE // oversampling
        self._state = np.zeros(_ORDER + 1)

    def modulate(self, sound: NDArray[np.float64]) -> NDArray[np.int32]:
        """Return the bits in words of 32, each with its oldest bit lowest."""
        bits = _modulate(sound, self._bits, self._zeros, self._poles, self._state)
        return np.packbits(bits, bitorder="little").view("<i4")


@numba.njit(fastmath=True)
def _modulate(
    sound: NDArray[np.float64],
    bits_each: int,
    zeros: NDArray[np.float64],
    poles: NDArray[np.float64],
    state: NDArray[np.float64],
) -> NDArray[np.bool_]:
    """Run the loop, which feeds the quantizer's error back through the noise transfer function.

    The input is interpolated linearly. `state` has the filter's sums and then the last input.
    """
    bits = np.empty(len(sound) * bits_each, np.bool_)
    first, second, third, fourth, level = state
    for at in range(len(sound)):
        step = (sound[at] - level) / bits_each
        for bit in range(at * bits_each, (at + 1) * bits_each):
            level += step
            wanted = level + first
            bits[bit] = wanted >= 0
            output = 1.0 if wanted >= 0 else -1.0
            error, noise = output - wanted, output - level
            first = second + zeros[1] * error - poles[1] * noise
            second = third + zeros[2] * error - poles[2] * noise
            third = fourth + zeros[3] * error - poles[3] * noise
            fourth = zeros[4] * error - poles[4] * noise
    state[:] = first, second, third, fourth, level
    return bits
