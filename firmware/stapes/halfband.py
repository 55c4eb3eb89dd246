"""The last stage of decimation for analogue and PDM microphones, from 32 kHz to 16 kHz."""

import micropython
from micropython import const

from stapes.conditioning import S_FILTERS

_S_EVEN_IN = const(S_FILTERS)
_S_EVEN_MIDDLE = const(S_FILTERS + 1)
_S_EVEN_OUT = const(S_FILTERS + 2)
_S_ODD_IN = const(S_FILTERS + 3)
_S_ODD_OUT = const(S_FILTERS + 4)
S_FIRST_STAGE = const(S_FILTERS + 5)  # the first of the words that the stage before this one uses

# A half-band filter made of two chains of all-pass sections, in Q12. It is flat to 7 kHz, and
# 36 dB down from 9 kHz.
_EVEN_FIRST = const(441)
_EVEN_SECOND = const(3340)
_ODD = const(1795)


@micropython.viper
def halve(state: int, ring: int, count: int) -> int:
    """Turn pairs of 32-bit words, whose values fit 16 bits, into 16-bit samples in place."""
    word = ptr32(state)
    even_in = word[_S_EVEN_IN]
    even_middle = word[_S_EVEN_MIDDLE]
    even_out = word[_S_EVEN_OUT]
    odd_in = word[_S_ODD_IN]
    odd_out = word[_S_ODD_OUT]
    target = ring
    end = ring + (count << 3)
    while ring < end:
        # Each section at most triples its input, so the products fit 31 bits.
        odd = ptr32(ring)[0]
        odd_out = odd_in + (((odd - odd_out) * _ODD) >> 12)
        odd_in = odd
        even = ptr32(ring)[1]
        middle = even_in + (((even - even_middle) * _EVEN_FIRST) >> 12)
        even_in = even
        even_out = even_middle + (((middle - even_out) * _EVEN_SECOND) >> 12)
        even_middle = middle
        sample = (even_out + odd_out) >> 1
        if (sample + 0x8000) >> 16:
            sample = (sample >> 31) ^ 0x7FFF
        ptr16(target)[0] = sample
        target += 2
        ring += 8
    word[_S_EVEN_IN] = even_in
    word[_S_EVEN_MIDDLE] = even_middle
    word[_S_EVEN_OUT] = even_out
    word[_S_ODD_IN] = odd_in
    word[_S_ODD_OUT] = odd_out
    return count
