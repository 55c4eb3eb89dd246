"""The driver for a PDM microphone, which sends one bit for each clock at 1.024 MHz.

The bits are decimated in three stages. A third-order sinc filter takes each byte to one number at
128 kHz, a fourth-order one takes those to 32 kHz, and the half-band filter gives 16 kHz.
"""

# The PIO assembler supplies its own names.
# pyright: reportUndefinedVariable=false
# ruff: noqa: F821

import micropython
import rp2
from micropython import const

from stapes.halfband import S_FIRST_STAGE, halve
from stapes.pio import PioMicrophone

_S_SUMS = const(S_FIRST_STAGE)
_S_QUICK = const(S_FIRST_STAGE + 1)  # a partial sum and the last input of the filter to 64 kHz
_S_SLOW = const(S_FIRST_STAGE + 3)  # the same two of the filter to 32 kHz
_S_TABLE = const(S_FIRST_STAGE + 5)

SAMPLE_SHIFT = const(3)
STATE_WORDS = const(_S_TABLE + 256)
# The samples are 12 dB above the stream's own scale, so that the half-band filter's rounding stays
# below the microphone's noise. They therefore clip at about 108 dB SPL.
OWN_GAIN_STEPS = const(2)


@rp2.asm_pio(sideset_init=rp2.PIO.OUT_LOW, in_shiftdir=rp2.PIO.SHIFT_RIGHT, autopush=True)
def _program() -> None:
    """Read the pin as it was just before the clock rises. The oldest bit of a word is bit 0."""
    nop().side(0)
    in_(pins, 1).side(1)


@micropython.viper
def tabulate(state: int) -> int:
    """Fill the table of what each byte adds to the first filter's next three outputs.

    The three numbers are packed into fields of 10 bits, with the earliest output lowest.
    """
    table = ptr32(state + 4 * _S_TABLE)
    for bit in range(8):
        first = ((8 - bit) * (9 - bit)) >> 1
        last = (bit * (bit - 1)) >> 1
        weights = first | (64 - first - last) << 10 | last << 20
        for lower in range(1 << bit):
            table[lower + (1 << bit)] = table[lower] + weights
    return 0


@micropython.viper
def decimate(state: int, ring: int, count: int) -> int:
    """Turn bits into samples at 16 kHz, in place."""
    table = ptr32(state + 4 * _S_TABLE)
    word = ptr32(state)
    sums = word[_S_SUMS]
    quick = word[_S_QUICK]
    quick_even = word[_S_QUICK + 1]
    slow = word[_S_SLOW]
    slow_even = word[_S_SLOW + 1]
    start = ring
    end = ring + (count << SAMPLE_SHIFT)
    while ring < end:  # Viper keeps the arguments in registers.
        # Each of the three halvings is the filter [1 4 6 4 1], in transposed form.
        sums = (sums >> 10) + table[ptr8(ring)[0]]
        odd = (sums & 1023) << 2
        sums = (sums >> 10) + table[ptr8(ring)[1]]
        even = sums & 1023
        first = (quick + odd + even) << 2
        quick = quick_even + odd + 6 * even
        sums = (sums >> 10) + table[ptr8(ring)[2]]
        odd = (sums & 1023) << 2
        sums = (sums >> 10) + table[ptr8(ring)[3]]
        quick_even = sums & 1023
        second = quick + odd + quick_even
        quick = even + odd + 6 * quick_even
        # The sum runs from 0 to 2 ** 17.
        sample = (slow + first + second - 0x10000) << 1
        slow = slow_even + first + 6 * second
        slow_even = second
        if (sample + 0x8000) >> 16:
            sample = (sample >> 31) ^ 0x7FFF
        ptr32(ring)[0] = sample
        ring += 4
    word[_S_SUMS] = sums
    word[_S_QUICK] = quick
    word[_S_QUICK + 1] = quick_even
    word[_S_SLOW] = slow
    word[_S_SLOW + 1] = slow_even
    return int(halve(state, start, count))


class Driver(PioMicrophone):
    def __init__(self, wiring: dict, buffer_ms: int) -> None:
        super().__init__(wiring, buffer_ms, SAMPLE_SHIFT, STATE_WORDS, OWN_GAIN_STEPS)
        self._decimate = decimate

    def _prepare(self, raw: bool, other_channel: bool) -> tuple[int, int, int]:
        wiring = self.wiring
        tabulate(self._state_address)
        inverted = wiring["clk"] if wiring["right"] != other_channel else None
        fifo, request = self._clock(_program, wiring["clk"], wiring["dat"], inverted)
        return fifo, 2, request
