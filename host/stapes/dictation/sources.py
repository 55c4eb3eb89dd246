"""Where live sound comes from: a board or the PC's microphone, each behind a wake word."""

import queue
import threading
from collections.abc import Generator, Iterable, Iterator
from typing import Protocol

import numpy as np

from stapes.chip.pc import PcChip
from stapes.chip.wire.live import Block, Notice
from stapes.chip.wire.waking import Asleep, Awake
from stapes.rom import load
from stapes.sound.files import RATE

WAKE_ROM = "computer"
# A wake word is recognised up to about 200 ms after its end, so a stream starts this long before.
LEAD_MS = 240

_POLL_SECONDS = 0.1
_JOIN_SECONDS = 3

News = Awake | Asleep | Block | Notice


class Source(Protocol):
    wake_word: str | None  # None if it is whichever word the ROM wakes to

    def news(self) -> Iterator[News]: ...

    def end(self) -> None:
        """End the present stream, and wait for the wake word."""


class WakingPc:
    """Sound on the PC. It starts awake, and after that the shipped wake word wakes it."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.wake_word: str | None = WAKE_ROM
        self._blocks = blocks
        self._chip = PcChip(load(WAKE_ROM))
        self._ending = False

    def end(self) -> None:
        self._ending = True

    def news(self) -> Iterator[News]:
        awake, history, heard = True, np.zeros(0, np.int16), 0
        lead = LEAD_MS * RATE // 1000
        for number, block in enumerate(self._blocks):
            if not number:
                yield Awake()
                yield Block(np.zeros(lead, np.int16))  # stands for the end of a wake word
            if awake and self._ending:
                awake, history, heard = False, history[:0], 0
                self._chip.reset()
                yield Asleep()
            self._ending = False
            if awake:
                yield block
                continue
            history = np.concatenate([history[-lead:], block.samples])
            heard += len(block.samples)
            for event in self._chip.feed(block.samples):
                if event.word == self.wake_word:
                    awake = True
                    yield Awake()
                    yield Block(history[-(lead + heard - round(event.time * RATE)) :])


def read_ahead(news: Iterator[News], stop: threading.Event) -> Generator[News, None, None]:
    """Read in another thread, so that no sound is lost while a phrase is being recognised.

    Whatever had been read when `stop` was set, or when the source failed, is still yielded.
    """
    waiting: queue.SimpleQueue[News | Exception | None] = queue.SimpleQueue()
    closing = threading.Event()

    def read() -> None:
        try:
            for own in news:
                waiting.put(own)
                if stop.is_set() or closing.is_set():
                    break
        except Exception as error:
            waiting.put(error)
        waiting.put(None)

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    try:
        while True:
            try:
                own = waiting.get(timeout=_POLL_SECONDS)  # Windows cannot interrupt a longer wait
            except queue.Empty:
                continue
            if isinstance(own, Exception):
                raise own
            if own is None:
                return
            yield own
    finally:
        closing.set()
        thread.join(_JOIN_SECONDS)
