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
    Its last field, if it is not None, has the values of slots that it acts on in place of its name.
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
        for rule in self._rules if password else self.word_rules:
            if rule[0] == heard and not rule[5]:
                self._act(*rule[1:4])

    def obey_slots(self, slots: dict) -> None:
        """Carry out every rule whose slots all have their values in a sentence."""
        for rule in self.word_rules:
            if rule[5] and all(slots.get(name) == value for name, value in rule[5].items()):
                self._act(*rule[1:4])

    def _act(self, pin: int | str, action: str, pulse_ms: int) -> None:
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
