"""Listens for a wake word, and only then streams the microphone's sound to a PC."""

import binascii
from array import array

from engine.abi import A_BEST, A_EVENT, A_SET, EVENT_WORD, FRAME_SAMPLES, SAMPLE_RATE
from machine import Pin
from micropython import const

from stapes.link import Link
from stapes.listener import Listener
from stapes.microphone import COUNT_MASK
from stapes.protocol import ANY_WAKE_WORD, ASLEEP, AWAKE, MOST_LEAD_MS, SAMPLES

_SAMPLES_PER_MS = const(SAMPLE_RATE // 1000)
_BLOCKS_PER_TURN = const(4)
_MOST_SILENCE_SECONDS = const(600)
# The peak level is measured over this many samples. They are not silent if it is _LOUD_RATIO times
# the noise floor.
_PEAK_SAMPLES = const(3 * FRAME_SAMPLES)
_LOUD_RATIO = const(3)
# The floor falls to any lower peak at once, and rises by this power of a half at each other one.
_FLOOR_RISE_SHIFT = const(5)


class Dictation:
    """Uses the listener's microphone and recogniser while the listener is paused.

    `wake` is the index of the wake word, or ANY_WAKE_WORD for each word that leads out of the first
    set. A word is recognised a little after its end, when the next may have begun, so a stream
    starts with the last `lead_ms` of sound. It ends after `silence_seconds` of silence. The caller
    starts the microphone.
    """

    def __init__(
        self, listener: Listener, link: Link, wake: int, lead_ms: int, silence_seconds: int
    ) -> None:
        if not (
            ANY_WAKE_WORD <= wake < len(listener.recogniser.names)
            and 0 <= lead_ms <= MOST_LEAD_MS
            and 0 < silence_seconds <= _MOST_SILENCE_SECONDS
        ):
            raise ValueError
        self.options = wake, lead_ms, silence_seconds
        self._link = link
        self._microphone, self._recogniser = listener.microphone, listener.recogniser
        self._wake = wake
        self._lead = lead_ms * _SAMPLES_PER_MS
        self._silence = silence_seconds * SAMPLE_RATE
        # This ring holds the lead and the block in which the word is recognised.
        self._history = memoryview(array("h", bytes(2 * (self._lead + FRAME_SAMPLES))))
        self._head = self._held = self._unmeasured = self._quiet = self._floor = 0
        self._next_position = 0
        self.awake = False
        self._led = Pin("LED", Pin.OUT)
        self._was_lit = self._led.value()
        self._led.off()
        listener.pause()
        self._recogniser.reset()

    def work(self) -> None:
        """Process the sound that is waiting."""
        microphone = self._microphone
        for _ in range(_BLOCKS_PER_TURN):
            count = microphone.read()
            if not count:
                break
            block = memoryview(microphone.block)[:count]
            self._measure(count)
            if self.awake:
                self._send(block, microphone.position - count)
                if self._quiet >= self._silence:
                    self.end()
            else:
                self._remember(block)
                self._listen(count)

    def end(self) -> None:
        """End the stream, if there is one, and wait for the wake word again."""
        if self.awake:
            self.awake = False
            self._held = 0
            self._led.off()
            self._recogniser.reset()
            self._link.send(ASLEEP)

    def close(self) -> None:
        self.end()
        self._microphone.stop()
        self._recogniser.reset()
        self._led.value(self._was_lit)

    def _measure(self, count: int) -> None:
        """Follow the noise floor, and count the samples since the stream was last above it."""
        self._unmeasured += count
        if self._unmeasured >= _PEAK_SAMPLES:
            level = (self._microphone.take_peak() + 1) << 8  # the fraction lets a low floor rise
            self._floor = min(self._floor + (self._floor >> _FLOOR_RISE_SHIFT) or level, level)
            silent = self.awake and level <= _LOUD_RATIO * self._floor
            self._quiet = self._quiet + self._unmeasured if silent else 0
            self._unmeasured = 0

    def _remember(self, block: memoryview) -> None:
        history, head, count = self._history, self._head, len(block)
        if (self._microphone.position - count) & COUNT_MASK != self._next_position:
            self._held = 0  # what came before an overrun is older than the lead
        self._next_position = self._microphone.position
        first = min(count, len(history) - head)
        history[head : head + first] = block[:first]
        history[: count - first] = block[first:]
        self._head = (head + count) % len(history)
        self._held = min(self._held + count, len(history))

    def _listen(self, count: int) -> None:
        arena, left = self._recogniser.arena, count
        while left:
            before = arena[A_SET]
            left -= self._recogniser.hear(self._microphone.block_address + 2 * (count - left), left)
            if arena[A_EVENT] == EVENT_WORD and (
                arena[A_SET] and not before
                if self._wake == ANY_WAKE_WORD
                else arena[A_BEST] == self._wake
            ):
                self._begin(arena[A_BEST], left)
                return

    def _begin(self, word: int, after: int) -> None:
        """Start a stream. The word was recognised `after` samples before the end of the history."""
        self.awake, self._quiet = True, 0
        position, history = self._microphone.position, self._history
        self._link.send(AWAKE, word, (position - after) & COUNT_MASK)
        left = min(self._held, self._lead + after)
        while left:
            start = (self._head - left) % len(history)
            count = min(left, FRAME_SAMPLES, len(history) - start)
            self._send(history[start : start + count], position - left)
            left -= count

    def _send(self, samples: memoryview, position: int) -> None:
        self._led.on()  # every time, since a pin rule's pulse may have just ended
        microphone = self._microphone
        self._link.send(
            SAMPLES,
            position & COUNT_MASK,
            microphone.waiting,
            microphone.read_ms,
            microphone.clipped(),
            binascii.b2a_base64(samples)[:-1],
        )
