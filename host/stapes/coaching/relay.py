"""Passes a board's events to the coach's page, and the page's requests to the board."""

import threading
from collections import deque
from collections.abc import Callable

from stapes.chip.base import StoryEvent
from stapes.chip.wire import live
from stapes.chip.wire.module import VoiceModule
from stapes.toolchain.source import portable, protocol

_KEPT_EVENTS = 1000


class Relay:
    """The page calls `answer` on the server's threads, while `run` talks to the board."""

    def __init__(self, module: VoiceModule, words: int) -> None:
        self._module, self._words = module, words
        self._lock = threading.Lock()
        self._asked = threading.Event()
        self._wanted: int | None = None
        self._events: deque[dict[str, object]] = deque(maxlen=_KEPT_EVENTS)

    def answer(self, request: object) -> list[dict[str, object]]:
        """Return the events since the last request.

        If the request has `readFrom`, they are dropped, and the board is started at that word.
        """
        with self._lock:
            if isinstance(request, dict) and "readFrom" in request:
                portable("story").request_for(request["readFrom"], self._words)
                self._wanted = int(request["readFrom"])
                self._events.clear()
                self._asked.set()
            events = list(self._events)
            self._events.clear()
        return events

    def run(self, warn: Callable[[str], object], stopped: Callable[[], object] = bool) -> None:
        """Serve the board from the page's first request, until `stopped()` is true."""
        while not self._asked.wait(0.1):  # on Windows, Ctrl-C cannot end a wait that has no limit
            if stopped():
                return
        for news in live.events(self._module):
            with self._lock:
                wanted, self._wanted = self._wanted, None
                if wanted is None and isinstance(news, StoryEvent):
                    about = {"kind": news.kind, "index": news.index, "verdict": news.verdict}
                    self._events.append(about)
            if wanted is not None:
                self._module.request(protocol.READ_FROM, wanted)
                self._module.forget()
            if isinstance(news, live.Notice):
                warn(news.text)
            if stopped():
                return
