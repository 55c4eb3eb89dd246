"""A speaker on an emulated RP2040's pins, whose sound also reaches the microphone."""

from dataclasses import dataclass

import numpy as np
from rp2040py.gpio_pin import GPIOPinState
from rp2040py.rp2040 import RP2040

from stapes.board.emulated.microphones import Room
from stapes.chip.base import Samples
from stapes.sound.files import RATE
from stapes.toolchain.source import constants

_SAMPLE_NANOS = 1e9 / RATE
_SILENT_NANOS = 2e6  # a sound has ended when its pin has been still for this long
_PIO_STEP_NANOS = _SAMPLE_NANOS / constants("speaker").I2S_STEPS_PER_SAMPLE
_LEAK = 0.92  # a small speaker passes nothing below about 200 Hz


@dataclass(frozen=True)
class Played:
    """One sound, with the board's time at its end. A PWM pin that is always low gives -32768."""

    samples: Samples
    end: float


class Speaker:
    """Decodes a PWM pin, or the three pins of an I2S amplifier, edge by edge.

    `played` lists the sounds so far. Each is added to the room as loud as a file would be.
    """

    def __init__(self, chip: RP2040, pins: tuple[int, ...], room: Room) -> None:
        self.played: list[Played] = []
        self.playing = False
        self._chip, self._pins, self._room = chip, pins, room
        self._samples: list[int] = []
        self._rose = self._fell = 0.0
        self._level = self._bits = self._selected = 0
        self._last = self._cone = 0.0
        self._alarm = chip.clock.create_alarm(self._tick)
        chip.gpio[pins[0]].add_listener(self._on_pwm if len(pins) == 1 else self._on_clock)

    def _on_pwm(self, level: GPIOPinState, before: GPIOPinState) -> None:
        now = self._chip.clock.nanos
        if level != GPIOPinState.HIGH:
            self._fell = now
            return
        duty = (self._fell - self._rose) / (now - self._rose) if self.playing else 0
        self._level = min(round(65536 * duty) - 32768, 32767)
        self._on_rise(now)

    def _on_clock(self, level: GPIOPinState, before: GPIOPinState) -> None:
        """Latch a bit as the clock rises. The left slot ends one clock after word select rises."""
        if level == GPIOPinState.HIGH:
            _, select, data = (
                self._chip.gpio[pin].value == GPIOPinState.HIGH for pin in self._pins
            )
            self._on_rise(self._chip.clock.nanos)
            self._bits = (self._bits << 1 | data) & 0xFFFF
            if select > self._selected:
                self._sound((self._bits ^ 0x8000) - 0x8000)
            self._selected = select

    def _on_rise(self, now: float) -> None:
        self._rose = now
        if not self.playing:
            self.playing, self._last = True, self._level
            self._alarm.schedule(0)

    def _tick(self) -> None:
        """Sample PWM, or keep PIO going: while the core sleeps, rp2040py steps it at alarms."""
        if self._chip.clock.nanos - self._rose > _SILENT_NANOS:
            if len(self._pins) == 1:
                del self._samples[-round(_SILENT_NANOS / _SAMPLE_NANOS) :]
            if self._samples:
                self.played.append(Played(np.array(self._samples, np.int16), self._rose / 1e9))
            self.playing, self._samples = False, []
        elif len(self._pins) == 1:
            self._sound(self._level)
            self._alarm.schedule(_SAMPLE_NANOS)
        else:
            self._alarm.schedule(_PIO_STEP_NANOS)

    def _sound(self, sample: int) -> None:
        self._samples.append(sample)
        self._cone, self._last = _LEAK * self._cone + sample - self._last, sample
        self._room.add(self._cone)
