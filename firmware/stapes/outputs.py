"""Pins that the voice module drives from words."""

import time

from machine import Pin
from micropython import const

SET = const("set")
CLEAR = const("clear")
TOGGLE = const("toggle")
PULSE = const("pulse")


class Outputs:
    """Each rule is a word's name, a pin, an action and a pulse's length. Pins start low."""

    def __init__(self, rules: list) -> None:
        self.rules = rules
        self._pins = {pin: Pin(pin, Pin.OUT, value=0) for _, pin, _, _ in rules}
        self._pulse_ends = {}

    def obey(self, heard: str) -> None:
        for word, pin, action, pulse_ms in self.rules:
            if word == heard:
                self._pulse_ends.pop(pin, None)
                output = self._pins[pin]
                output.value(not output.value() if action == TOGGLE else action != CLEAR)
                if action == PULSE:
                    self._pulse_ends[pin] = time.ticks_add(time.ticks_ms(), pulse_ms)

    def end_pulses(self, early: bool = False) -> None:
        for pin, end in list(self._pulse_ends.items()) if self._pulse_ends else ():
            if early or time.ticks_diff(time.ticks_ms(), end) >= 0:
                self._pins[pin].value(0)
                del self._pulse_ends[pin]
