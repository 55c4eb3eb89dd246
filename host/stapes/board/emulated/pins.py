"""Describes the changes of an emulated board's pins, in few enough lines for a person to read."""

from collections import deque
from collections.abc import Callable

from rp2040py.gpio_pin import GPIOPinState

from stapes.board.emulated.board import LED_PIN, EmulatedBoard

# A pin is busy from when it changes this often within _BUSY_SECONDS, until it no longer does so
# within _CALM_SECONDS.
_BUSY_CHANGES = 8
_BUSY_SECONDS = 0.5
_CALM_SECONDS = 1.0
_REST_SECONDS = 0.1


class PinWatch:
    """Reports each change of one pin, or else only that it has become busy, and calm again."""

    def __init__(self, board: EmulatedBoard, pin: int) -> None:
        self._board, self._pin = board, pin
        self._name = "LED" if pin == LED_PIN else f"GP{pin}"
        self._changes: deque[float] = deque(maxlen=_BUSY_CHANGES)
        self._news: list[tuple[float, str]] = []
        self._high = self._busy = False
        self._unwatch: Callable[[], None] | None = None
        self._watch_at = 0.0

    def news(self) -> list[tuple[float, str]]:
        """Return what has happened since the last call, with the board's times. Call it often."""
        now = self._board.seconds
        if not self._unwatch and now >= self._watch_at:
            self._unwatch = self._board.chip.gpio[self._pin].add_listener(self._on_change)
            self._on_change()
        elif self._unwatch and self._busy and self._changes[0] > self._watch_at:
            # Following every edge of a fast PWM would slow the board to a crawl.
            self._unwatch()
            self._unwatch, self._watch_at = None, now + _REST_SECONDS
        if self._busy and now - self._changes[0] > _CALM_SECONDS:
            self._busy = False
            self._news.append((now, f"{self._name} has calmed down, and is {self._level}"))
        news, self._news = self._news, []
        return news

    @property
    def _level(self) -> str:
        return "high" if self._board.pin(self._pin) else "low"

    def _on_change(self, *_: GPIOPinState) -> None:
        if self._board.pin(self._pin) == self._high:
            return
        self._high, now = not self._high, self._board.seconds
        self._changes.append(now)
        if self._busy:
            return
        span = now - self._changes[0]
        self._busy = len(self._changes) == _BUSY_CHANGES and span < _BUSY_SECONDS
        if self._busy:
            rate = float(f"{(_BUSY_CHANGES - 1) / max(span, 1e-9):.2g}")
            # The changes that have not been shown yet belong to the same burst.
            self._news = [(now, f"{self._name} is changing about {rate:,.0f} times a second")]
        else:
            self._news.append((now, f"{self._name} {self._level}"))
