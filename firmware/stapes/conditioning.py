"""Converts a microphone's samples to what a ROM was trained on: no DC offset, and a useful level.

Each kind of microphone first makes signed 16-bit samples at 16 kHz. Like the filters that do so,
these functions take addresses, and `count` is in samples. The state is an array of 32-bit words.
The filters also run on the PC, where integers are wider, so nothing in them may overflow.
"""

import micropython
from micropython import const

S_SHIFT = const(0)  # MAX_GAIN_STEPS less the gain, in steps of 6 dB
S_PEAK = const(1)  # the highest output since this word was cleared
S_CLIPPED = const(2)  # the number of samples that clipped, modulo 2 ** 16
_S_MEAN = const(3)  # the mean of the input, times 2 ** (_MEAN_SHIFT + MAX_GAIN_STEPS)
S_FILTERS = const(4)  # the first of the words that a microphone's own filters use

MAX_GAIN_STEPS = const(6)

_MEAN_SHIFT = const(7)  # removing the mean is a high-pass filter at 20 Hz


@micropython.viper
def condition(state: int, raw: int, samples: int, count: int) -> int:
    """Remove the DC offset, and then apply the gain and clip to 16 bits. Return the peak."""
    word = ptr32(state)
    source = ptr16(raw)
    target = ptr16(samples)
    mean = word[_S_MEAN]
    shift = word[S_SHIFT]
    peak = 0
    for i in range(count):
        sample = (((source[i] ^ 0x8000) - 0x8000) << MAX_GAIN_STEPS) - (mean >> _MEAN_SHIFT)
        mean += sample
        sample >>= shift
        if (sample + 0x8000) >> 16:
            sample = (sample >> 31) ^ 0x7FFF
            word[S_CLIPPED] = (word[S_CLIPPED] + 1) & 0xFFFF
        if sample > peak:
            peak = sample
        target[i] = sample
    word[_S_MEAN] = mean
    if peak > word[S_PEAK]:
        word[S_PEAK] = peak
    return peak


@micropython.viper
def copy(state: int, raw: int, samples: int, count: int) -> int:
    """Take the place of `condition` for a diagnosis, which needs the samples as they are."""
    for i in range(count):
        ptr16(samples)[i] = ptr16(raw)[i]
    return 0
