"""Watches the button that teaches words, for a voice module that has no PC."""

import time
from collections.abc import Callable

from machine import Pin
from micropython import const

from stapes.listener import Listener
from stapes.loading import unload
from stapes.protocol import FORGET, TEACH

_BOUNCE_MS = const(30)
_FORGET_MS = const(3000)
_STUCK_MS = const(10_000)


class Button:
    """A button between a pin and ground. A press teaches a word, and a long one forgets the last.

    `tell` sends a line to every port.
    """

    def __init__(self, pin: int, listener: Listener, tell: Callable[..., None]) -> None:
        self._pin = Pin(pin, Pin.IN, Pin.PULL_UP)
        self._listener, self._tell = listener, tell
        self._pressed_ms = None
        self._was_up = False  # a button that is already down at the start is not a press

    def poll(self, wanted: list) -> None:
        """Act on a press once it ends. The words of the pin rules `wanted` are taught first."""
        if not self._pin.value():
            if self._was_up:
                self._pressed_ms = time.ticks_ms()
            self._was_up = False
            return
        self._was_up = True
        if self._pressed_ms is not None:
            held_ms = time.ticks_diff(time.ticks_ms(), self._pressed_ms)
            self._pressed_ms = None
            if _BOUNCE_MS <= held_ms < _STUCK_MS:
                from stapes.presses import Press

                command = FORGET if held_ms >= _FORGET_MS else TEACH
                Press(self._listener, self._tell).act(command, [rule[0] for rule in wanted])
                unload()
