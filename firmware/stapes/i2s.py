"""The driver for an I2S microphone. It uses PIO, as `machine.I2S` loses sound without saying so."""

import machine
import micropython
import rp2
from engine.abi import SAMPLE_RATE
from machine import Pin, mem32
from micropython import const

from stapes.assembler import i2s_left_slot
from stapes.errors import StapesError
from stapes.microphone import Microphone

PIO_STEPS_PER_SAMPLE = const(128)  # two slots of 32 bits, and two steps for a bit

_PIO0 = const(0x50200000)
_PIO_BYTES = const(0x100000)
_RX_FIFO = const(0x20)
_CLOCK_DIVIDER = const(0xC8)
_MACHINE_BYTES = const(0x18)
_GPIO_CONTROL = const(0x40014004)
_INVERT_OUTPUT = const(1 << 8)


class I2sMicrophone(Microphone):
    _machine: rp2.StateMachine | None = None

    def follow_clock(self) -> None:
        hz = machine.freq()
        if self._machine and hz != self._clock_hz:
            self._clock_hz = hz
            divider_q8 = hz * 256 // (PIO_STEPS_PER_SAMPLE * SAMPLE_RATE)
            mem32[self._divider_register] = divider_q8 << 8

    def _prepare(self, other_channel: bool) -> tuple[int, int]:
        number, self._machine = _free_state_machine()
        self._clock_hz = machine.freq()
        self._machine.init(
            i2s_left_slot,
            freq=PIO_STEPS_PER_SAMPLE * SAMPLE_RATE,
            sideset_base=Pin(self.wiring["sck"]),
            # A microphone leaves the other slot floating.
            in_base=Pin(self.wiring["sd"], Pin.IN, Pin.PULL_DOWN),
        )
        if self.wiring["right"] != other_channel:
            mem32[_GPIO_CONTROL + 8 * self.wiring["ws"]] |= _INVERT_OUTPUT
        block, index = divmod(number, 4)
        pio = _PIO0 + block * _PIO_BYTES
        self._divider_register = pio + _CLOCK_DIVIDER + index * _MACHINE_BYTES
        return pio + _RX_FIFO + 4 * index, 8 * block + 4 + index

    def _run(self) -> None:
        if self._machine:
            self._machine.active(1)

    @micropython.native
    def _silence(self) -> None:
        if self._machine:
            self._machine.active(0)
            self._machine = None


def _free_state_machine() -> tuple[int, rp2.StateMachine]:
    """Return the free state machine with the highest number, as applications count from 0."""
    for number in range(7, -1, -1):
        try:
            state_machine = rp2.StateMachine(number)
        except ValueError:  # the Pico W's radio has it
            continue
        if not state_machine.active():
            return number, state_machine
    raise StapesError("all eight PIO state machines are in use, and the microphone needs one")
