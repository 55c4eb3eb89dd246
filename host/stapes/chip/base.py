"""The one interface to a recogniser, wherever it runs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stapes.errors import StapesError
from stapes.rom import Rom
from stapes.rom.model import STEP_SECONDS
from stapes.toolchain.source import abi, portable, protocol

Samples = NDArray[np.int16]

# Longer than the network's memory and the pause that ends a word, together.
CLOSING_SAMPLES = abi.SAMPLE_RATE
PASSWORD_CLOSING_SAMPLES = 3 * abi.SAMPLE_RATE
_MEMORY_SECONDS = 0.6

tuning = portable("tuning")


@dataclass(frozen=True)
class Event:
    """One decision. `word` is None for no match; `best` is the nearest word either way.

    `best` is empty if there is no word to be near. For a password they are people's names, and
    `confidence` is how close the saying was, and no chance. Under a grammar they are whole
    sentences and `slots` is a dict, which is empty for no match. For a plain word it is None.

    A time-out has no word, and `set` is the set that it led to.
    """

    time: float
    word: str | None
    best: str
    confidence: float
    slots: dict | None = field(default=None, hash=False)
    set: str | None = None

    @property
    def kind(self) -> str:
        """One of "word", "nomatch" and "timeout"."""
        if self.set is not None:
            return protocol.TIMEOUT
        return protocol.NO_MATCH if self.word is None else protocol.WORD


def check_tuning(
    mode: str | None, sensitivity: int | None, strictness: str | None = None, rom: Rom | None = None
) -> None:
    verifies = rom is None or bool(rom.model.teaching and rom.model.teaching.passwords)
    tuning.check(mode, sensitivity, strictness, verifies)


def named_event(
    names: Sequence[str],
    sample: int,
    matched: bool,
    index: int,
    chance: int,
    sentence: tuple[str, dict] | None = None,
) -> Event:
    """From the engine's numbers, and the samples heard until then."""
    best, slots = sentence or (names[index] if index < len(names) else "", None)
    return Event(sample / abi.SAMPLE_RATE, best if matched else None, best, chance / 255, slots)


def timeout_event(sample: int, next_set: str) -> Event:
    return Event(sample / abi.SAMPLE_RATE, None, "", 0.0, set=next_set)


def closing_samples(rom: Rom) -> int:
    """Silence that is sure to end a word or a sentence."""
    pause = STEP_SECONDS * max(word_set.pause_steps for word_set in rom.model.sets)
    return max(CLOSING_SAMPLES, round((pause + _MEMORY_SECONDS) * abi.SAMPLE_RATE))


def check_samples(samples: Samples) -> None:
    if samples.dtype != np.int16 or samples.ndim != 1:
        raise TypeError(f"samples must be one row of int16, not {samples.dtype}{samples.shape}")


