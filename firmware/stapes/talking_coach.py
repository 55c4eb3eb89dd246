"""The reading coach of a voice module, which gives its advice through the speaker."""

from stapes.coach import DONE, GO_ON, REST, SUPPLY, Coach
from stapes.listener import Event, Listener
from stapes.protocol import STUCK
from stapes.sounds import ANSWER, CUE


class TalkingCoach:
    """Coaches one reader after another. It is silent until somebody reads."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._coach = Coach(listener.story)
        self._resting = True

    def hear(self, event: Event) -> None:
        """Take note of a story's event, and act on any advice. That may take a sound's length."""
        listener = self._listener
        self._resting = self._resting and not event.verdict
        if self._resting and event.kind == STUCK:
            return
        if advice := self._coach.hear(event.kind, event.index, event.verdict):
            from stapes.sounds import play

            kind, index = advice
            self._resting = kind in (REST, DONE)
            if kind not in (REST, GO_ON):
                word = [ANSWER + listener.story[index]] if kind == SUPPLY else []
                play(listener, word + [CUE + kind])  # noqa: RUF005 (not in MicroPython)
            if kind == DONE:
                self._coach, index = Coach(listener.story), 0
            listener.read_from(index)
