"""Finds a free PIO state machine, and is the base of the microphones that one of those clocks."""

from typing import Any

import machine
import rp2
from engine.abi import SAMPLE_RATE
from machine import Pin, mem32
from micropython import const

from stapes import chips
from stapes.chips import (
    GPIO_BYTES,
    GPIO_CONTROL,
    GPIO_INVERT_OUTPUT,
    PIO_BASE,
    PIO_BYTES,
    PIO_DIVIDER,
    PIO_MACHINE_BYTES,
    PIO_MACHINES,
    PIO_REQUESTS,
    PIO_RX_FIFO,
    PIO_RX_REQUEST,
)
from stapes.errors import StapesError
from stapes.microphone import Microphone

PIO_STEPS_PER_SAMPLE = const(128)  # 64 clocks at 1.024 MHz, and two steps for a clock


def free_machine() -> tuple[Any, int, int]:
    """Return a free state machine, the number of its PIO block, and its index in that block.

    It is the free one with the highest number, as applications count from 0.
    """
    for number in range(PIO_MACHINES[chips.CHIP] - 1, -1, -1):
        try:
            state_machine = rp2.StateMachine(number)
        except ValueError:  # the radio has it
            continue
        if not state_machine.active():
            return state_machine, number >> 2, number & 3
    raise StapesError("every PIO state machine is in use, and Stapes needs one")


class PioMicrophone(Microphone):
    _machine: Any = None

    def follow_clock(self) -> None:
        if self._channels:
            divider_q8 = machine.freq() // (PIO_STEPS_PER_SAMPLE * SAMPLE_RATE // 256)
            if divider_q8 != self._divider_q8:
                self._divider_q8 = divider_q8
                mem32[self._divider] = divider_q8 << 8

    def _clock(self, program: Any, clock: int, data: int, inverted: int | None) -> tuple[int, int]:  # noqa: ANN401
        """Load a program, and return its FIFO's address and its DMA request number.

        Inverting the output of the pin `inverted` makes it read the right channel for the left.
        """
        self._machine, block, index = free_machine()
        self._machine.init(
            program,
            freq=PIO_STEPS_PER_SAMPLE * SAMPLE_RATE,
            sideset_base=Pin(clock),
            # A microphone leaves the other channel floating.
            in_base=Pin(data, Pin.IN, Pin.PULL_DOWN),
        )
        if inverted is not None:
            control = GPIO_CONTROL[chips.CHIP] + GPIO_BYTES * inverted
            mem32[control] |= GPIO_INVERT_OUTPUT[chips.CHIP]
        pio = PIO_BASE + block * PIO_BYTES
        self._divider, self._divider_q8 = pio + PIO_DIVIDER + index * PIO_MACHINE_BYTES, 0
        return pio + PIO_RX_FIFO + 4 * index, PIO_REQUESTS * block + PIO_RX_REQUEST + index

    def _run(self) -> None:
        self._machine.active(1)

    def _silence(self) -> None:
        self._machine.active(0)
