"""Drives the voice module's output pins when words are recognised."""

import time

from machine import Pin
from micropython import const

SET = const("set")
CLEAR = const("clear")
TOGGLE = const("toggle")
PULSE = const("pulse")


class Outputs:
    """The pins that the settings' rules name. Each is off from the moment it becomes an output.

    A rule has a name, a pin, an action, the length of a pulse, and whether the pin is active low.
    Only a password can drive a pin that is one of the settings' `locks`.
    """

    def __init__(self, stored: dict) -> None:
        self.follow(stored)
        self._active_low = [rule[1] for rule in self._rules if rule[4]]
        self._pins = {
            rule[1]: Pin(rule[1], Pin.OUT, value=rule[1] in self._active_low)
            for rule in self._rules
        }
        self._pulse_ends = {}

    def follow(self, stored: dict) -> None:
        """Read the rules again, since renaming and enrolling change them."""
        self._rules = stored["outputs"]
        self.word_rules = [rule for rule in self._rules if rule[1] not in stored["locks"]]

    def obey(self, heard: str, password: bool = False) -> None:
        """Carry out every rule for the word or password that was recognised."""
        for name, pin, action, pulse_ms, _ in self._rules if password else self.word_rules:
            if name == heard:
                self._pulse_ends.pop(pin, None)
                if action == TOGGLE:
                    self._pins[pin].toggle()
                else:
                    self._switch(pin, action != CLEAR)
                if action == PULSE:
                    self._pulse_ends[pin] = time.ticks_add(time.ticks_ms(), pulse_ms)

    def end_pulses(self) -> None:
        for pin, end in list(self._pulse_ends.items()) if self._pulse_ends else ():
            if time.ticks_diff(time.ticks_ms(), end) >= 0:
                self._switch(pin, False)
                del self._pulse_ends[pin]

    def switch_off(self) -> None:
        """Turn every pin off.

        A pin keeps its level through a soft reset, and the next set of rules may not mention it.
        """
        for pin in self._pins:
            self._switch(pin, False)

    def _switch(self, pin: int | str, on: bool) -> None:
        self._pins[pin].value(on != (pin in self._active_low))
