"""Acts on a press of the voice module's button, and signals with the LED and any speaker."""

import time
from collections.abc import Callable

from machine import Pin
from micropython import const

from stapes import sounds
from stapes.errors import Refused, StapesError
from stapes.listener import Listener
from stapes.protocol import ERROR, FORGET, OK, SPEAK, TEACH
from stapes.sounds import CUE, KEPT, PROMPT, REFUSED

_TAKES = const(2)
_TRIES = const(3)  # the number of attempts at each take
_BLINK_MS = const(150)
_OTHER_BLINKS = const(8)  # for any error but a refused take, which blinks its verdict's number


class Press:
    """One press, which teaches or forgets a word. `tell` sends a line to every port."""

    def __init__(self, listener: Listener, tell: Callable[..., None]) -> None:
        self._listener, self._tell = listener, tell

    def act(self, command: str, wanted: list[str]) -> None:
        led = Pin("LED", Pin.OUT)
        was_lit = led.value()
        led.off()
        try:
            name = self._forget() if command == FORGET else self._teach(wanted, led)
            self._tell(OK, command, name)
            sounds.play(self._listener, [CUE + KEPT])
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
            sounds.play(self._listener, [CUE + PROMPT])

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
        sounds.play(self._listener, [CUE + REFUSED])
        self._blink(led, error.number if isinstance(error, Refused) else _OTHER_BLINKS, _BLINK_MS)

    def _blink(self, led: Pin, times: int, lit_ms: int) -> None:
        for lit in (False, True) * times + (False,):
            led.value(lit)
            time.sleep_ms(lit_ms if lit else 2 * _BLINK_MS)
            self._listener.meanwhile()
