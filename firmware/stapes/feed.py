"""Recognises sound that a PC sends over USB, in an arena separate from the microphone's."""

import binascii

import uctypes
from engine.abi import A_BEST, A_CONFIDENCE, A_EVENT, A_PAYLOAD, A_SET, EVENT_TIMEOUT
from micropython import const

from stapes.errors import StapesError
from stapes.microphone import COUNT_MASK
from stapes.protocol import LINE_BYTES, MAX_REPEATS
from stapes.recogniser import SENTENCE_BYTES, Recogniser
from stapes.tuning import VERIFY

_EVENTS_BYTES = const(LINE_BYTES - 40)  # the rest of the line is for other fields and the checksum


class Feed:
    def __init__(self) -> None:
        self.recogniser = Recogniser()
        self._start = self._position = 0
        self._events: list[str] = []
        self._tuning = None

    def tune(self, mode: str, level: str) -> None:
        """Set the mode, and its sensitivity or strictness. Every block repeats them."""
        if self._tuning != (mode, level):
            levels = (None, level) if mode == VERIFY else (int(level), None)
            self.recogniser.tune(mode, *levels)
            self._tuning = mode, level

    def hear(self, start: int, repeats: int, enter: int, samples: bytes) -> list:
        """Process the samples, which begin at sample `start` of a recording, `repeats` times.

        Unless `enter` is -1, that set is entered first, or a story is followed from that word. The
        reply has the position reached and the active set, and then each event as
        SAMPLE,KIND,INDEX,CONFIDENCE, followed by its payload if the ROM has a grammar. A block that
        is sent again, because its reply was lost, gets the same reply.
        """
        if not samples or len(samples) % 2 or not 0 < repeats <= MAX_REPEATS:
            raise ValueError
        story = self.recogniser.story
        if not -1 <= enter < (len(story) + 1 if story else len(self.recogniser.sets)):
            raise ValueError
        if start == 0:
            self.recogniser.reset()
            self._position = 0
        if start == self._position:
            self._start = start
            self._events = []
            if enter >= 0 and story:
                self.recogniser.reading.restart(enter)
            elif enter >= 0:
                self.recogniser.enter(self.recogniser.sets[enter])
            for _ in range(repeats):
                self._hear_once(samples)
        elif start != self._start:
            raise StapesError(f"expected sample {self._position}: start again from 0")
        if len(" ".join(self._events)) > _EVENTS_BYTES:
            raise StapesError("the events would not fit one line: send fewer repeats")
        reply: list = [self._position, self.recogniser.arena[A_SET]]
        return reply + self._events

    def _hear_once(self, samples: bytes) -> None:
        arena = self.recogniser.arena
        done = 0
        while done < len(samples):
            used = self.recogniser.hear(
                uctypes.addressof(samples) + done, (len(samples) - done) // 2
            )
            done += 2 * used
            self._position = (self._position + used) & COUNT_MASK
            if arena[A_EVENT] == EVENT_TIMEOUT:
                self._events.append(f"{self._position},{EVENT_TIMEOUT},{arena[A_SET]},0")
            elif arena[A_EVENT]:
                event = f"{self._position},{arena[A_EVENT]},{arena[A_BEST]},{arena[A_CONFIDENCE]}"
                if self.recogniser.symbols:
                    payload = bytes(arena[A_PAYLOAD : A_PAYLOAD + SENTENCE_BYTES])
                    event += "," + binascii.b2a_base64(payload)[:-1].decode()
                self._events.append(event)
