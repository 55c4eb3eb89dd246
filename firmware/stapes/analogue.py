"""The driver for an analogue microphone on the ADC.

There is no anti-aliasing filter before the ADC, so it is oversampled and then decimated.
"""

import micropython
from engine.abi import SAMPLE_RATE
from machine import ADC, Pin, mem32
from micropython import const

from stapes.conditioning import ADC_OVERSAMPLING, decimate
from stapes.microphone import Microphone

FIRST_ADC_PIN = const(26)

_CLOCK_HZ = const(48_000_000)
_DMA_REQUEST = const(36)
_SUPPLY_MODE_PIN = const(23)

_ADC = const(0x4004C000)
_CONTROL = const(0x00)
_FIFO_CONTROL = const(0x08)
_FIFO = const(0x0C)
_DIVIDER = const(0x10)
_ENABLE = const(1 << 0)
_START_MANY = const(1 << 3)
_READY = const(1 << 8)
_FIFO_EMPTY = const(1 << 8)
_FIFO_FEEDS_DMA = const(1 << 24 | 1 << 3 | 1 << 0)


@micropython.viper
def _rest_adc() -> int:
    """Stop the ADC and drain its FIFO, which leaves it as `machine.ADC` expects to find it."""
    register = ptr32(_ADC)
    register[_CONTROL >> 2] = _ENABLE
    while not register[_CONTROL >> 2] & _READY:
        pass
    register[_FIFO_CONTROL >> 2] = 0
    register[_DIVIDER >> 2] = 0
    stale = 0
    while not register[_FIFO_CONTROL >> 2] & _FIFO_EMPTY:
        stale = register[_FIFO >> 2]
    return stale


class AnalogueMicrophone(Microphone):
    SAMPLE_BYTES = 2 * ADC_OVERSAMPLING
    TRANSFER_SIZE = 1

    def _prepare(self, other_channel: bool) -> tuple[int, int]:
        ADC(Pin(self.wiring["out"]))
        if self.wiring["quiet_supply"]:
            # The regulator's power-saving mode puts ripple on the ADC's reference.
            Pin(_SUPPLY_MODE_PIN, Pin.OUT, value=1)
        _rest_adc()
        mem32[_ADC + _DIVIDER] = (_CLOCK_HZ // (ADC_OVERSAMPLING * SAMPLE_RATE) - 1) << 8
        mem32[_ADC + _FIFO_CONTROL] = _FIFO_FEEDS_DMA
        return _ADC + _FIFO, _DMA_REQUEST

    def _run(self) -> None:
        channel = self.wiring["out"] - FIRST_ADC_PIN
        # A round robin of just this channel makes the ADC return to it, even after the
        # application's `ADC.read_u16` has selected another.
        mem32[_ADC + _CONTROL] = 1 << (16 + channel) | channel << 12 | _START_MANY | _ENABLE

    @micropython.native
    def _silence(self) -> None:
        _rest_adc()

    @micropython.native
    def _to_words(self, address: int, count: int) -> None:
        decimate(self._state_address, address, count)