class Chip(ABC):
    """A recogniser that holds one ROM. Use it in a `with` block.

    Its events are words and no-matches. Set `timeouts` to have the sets' time-outs among them.
    """

    def __init__(self, rom: Rom) -> None:
        self.rom = rom
        self.names = (*rom.words, *rom.passwords)  # by the engine's numbers
        self.mode = rom.mode
        self.sensitivity = 0
        self.strictness: str = tuning.STRICT
        self.timeouts = False

    @abstractmethod
    def reset(self) -> None:
        """Forget all sound, count time from zero and go back to the first set. Tuning stays."""

    @abstractmethod
    def feed(self, samples: Samples) -> list[Event]:
        """Hear a block of any length."""

    @property
    def active_set(self) -> str:
        return self.rom.sets[self._peek(abi.A_SET)]

    def enter(self, name: str) -> None:
        """Make a set active, from the next step of 40 ms."""
        if name not in self.rom.sets:
            raise StapesError(
                f'{self.rom.name} has no set "{name}": choose from {", ".join(self.rom.sets)}'
            )
        self._poke(abi.A_ENTER, self.rom.sets.index(name) + 1)

    def tune(
        self, mode: str | None = None, sensitivity: int | None = None, strictness: str | None = None
    ) -> None:
        """Change any of them, at once and until they are changed again."""
        check_tuning(mode, sensitivity, strictness, self.rom)
        self.mode = mode or self.mode
        self.sensitivity = self.sensitivity if sensitivity is None else sensitivity
        self.strictness = strictness or self.strictness
        number, eased = tuning.arena_bytes(self.mode, self.sensitivity, self.strictness)
        self._poke(abi.A_MODE, number)
        self._poke(abi.A_SENSITIVITY, eased)

    def _peek(self, offset: int) -> int:
        """A byte of the arena."""
        raise NotImplementedError

    def _poke(self, offset: int, value: int) -> None:
        """Write one of the arena's bytes that a caller may."""
        raise NotImplementedError

    def _events(self, sample: int, answer: Sequence[int], payload: bytes) -> list[Event]:
        """The event that the engine's numbers stand for, or none if its kind is not wanted.

        `sample` counts the samples heard until then. For a time-out, the index is that of a set.
        """
        kind, index, confidence = answer
        if kind == abi.EVENT_TIMEOUT and self.timeouts:
            return [timeout_event(sample, self.rom.sets[index])]
        if kind not in (abi.EVENT_WORD, abi.EVENT_NO_MATCH):
            return []
        matched, symbols = kind == abi.EVENT_WORD, self.rom.symbols
        said = (
            portable("sentence").sentence_of(symbols, matched, index, payload) if symbols else None
        )
        return [named_event(self.names, sample, matched, index, confidence, said)]

    def listen(self, blocks: Iterable[Samples], start: str | None = None) -> Iterator[Event]:
        """Hear one recording from a reset, in the set `start` or else in the first."""
        self.reset()
        if start:
            self.enter(start)
        count = 0
        last = 0
        for block in blocks:
            if len(block):
                count += len(block)
                last = int(block[-1])
                yield from self.feed(block)
        yield from self.finish(count, last)

    def finish(self, count: int, last: int) -> Iterator[Event]:
        """End the last word of a recording that had `count` samples, the last of them `last`."""
        verifying = self.mode == tuning.VERIFY
        closing = PASSWORD_CLOSING_SAMPLES if verifying else closing_samples(self.rom)
        # Holding the last sample is silence without the click that a DC offset would make.
        for event in self.feed(np.full(closing, last, np.int16)):
            if event.kind != protocol.TIMEOUT:  # the recording ended before that time was up
                yield replace(event, time=count / abi.SAMPLE_RATE)

    def close(self) -> None:  # noqa: B027 (only a chip behind a port has anything to release)
        """Release whatever the chip holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class ArenaChip(Chip):
    """A chip whose entry point is called from this process, and whose arena can be read."""

    def __init__(self, rom: Rom) -> None:
        super().__init__(rom)
        self._heard = 0

    @property
    @abstractmethod
    def arena(self) -> bytes:
        """A copy of the arena."""

    @abstractmethod
    def _clear(self) -> None:
        """Fill the arena with zeros."""

    @abstractmethod
    def _enter(self, samples: Samples) -> int:
        """Call the entry point once, and return how many of the samples it used."""

    def _peek(self, offset: int) -> int:
        return self.arena[offset]

    def reset(self) -> None:
        self._clear()
        self.tune()
        self._heard = 0

    def feed(self, samples: Samples) -> list[Event]:
        check_samples(samples)
        samples = np.ascontiguousarray(samples)
        events = []
        while len(samples):
            used = self._enter(samples)
            samples = samples[used:]
            self._heard += used
            arena = self.arena
            kind = arena[abi.A_EVENT]
            index = arena[abi.A_SET if kind == abi.EVENT_TIMEOUT else abi.A_BEST]
            answer = kind, index, arena[abi.A_CONFIDENCE]
            events += self._events(self._heard, answer, arena[abi.A_PAYLOAD :])
        return events
