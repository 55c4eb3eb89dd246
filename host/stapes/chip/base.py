"""The one interface to a recogniser, wherever it runs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stapes.engine.source import abi
from stapes.rom import Rom

Samples = NDArray[np.int16]

# Longer than the network's memory and the pause that ends an utterance, together.
_CLOSING_SAMPLES = abi.SAMPLE_RATE


@dataclass(frozen=True)
class Event:
    """One decision. `word` is None for no match; `best` is the nearest word either way."""

    time: float
    word: str | None
    best: str
    confidence: float


class Chip(ABC):
    """A recogniser that holds one ROM. Use it in a `with` block."""

    def __init__(self, rom: Rom) -> None:
        self.rom = rom

    @abstractmethod
    def reset(self) -> None:
        """Forget all sound, and count time from zero."""

    @abstractmethod
    def feed(self, samples: Samples) -> list[Event]:
        """Hear a block of any length."""

    def listen(self, blocks: Iterable[Samples]) -> Iterator[Event]:
        """Hear one recording from a reset. Its end ends its last word."""
        self.reset()
        count = 0
        last = 0
        for block in blocks:
            if len(block):
                count += len(block)
                last = block[-1]
                yield from self.feed(block)
        # Holding the last sample is silence without the click that a DC offset would make.
        for event in self.feed(np.full(_CLOSING_SAMPLES, last, np.int16)):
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

    def reset(self) -> None:
        self._clear()
        self._heard = 0

    def feed(self, samples: Samples) -> list[Event]:
        if samples.dtype != np.int16 or samples.ndim != 1:
            raise TypeError(f"samples must be one row of int16, not {samples.dtype}{samples.shape}")
        samples = np.ascontiguousarray(samples)
        events = []
        while len(samples):
            used = self._enter(samples)
            samples = samples[used:]
            self._heard += used
            arena = self.arena
            if arena[abi.A_EVENT] != abi.EVENT_NONE:
                best = self.rom.words[arena[abi.A_BEST]]
                word = best if arena[abi.A_EVENT] == abi.EVENT_WORD else None
                confidence = arena[abi.A_CONFIDENCE] / 255
                events.append(Event(self._heard / abi.SAMPLE_RATE, word, best, confidence))
        return events
