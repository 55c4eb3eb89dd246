"""The driver for an analogue microphone on the ADC.

There is no anti-aliasing filter before the ADC, so it is oversampled and then decimated.
"""

import micropython
from engine.abi import SAMPLE_RATE
from machine import ADC, Pin, mem32
from micropython import const

from stapes import chips
from stapes.chips import (
    ADC_BASE,
    ADC_CHANNEL_SHIFT,
    ADC_CONTROL,
    ADC_DIVIDER,
    ADC_ENABLE,
    ADC_FIFO,
    ADC_FIFO_CONTROL,
    ADC_FIFO_EMPTY,
    ADC_FIFO_ENABLE,
    ADC_FIFO_FEEDS_DMA,
    ADC_READY,
    ADC_REQUEST,
    ADC_ROUND_ROBIN_SHIFT,
    ADC_START_MANY,
)
from stapes.conditioning import S_CLIPPED
from stapes.halfband import S_FIRST_STAGE, halve
from stapes.microphone import Microphone

FIRST_ADC_PIN = const(26)
OVERSAMPLING = const(4)
# An ADC code this near 0 or 4095 counts as clipped, because few amplifiers reach the rail itself.
RAIL_CODES = const(64)

SAMPLE_SHIFT = const(3)
STATE_WORDS = const(S_FIRST_STAGE + 1)
OWN_GAIN_STEPS = const(0)

_S_CODE = const(S_FIRST_STAGE)
_CLOCK_HZ = const(48_000_000)
_SUPPLY_MODE_PIN = const(23)


@micropython.viper
def decimate(state: int, ring: int, count: int) -> int:
    """Turn ADC codes at 64 kHz into samples at 16 kHz, in place."""
    word = ptr32(state)
    last = word[_S_CODE]
    start = ring
    end = ring + (count << SAMPLE_SHIFT)
    while ring < end:  # Viper keeps the arguments in registers.
        # Decimate to 32 kHz with the filter [1 2 1], which gives signed 16-bit numbers.
        second = ptr16(ring)[1]
        ptr32(ring)[0] = (last + (ptr16(ring)[0] << 1) + second - 8192) << 2
        last = ptr16(ring)[3]
        ptr32(ring)[1] = (second + (ptr16(ring)[2] << 1) + last - 8192) << 2
        if (last + RAIL_CODES) & 4095 < 2 * RAIL_CODES:
            word[S_CLIPPED] = (word[S_CLIPPED] + 1) & 0xFFFF
        ring += 8
    word[_S_CODE] = last
    return int(halve(state, start, count))


@micropython.viper
def _pick(state: int, ring: int, count: int) -> int:
    """Take the place of `decimate` for a diagnosis, and keep every fourth code as it is."""
    code = ptr16(ring)
    for i in range(count):
        code[i] = code[(i << 2) + 1]
    return count


class Driver(Microphone):
    _OUTLIVES_RESET = True

    def __init__(self, wiring: dict, buffer_ms: int) -> None:
        super().__init__(wiring, buffer_ms, SAMPLE_SHIFT, STATE_WORDS, OWN_GAIN_STEPS)
        self._adc = ADC_BASE[chips.CHIP]

    def _prepare(self, raw: bool, other_channel: bool) -> tuple[int, int, int]:
        self._decimate = _pick if raw else decimate
        ADC(Pin(self.wiring["out"]))
        if self.wiring["quiet_supply"]:
            # The regulator's power-saving mode puts ripple on the ADC's reference.
            Pin(_SUPPLY_MODE_PIN, Pin.OUT, value=1)
        self._silence()
        mem32[self._adc + ADC_DIVIDER] = (_CLOCK_HZ // (OVERSAMPLING * SAMPLE_RATE) - 1) << 8
        mem32[self._adc + ADC_FIFO_CONTROL] = ADC_FIFO_ENABLE | ADC_FIFO_FEEDS_DMA
        return self._adc + ADC_FIFO, 1, ADC_REQUEST[chips.CHIP]

    def _run(self) -> None:
        channel = self.wiring["out"] - FIRST_ADC_PIN
        # A round robin of just this channel makes the ADC return to it, even after the
        # application's `ADC.read_u16` has selected another.
        choice = 1 << (ADC_ROUND_ROBIN_SHIFT + channel) | channel << ADC_CHANNEL_SHIFT
        mem32[self._adc + ADC_CONTROL] = choice | ADC_START_MANY | ADC_ENABLE

    @micropython.viper
    def _silence(self) -> int:
        """Stop the ADC and drain its FIFO, which leaves it as `machine.ADC` expects to find it."""
        register = ptr32(self._adc)
        register[ADC_CONTROL >> 2] = ADC_ENABLE
        while not register[ADC_CONTROL >> 2] & ADC_READY:
            pass
        register[ADC_FIFO_CONTROL >> 2] = 0
        register[ADC_DIVIDER >> 2] = 0
        stale = 0
        while not register[ADC_FIFO_CONTROL >> 2] & ADC_FIFO_EMPTY:
            stale = register[ADC_FIFO >> 2]
        return stale
