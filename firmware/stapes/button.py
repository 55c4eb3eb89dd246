"""Teaches words with a button and the board's LED, for a voice module that has no PC."""

import time
from collections.abc import Callable

from machine import Pin
from micropython import const

from stapes.errors import Refused, StapesError
from stapes.listener import Listener
from stapes.protocol import ERROR, FORGET, OK, SPEAK, TEACH

_BOUNCE_MS = const(30)
_FORGET_MS = const(3000)
_STUCK_MS = const(10_000)
_TAKES = const(2)
_TRIES = const(3)  # the number of attempts at each take
_BLINK_MS = const(150)
_OTHER_BLINKS = const(8)  # for any error but a refused take, which blinks its verdict's number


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
                self._act(FORGET if held_ms >= _FORGET_MS else TEACH, [rule[0] for rule in wanted])

    def _act(self, command: str, wanted: list[str]) -> None:
        led = Pin("LED", Pin.OUT)
        was_lit = led.value()
        led.off()
        try:
            name = self._forget() if command == FORGET else self._teach(wanted, led)
            self._tell(OK, command, name)
            self._blink(led, 1, 4 * _BLINK_MS)
        except StapesError as error:
            self._complain(command, error, led)
        led.value(was_lit)

    def _forget(self) -> str:
        names = [one.name for one in self._listener.taught() if one.used and not one.password]
        if not names:
            raise StapesError("no word has been taught")
        self._listener.forget(names[-1])
        return names[-1]

    def _teach(self, wanted: list[str], led: Pin) -> str:
        def ready() -> None:
            led.on()
            self._tell(SPEAK)

        listener = self._listener
        known = listener.words + [one.name for one in listener.taught()]
        wanted += [f"word {number + 1}" for number in range(len(known) + 1)]
        name = next(name for name in wanted if name not in known)
        takes = tries = 0
        try:
            while takes < _TAKES:
                try:
                    takes, tries = listener.teach(name, ready=ready), 0
                except Refused as refusal:
                    tries += 1
                    if tries == _TRIES:
                        raise
                    self._complain(TEACH, refusal, led)
                led.off()
        except StapesError:
            if takes:  # the first take may be the bad one, so the next press starts again
                listener.forget(name)
            raise
        return name

    def _complain(self, command: str, error: StapesError, led: Pin) -> None:
        self._tell(ERROR, command, error)
        self._blink(led, error.number if isinstance(error, Refused) else _OTHER_BLINKS, _BLINK_MS)

    def _blink(self, led: Pin, times: int, lit_ms: int) -> None:
        for lit in (False, True) * times + (False,):
            led.value(lit)
            time.sleep_ms(lit_ms if lit else 2 * _BLINK_MS)
            self._listener.meanwhile()
