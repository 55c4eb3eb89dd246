"""Converts a microphone's output to what a ROM was trained on: 16 kHz, 16 bits and no DC offset.

The arguments are addresses, and `count` is in samples at 16 kHz. The state is an array of 32-bit
words. This source also runs on the PC, where integers are wider, so nothing here may overflow.
"""

import micropython
from micropython import const

S_SHIFT = const(0)  # MAX_GAIN_STEPS less the gain, in steps of 6 dB
S_PEAK = const(1)  # the highest output since this word was cleared
S_CLIPPED = const(2)  # the number of samples that clipped, modulo 2 ** 16
_S_MEAN = const(3)  # the mean of the input, times 2 ** _MEAN_SHIFT
_S_CODE = const(4)
_S_EVEN_IN = const(5)
_S_EVEN_MIDDLE = const(6)
_S_EVEN_OUT = const(7)
_S_ODD_IN = const(8)
_S_ODD_OUT = const(9)
STATE_WORDS = const(10)

MAX_GAIN_STEPS = const(6)
ADC_OVERSAMPLING = const(4)
# An ADC code this near 0 or 4095 counts as clipped, because few amplifiers reach the rail itself.
ADC_RAIL_CODES = const(64)

_MEAN_SHIFT = const(7)  # removing the mean is a high-pass filter at 20 Hz

# A half-band filter made of two chains of all-pass sections, in Q12. It is flat to 7 kHz, and
# 36 dB down from 9 kHz.
_EVEN_FIRST = const(441)
_EVEN_SECOND = const(3340)
_ODD = const(1795)


@micropython.viper
def decimate(state: int, codes: int, count: int) -> int:
    """Decimate ADC codes at 64 kHz, in place, to 32-bit words at 16 kHz like those of I2S."""
    word = ptr32(state)
    code = ptr16(codes)
    target = ptr32(codes)
    last = word[_S_CODE]
    even_in = word[_S_EVEN_IN]
    even_middle = word[_S_EVEN_MIDDLE]
    even_out = word[_S_EVEN_OUT]
    odd_in = word[_S_ODD_IN]
    odd_out = word[_S_ODD_OUT]
    for i in range(count):
        # Decimate to 32 kHz with the filter [1 2 1], which gives signed 16-bit numbers.
        at = i << 2
        second = code[at + 1]
        odd = (last + (code[at] << 1) + second - 8192) << 2
        last = code[at + 3]
        even = (second + (code[at + 2] << 1) + last - 8192) << 2
        if (last + ADC_RAIL_CODES) & 4095 < 2 * ADC_RAIL_CODES:
            word[S_CLIPPED] = (word[S_CLIPPED] + 1) & 0xFFFF
        # Each section at most triples its input, so the products fit 31 bits.
        odd_out = odd_in + (((odd - odd_out) * _ODD) >> 12)
        odd_in = odd
        middle = even_in + (((even - even_middle) * _EVEN_FIRST) >> 12)
        even_in = even
        even_out = even_middle + (((middle - even_out) * _EVEN_SECOND) >> 12)
        even_middle = middle
        both = even_out + odd_out
        if both > 0xFFFF:
            both = 0xFFFF
        elif both < -0xFFFF:
            both = -0xFFFF
        target[i] = both << 15
    word[_S_CODE] = last
    word[_S_EVEN_IN] = even_in
    word[_S_EVEN_MIDDLE] = even_middle
    word[_S_EVEN_OUT] = even_out
    word[_S_ODD_IN] = odd_in
    word[_S_ODD_OUT] = odd_out
    return count


@micropython.viper
def condition(state: int, words: int, samples: int, count: int) -> int:
    """Remove the DC offset from left-justified words, then apply the gain and clip to 16 bits."""
    word = ptr32(state)
    source = ptr32(words)
    target = ptr16(samples)
    mean = word[_S_MEAN]
    shift = word[S_SHIFT]
    peak = word[S_PEAK]
    for i in range(count):
        sample = (source[i] >> (16 - MAX_GAIN_STEPS)) - (mean >> _MEAN_SHIFT)
        mean += sample
        sample >>= shift
        if (sample + 0x8000) >> 16:
            sample = (sample >> 31) ^ 0x7FFF
            word[S_CLIPPED] = (word[S_CLIPPED] + 1) & 0xFFFF
        if sample > peak:
            peak = sample
        target[i] = sample
    word[_S_MEAN] = mean
    word[S_PEAK] = peak
    return count


@micropython.viper
def pick(ring: int, stride: int, samples: int, count: int) -> int:
    """Copy raw sound: the top half of each I2S word, or every fourth ADC code.

    `stride` is the number of bytes from one sample to the next.
    """
    source = ptr16(ring)
    target = ptr16(samples)
    for i in range(count):
        target[i] = source[((i * stride) >> 1) + 1]
    return count
