"""The driver for an I2S microphone. It uses PIO, as `machine.I2S` loses sound without saying so.

The ring holds only the top 16 bits of each word. The microphone's own noise is larger than the bits
that are dropped.
"""

# The PIO assembler supplies its own names.
# pyright: reportUndefinedVariable=false
# ruff: noqa: F821

import rp2
from micropython import const

from stapes.conditioning import S_FILTERS
from stapes.pio import PioMicrophone

SAMPLE_SHIFT = const(1)
STATE_WORDS = const(S_FILTERS)
OWN_GAIN_STEPS = const(0)


@rp2.asm_pio(sideset_init=[rp2.PIO.OUT_LOW, rp2.PIO.OUT_LOW], autopush=True)
def _program() -> None:
    """Clock two 32-bit slots and push the left one. Side-set is word select, then the clock.

    `in_` reads the pin as it was just before the clock rises. That suits both an INMP441, whose
    data changes as the clock falls, and an SPH0645, whose data changes as it rises.
    """
    nop().side(0b00)
    set(x, 29).side(0b01)  # pyright: ignore  # the sample starts one clock after word select
    nop().side(0b00)
    label("left")
    in_(pins, 1).side(0b01)
    jmp(x_dec, "left").side(0b00)
    in_(null, 2).side(0b01)
    set(x, 30).side(0b10)  # pyright: ignore
    label("right")
    nop().side(0b11)
    jmp(x_dec, "right").side(0b10)
    nop().side(0b11)


class Driver(PioMicrophone):
    def __init__(self, wiring: dict, buffer_ms: int) -> None:
        super().__init__(wiring, buffer_ms, SAMPLE_SHIFT, STATE_WORDS, OWN_GAIN_STEPS)

    def _prepare(self, raw: bool, other_channel: bool) -> tuple[int, int, int]:
        wiring = self.wiring
        inverted = wiring["ws"] if wiring["right"] != other_channel else None
        fifo, request = self._clock(_program, wiring["sck"], wiring["sd"], inverted)
        return fifo + 2, 1, request
