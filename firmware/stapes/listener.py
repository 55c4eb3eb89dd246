"""Listens in the background, and queues what was recognised for the application."""

import json
import math
import os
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
    NO_WORD,
    SAMPLE_RATE,
)
from machine import Timer, mem8
from micropython import const

from stapes import chips
from stapes.chips import ROM_SLOT_BYTES
from stapes.errors import StapesError
from stapes.loading import unload
from stapes.microphone import BUFFER_MS, COUNT_MASK, Microphone
from stapes.protocol import NO_MATCH, TIMEOUT, WORD
from stapes.recogniser import SENTENCE_BYTES, Recogniser
from stapes.store import TAKES_FILE

_PERIOD_MS = const(1000 * FRAME_SAMPLES // SAMPLE_RATE)
_WAIT_MS = const(10)
QUEUE_EVENTS = const(32)  # a power of two
# One timer callback processes at most this many blocks. That is enough to catch up quickly, and it
# leaves the application some time even when the clock is too slow to keep up.
_BLOCKS_PER_TURN = const(4)
_WOKE = const(1 << 24)  # a queued event has this bit above its kind, index and confidence


class Event:
    """One decision of the recogniser. Its `kind` is "word", "nomatch" or "timeout".

    `word` is the word that was recognised, or None. `best` is the word with the best score, if
    there is one. Under a grammar both are whole sentences and `slots` and `confidences` are dicts
    by the slots' names, whereas for a plain word those are None. `password` is True if `word` names
    a person whose password was said. After a time-out, `set` and `index` give the set it led to.
    `woke` is True for a word that led from the ROM's first set to another.
    """

    verdict: str | None = None  # these two are for a `StoryEvent`
    text = ""

    def __init__(self, source: Recogniser, packed: int, sample: int, payload: bytearray) -> None:
        kind, names = packed >> 16 & 255, source.names
        matched = kind == EVENT_WORD
        self.index = index = packed >> 8 & 255
        self.best = names[index] if index < len(names) else ""
        self.slots: dict | None = None
        self.confidences: dict | None = None
        self.kind, self.set = WORD if matched else NO_MATCH, None
        if kind == EVENT_TIMEOUT:
            self.kind, self.set, self.best = TIMEOUT, source.sets[index], ""
        elif source.symbols:
            from stapes.sentence import sentence_of

            if sentence := sentence_of(json.loads(bytes(source.symbols)), matched, index, payload):
                self.best, self.slots, self.confidences = sentence
        self.word = self.best if matched else None
        self.password = matched and index >= len(names) - len(source.passwords)
        self.woke = matched and packed >= _WOKE
        self.confidence_255 = packed & 255
        self.confidence = self.confidence_255 / 255
        self.sample = sample

    def __repr__(self) -> str:
        if self.kind == TIMEOUT:
            return f"Event(kind={self.kind!r}, set={self.set!r})"
        text = f"Event(word={self.word!r}, best={self.best!r}, confidence={self.confidence:.2f}"
        return text + (")" if self.slots is None else f", slots={self.slots})")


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
        from stapes import settings

        stored = settings.load()
        self.recogniser = Recogniser()
        self.recogniser.verifies = stored["verifies"]
        self.recogniser.tune(stored["mode"], stored["sensitivity"], stored["strictness"])
        self.sets, self.story = self.recogniser.sets, self.recogniser.story
        self.speaker_pins = stored["speaker"]
        # Only the driver for this kind of microphone is imported, to save RAM.
        wiring = stored["microphone"]
        driver = getattr(__import__("stapes." + wiring["kind"]), wiring["kind"]).Driver
        self.microphone: Microphone = driver(wiring, buffer_ms)
        self.warn = warn or (lambda text: print("stapes:", text))
        if self.recogniser.header.table_bytes and _has_been_taught():
            from stapes.store import Store

            with Store(self.recogniser) as store:
                for text in store.damage + store.resting():
                    self.warn(text)
        self.listening = False
        self.missed_events = 0
        # This mask has a bit for each kind of event that is queued. Any other kind is ignored.
        self._kinds = 1 << EVENT_WORD | 1 << EVENT_NO_MATCH | bool(timeouts) << EVENT_TIMEOUT
        if self.story:
            self._kinds |= (2 << EVENT_STUCK) - (1 << EVENT_PLACE)
        self._queue = array("i", bytes(8 * QUEUE_EVENTS))
        self._payload_bytes = SENTENCE_BYTES if self.recogniser.symbols else 0
        if self._payload_bytes:
            __import__("stapes.sentence")  # now, so that reading an event opens no file
        self._payloads = bytearray(self._payload_bytes * QUEUE_EVENTS)
        self.queued = self._taken = self._reported_overruns = 0
        self.named: list[Event] = []  # events that were decoded before the words' indexes changed
        self._timer = Timer(-1)
        Listener._open = self
        self.resume()
        unload()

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
        self.recogniser.reading.restart(index)
        self._taken = self.queued

    def set_patience(self, seconds: float) -> None:
        """Set how long a reader may make no progress before being reported as stuck."""
        self.recogniser.reading.set_patience(seconds)

    def teach(
        self, name: str, set: str | None = None, ready: Callable[[], object] | None = None
    ) -> int:
        """Record one take of a word, and return how many takes the word now has.

        A bad take raises `Refused`. `ready` is called when it is time to speak. A new word joins
        `set`, or the active set if none is given.
        """
        return _teaching().learn(self, name, set, False, ready)

    def enroll(self, name: str, ready: Callable[[], object] | None = None) -> int:
        """Record one take of a person's password, in the same way as `teach`."""
        return _teaching().learn(self, name, None, True, ready)

    def verify(
        self, strictness: str | None = None, ready: Callable[[], object] | None = None
    ) -> str | None:
        """Wait for one utterance, and return whose password it is, or None."""
        return _teaching().verify(self, strictness, ready)

    def taught(self) -> list:
        """List the taught words and passwords.

        Each has a `name`, a `password` flag, a `set`, and the numbers of takes `kept` and `used`.
        """
        return _teaching().edit(self, lambda store: store.listing())

    def rename(self, name: str, new_name: str) -> None:
        _teaching().edit(self, lambda store: store.rename(name, new_name))

    def forget(self, *names: str) -> None:
        _teaching().edit(self, lambda store: store.forget(names))

    def play(self, name: str, wait: bool = True) -> None:
        """Play a stored sound, and hear nothing meanwhile.

        Without `wait` it returns at once, and reading words, events or `playing` keeps it going.
        """
        from stapes.sounds import play_named

        play_named(self, name, wait)

    @property
    def playing(self) -> bool:
        speaker = self.microphone.speaker
        return bool(speaker and speaker.pump())

    @property
    def sounds(self) -> list[str]:
        from stapes.sounds import names

        return names()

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
        if self.microphone.speaker:
            self.microphone.speaker.pump()
        if self._reported_overruns != self.microphone.overruns:
            self._reported_overruns = self.microphone.overruns
            self.on_overrun()
        return self.named.pop(0) if self.named else self.next_queued()

    def next_queued(self) -> Event | None:
        while self._taken != self.queued:
            at, size = self._taken % QUEUE_EVENTS, self._payload_bytes
            packed, sample = self._queue[2 * at], self._queue[2 * at + 1]
            payload = self._payloads[size * at : size * (at + 1)]
            # This is checked after reading, since the timer may have overwritten the entry
            # meanwhile.
            overwritten = self.queued - self._taken - QUEUE_EVENTS
            if overwritten > 0:
                self._taken += overwritten
                self.missed_events += overwritten
                self.on_missed()
            else:
                self._taken += 1
                if self.story:
                    return self.recogniser.reading.event(packed, sample)
                return Event(self.recogniser, packed, sample, payload)
        return None

    def level(self) -> int:
        """Return the peak level since the last call, in dB relative to full scale."""
        return round(20 * math.log10(max(self.microphone.take_peak(), 1) / 32768))

    def meanwhile(self) -> None:
        """A hook that is called every few milliseconds while waiting for speech or for a sound."""

    def on_overrun(self) -> None:
        """A hook that is called after sound was lost because the ring buffer overflowed."""
        print(f"stapes: overrun {self.overruns}, {self.lost_samples} samples lost in all")

    def on_missed(self) -> None:
        """A hook that is called after events were lost because the queue overflowed."""
        print(f"stapes: {self.missed_events} events were not read in time")

    def pause(self) -> None:
        """Stop the microphone, and any sound. Words already heard can still be read."""
        if self.microphone.speaker:
            self.microphone.speaker.stop()
        self.listening = False
        self._timer.deinit()
        self.microphone.stop()

    def resume(self) -> None:
        """Start the microphone again after `pause`, in the same set or at the same word."""
        self.check_open()
        if not self.listening:
            self.recogniser.reset(self.active_set)
            self.microphone.start()
            self.listening = True
            self._timer.init(period=_PERIOD_MS, callback=self._hear)  # pyright: ignore[reportArgumentType]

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

    def check_open(self) -> None:
        if Listener._open is not self:
            raise StapesError("this listener is closed: make a new one")

    @micropython.viper
    def _hear(self, _) -> int:  # noqa: ANN001
        """Pass the waiting samples to the ROM, and queue its events. This is the timer's callback.

        It and everything that it calls are machine code, or bytecode with no jump. At a jump,
        bytecode would take a pending Ctrl-C, which MicroPython only prints in a callback, and the
        application would run on.
        """
        microphone = self.microphone
        arena = ptr8(self.recogniser.arena)
        size = int(self._payload_bytes)
        for _turn in range(_BLOCKS_PER_TURN):
            if not self.listening:
                break
            left = int(microphone.read())
            end = int(microphone.block_address) + 2 * left
            while left:
                asleep = arena[A_SET] == 0
                left -= int(self.recogniser.hear(end - 2 * left, left))
                kind = arena[A_EVENT]
                if (int(self._kinds) >> kind) & 1:
                    packed = kind << 16 | arena[A_BEST] << 8 | arena[A_CONFIDENCE]
                    if kind == EVENT_TIMEOUT:
                        packed = EVENT_TIMEOUT << 16 | arena[A_SET] << 8
                    elif asleep and arena[A_SET]:
                        packed |= _WOKE
                    queued = int(self.queued)
                    at = queued & (QUEUE_EVENTS - 1)
                    queue = ptr32(self._queue)
                    queue[2 * at] = packed
                    queue[2 * at + 1] = (int(microphone.position) - left) & COUNT_MASK
                    for i in range(size):
                        ptr8(self._payloads)[size * at + i] = arena[A_PAYLOAD + i]
                    self.queued = queued + 1
            if int(microphone.waiting) < FRAME_SAMPLES // 2:
                break
        return 0


def _teaching() -> Any:  # noqa: ANN401
    from stapes import teaching

    return teaching


def _has_been_taught() -> bool:
    """Return whether there are takes or templates, without which the store need not be loaded."""
    return TAKES_FILE[1:] in os.listdir("/") or mem8[chips.rom_address + ROM_SLOT_BYTES] != NO_WORD
