"""Listens in the background, and queues what was recognised for the application."""

import math
import time
from array import array
from collections.abc import Callable
from typing import Any

import micropython
from engine.abi import (
    A_BEST,
    A_CONFIDENCE,
    A_EVENT,
    A_PAYLOAD,
    A_SET,
    EVENT_NO_MATCH,
    EVENT_PLACE,
    EVENT_STUCK,
    EVENT_TIMEOUT,
    EVENT_WORD,
    FRAME_SAMPLES,
    SAMPLE_RATE,
)
from machine import Timer
from micropython import const

from stapes import settings
from stapes.errors import StapesError
from stapes.microphone import BUFFER_MS, COUNT_MASK, Microphone
from stapes.protocol import NO_MATCH, TIMEOUT, WORD
from stapes.recogniser import SENTENCE_BYTES, Recogniser
from stapes.tuning import VERIFY

_PERIOD_MS = const(1000 * FRAME_SAMPLES // SAMPLE_RATE)
_WAIT_MS = const(10)
_QUEUE_EVENTS = const(32)
# One timer callback processes at most this many blocks. That is enough to catch up quickly, and it
# leaves the application some time even when the clock is too slow to keep up.
_BLOCKS_PER_TURN = const(4)


class Event:
    """One decision of the recogniser. Its `kind` is "word", "nomatch" or "timeout".

    `word` is the word that was recognised, or None. `best` is the word with the best score, if
    there is one. Under a grammar both are whole sentences and `slots` and `confidences` are dicts
    by the slots' names, whereas for a plain word those are None. `password` is True if `word` names
    a person whose password was said. After a time-out, `set` and `index` give the set it led to.
    """

    verdict: str | None = None  # these two are for a `StoryEvent`
    text = ""

    def __init__(self, source: Recogniser, packed: int, sample: int, payload: bytearray) -> None:
        matched = packed >> 16 == EVENT_WORD
        self.index = index = packed >> 8 & 255
        self.best = source.names[index] if index < len(source.names) else ""
        self.slots: dict | None = None
        self.confidences: dict | None = None
        self.kind, self.set = WORD if matched else NO_MATCH, None
        if packed >> 16 == EVENT_TIMEOUT:
            self.kind, self.set, self.best = TIMEOUT, source.sets[index], ""
        elif source.symbols:
            # Imported only if there is a grammar, to save RAM.
            from stapes.sentence import sentence_of

            if sentence := sentence_of(source.symbols, matched, index, payload):
                self.best, self.slots, self.confidences = sentence
        self.word = self.best if matched else None
        self.password = matched and index >= len(source.words)
        self.confidence_255 = packed & 255
        self.confidence = self.confidence_255 / 255
        self.sample = sample

    def __repr__(self) -> str:
        if self.kind == TIMEOUT:
            return f"Event(kind={self.kind!r}, set={self.set!r})"
        text = f"Event(word={self.word!r}, best={self.best!r}, confidence={self.confidence:.2f}"
        return text + (")" if self.slots is None else f", slots={self.slots})")


class StoryEvent(Event):
    """News of someone who reads a story. Its `kind` is "place", "verdict", "finished" or "stuck".

    `index` is the word that it is about, and `text` is that word with its punctuation. `verdict` is
    "read", "misread" or "skipped", or None for the other kinds.
    """

    word = slots = confidences = set = None
    best, password, confidence = "", False, 0.0

    def __init__(self, source: Recogniser, packed: int, sample: int, _: bytearray) -> None:
        from stapes.story import news_of

        self.kind, self.index, self.verdict = news_of(packed >> 16, packed >> 8 & 255, packed & 255)
        self.text = source.story[self.index] if self.index < len(source.story) else ""
        self.sample = sample

    def __repr__(self) -> str:
        text = f"StoryEvent(kind={self.kind!r}, index={self.index}, text={self.text!r}"
        return text + (f", verdict={self.verdict!r})" if self.verdict else ")")


class Listener:
    """Listens to the microphone from the moment it is made, while the application runs on.

    There is one microphone, so a new listener closes the one before it. `warn` is called with a
    message if taught words are damaged, or if this ROM cannot hold some of them. With `timeouts`,
    `event` also returns an event each time that a set times out.
    """

    # This reference keeps the open listener from being collected, which a timer or DMA would not.
    _open: "Listener | None" = None

    def __init__(
        self,
        buffer_ms: int = BUFFER_MS,
        warn: Callable[[str], None] | None = None,
        timeouts: bool = False,
    ) -> None:
        if Listener._open:
            Listener._open.close()
        stored = settings.load()
        self.recogniser = Recogniser()
        self.recogniser.verifies = stored["verifies"]
        self.recogniser.tune(stored["mode"], stored["sensitivity"], stored["strictness"])
        self.sets, self.story = self.recogniser.sets, self.recogniser.story
        self.microphone = _microphone(stored["microphone"], buffer_ms)
        self._warn = warn or (lambda text: print("stapes:", text))
        if self.recogniser.header.table_bytes:
            with _store(self.recogniser) as store:
                for text in store.damage + store.resting():
                    self._warn(text)
        self.listening = False
        self.missed_events = 0
        # This mask has a bit for each kind of event that is queued. Any other kind is ignored.
        self._kinds = 1 << EVENT_WORD | 1 << EVENT_NO_MATCH | bool(timeouts) << EVENT_TIMEOUT
        if self.story:
            self._kinds |= (2 << EVENT_STUCK) - (1 << EVENT_PLACE)
        self._queue = array("i", bytes(8 * _QUEUE_EVENTS))
        self._payload_bytes = SENTENCE_BYTES if self.recogniser.symbols else 0
        self._payloads = bytearray(self._payload_bytes * _QUEUE_EVENTS)
        self._queued = self._taken = self._reported_overruns = 0
        self._named: list[Event] = []  # events that were decoded before the words' indexes changed
        self._timer = Timer(-1)
        Listener._open = self
        self.resume()

    @property
    def words(self) -> list[str]:
        return self.recogniser.words

    @property
    def passwords(self) -> list[str]:
        return self.recogniser.passwords

    @property
    def overruns(self) -> int:
        return self.microphone.overruns

    @property
    def lost_samples(self) -> int:
        return self.microphone.lost_samples

    @property
    def active_set(self) -> str:
        return self.recogniser.active_set

    @property
    def mode(self) -> str:
        return self.recogniser.mode

    @property
    def sensitivity(self) -> int:
        return self.recogniser.sensitivity

    @property
    def strictness(self) -> str:
        return self.recogniser.strictness

    def enter(self, name: str) -> None:
        """Switch to another set of words. The change takes effect within 40 ms."""
        self.recogniser.enter(name)

    def tune(
        self, mode: str | None = None, sensitivity: int | None = None, strictness: str | None = None
    ) -> None:
        """Change the settings that are given, until they are changed again or the board resets."""
        self.recogniser.tune(mode, sensitivity, strictness)

    def read_from(self, index: int) -> None:
        """Follow the reader of the story from this word. Events that are waiting are dropped."""
        self.recogniser.read_from(index)
        self._taken = self._queued

    def set_patience(self, seconds: float) -> None:
        """Set how long a reader may make no progress before being reported as stuck."""
        self.recogniser.set_patience(seconds)

    def teach(
        self, name: str, set: str | None = None, ready: Callable[[], object] | None = None
    ) -> int:
        """Record one take of a word, and return how many takes the word now has.

        A bad take raises `Refused`. `ready` is called when it is time to speak. A new word joins
        `set`, or the active set if none is given.
        """
        return self._learn(name, set, False, ready)

    def enroll(self, name: str, ready: Callable[[], object] | None = None) -> int:
        """Record one take of a person's password, in the same way as `teach`."""
        return self._learn(name, None, True, ready)

    def verify(
        self, strictness: str | None = None, ready: Callable[[], object] | None = None
    ) -> str | None:
        """Wait for one utterance, and return whose password it is, or None."""
        recogniser = self.recogniser
        if not self.passwords:
            raise StapesError("nobody has been enrolled")

        def listen() -> str | None:
            before = recogniser.chosen_mode, recogniser.strictness
            try:
                recogniser.reset()
                recogniser.tune(VERIFY, None, strictness)
                return self._teacher(ready).verify()
            finally:
                recogniser.chosen_mode, recogniser.strictness = before

        return self._aside(listen)

    def taught(self) -> list:
        """List the taught words and passwords.

        Each has a `name`, a `password` flag, a `set`, and the numbers of takes `kept` and `used`.
        """
        return self._edit(lambda store: store.listing())

    def rename(self, name: str, new_name: str) -> None:
        self._edit(lambda store: store.rename(name, new_name))

    def forget(self, *names: str) -> None:
        self._edit(lambda store: store.forget(names))

    def poll(self) -> str | None:
        """Return the next word, or None if there is none yet. It never waits."""
        while event := self.event():
            if event.word is not None:
                return event.word
        return None

    def event(self) -> Event | None:
        """Return the next `Event`, or None if there is none yet. It never waits.

        Unlike `poll`, it gives the confidence and the slots, and reports sounds that match no word.
        """
        self.microphone.follow_clock()
        if self._reported_overruns != self.microphone.overruns:
            self._reported_overruns = self.microphone.overruns
            self.on_overrun()
        return self._named.pop(0) if self._named else self._next_queued()

    def _next_queued(self) -> Event | None:
        while self._taken != self._queued:
            at, size = self._taken % _QUEUE_EVENTS, self._payload_bytes
            packed, sample = self._queue[2 * at], self._queue[2 * at + 1]
            payload = self._payloads[size * at : size * (at + 1)]
            # This is checked after reading, since the timer may have overwritten the entry
            # meanwhile.
            overwritten = self._queued - self._taken - _QUEUE_EVENTS
            if overwritten > 0:
                self._taken += overwritten
                self.missed_events += overwritten
                self.on_missed()
            else:
                self._taken += 1
                kind = StoryEvent if self.story else Event
                return kind(self.recogniser, packed, sample, payload)
        return None

    def level(self) -> int:
        """Return the peak level since the last call, in dB relative to full scale."""
        return round(20 * math.log10(max(self.microphone.take_peak(), 1) / 32768))

    def meanwhile(self) -> None:
        """A hook that is called every few milliseconds while waiting for a take or a password."""

    def on_overrun(self) -> None:
        """A hook that is called after sound was lost because the ring buffer overflowed."""
        print(f"stapes: overrun {self.overruns}, {self.lost_samples} samples lost in all")

    def on_missed(self) -> None:
        """A hook that is called after events were lost because the queue overflowed."""
        print(f"stapes: {self.missed_events} events were not read in time")

    def pause(self) -> None:
        """Stop the microphone. Words already heard can still be read."""
        self.listening = False
        self._timer.deinit()
        self.microphone.stop()

    def resume(self) -> None:
        """Start the microphone again after `pause`, in the same set or at the same word."""
        if Listener._open is not self:
            raise StapesError("this listener is closed: make a new one")
        if not self.listening:
            self.recogniser.reset(self.active_set)
            self.microphone.start()
            self.listening = True
            self._timer.init(period=_PERIOD_MS, callback=self._hear)

    def close(self) -> None:
        """Stop listening for good, and free the microphone's buffer."""
        self.pause()
        self.microphone.close()
        if Listener._open is self:
            Listener._open = None

    def __enter__(self) -> "Listener":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> "Listener":
        return self

    def __next__(self) -> str:
        while (word := self.poll()) is None:
            if Listener._open is not self:
                raise StopIteration
            time.sleep_ms(_WAIT_MS)
        return word

    def __aiter__(self) -> "Listener":
        return self

    async def __anext__(self) -> str:
        import asyncio  # imported only if it is used, to save RAM

        while (word := self.poll()) is None:
            if Listener._open is not self:
                raise StopAsyncIteration
            await asyncio.sleep_ms(_WAIT_MS)
        return word

    def _learn(
        self, name: str, set_name: str | None, password: bool, ready: Callable[[], object] | None
    ) -> int:
        active = self.active_set

        def learn(store: Any) -> int:  # noqa: ANN401
            store.check(name, password)
            known = store.find(name)
            place = set_name or (known.set if known else active)
            self.recogniser.reset(set_name or self.sets[store.header.set_number(place)])
            store.add(name, place, password, self._teacher(ready).take(name, password))
            return len(store.find(name).takes)

        takes = self._edit(learn)
        if self.mode == VERIFY and self.words:
            self._warn("the board listens for passwords, and hears words only in another mode")
        return takes

    def _teacher(self, ready: Callable[[], object] | None) -> Any:  # noqa: ANN401
        from stapes.teacher import Teacher

        return Teacher(self.recogniser, self.microphone, ready, self.meanwhile)

    def _edit(self, change: Callable[[Any], Any]) -> Any:  # noqa: ANN401
        def in_store() -> object:
            with _store(self.recogniser) as store:
                return change(store)

        return self._aside(in_store)

    def _aside(self, work: Callable[[], Any]) -> Any:  # noqa: ANN401
        """Pause for work that needs the arena or writes flash, and then listen as before."""
        if Listener._open is not self:
            raise StapesError("this listener is closed: make a new one")
        listening, active = self.listening, self.active_set
        self.pause()
        while event := self._next_queued():
            self._named.append(event)
        del self._named[:-_QUEUE_EVENTS]
        try:
            return work()
        finally:
            self.recogniser.reset(active)
            if listening:
                self.resume()

    @micropython.native
    def _hear(self, _: Timer) -> None:
        """Pass the waiting samples to the ROM, and queue its events. This is the timer's callback.

        It and everything that it calls are compiled to machine code. Bytecode would take a pending
        Ctrl-C here, where MicroPython only prints the exception, and the application would run on.
        """
        microphone = self.microphone
        arena = self.recogniser.arena
        size = self._payload_bytes
        for _turn in range(_BLOCKS_PER_TURN if self.listening else 0):
            left = microphone.read()
            address = microphone.block_address
            while left:
                used = self.recogniser.hear(address, left)
                address += 2 * used
                left -= used
                if self._kinds >> arena[A_EVENT] & 1:
                    at = self._queued % _QUEUE_EVENTS
                    packed = arena[A_EVENT] << 16 | arena[A_BEST] << 8 | arena[A_CONFIDENCE]
                    if arena[A_EVENT] == EVENT_TIMEOUT:
                        packed = EVENT_TIMEOUT << 16 | arena[A_SET] << 8
                    self._queue[2 * at] = packed
                    self._queue[2 * at + 1] = (microphone.position - left) & COUNT_MASK
                    for i in range(size):  # a slice would allocate
                        self._payloads[size * at + i] = arena[A_PAYLOAD + i]
                    self._queued += 1
            if microphone.waiting < FRAME_SAMPLES // 2:
                break


def _store(recogniser: Recogniser) -> Any:  # noqa: ANN401
    from stapes.store import Store  # imported only if the ROM can be taught, to save RAM

    return Store(recogniser)


def _microphone(wiring: dict, buffer_ms: int) -> Microphone:
    """Import only the driver for this kind of microphone, to save RAM."""
    kind = wiring["kind"]
    return getattr(__import__("stapes." + kind), kind).Driver(wiring, buffer_ms)
