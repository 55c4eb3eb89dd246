"""The interface that a recogniser has wherever it runs, and the events that it reports."""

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

# The silence added after a recording. It is longer than the network's receptive field and the
# endpoint pause together.
CLOSING_SAMPLES = abi.SAMPLE_RATE
PASSWORD_CLOSING_SAMPLES = 3 * abi.SAMPLE_RATE
_MEMORY_SECONDS = 0.6

tuning = portable("tuning")


@dataclass(frozen=True)
class Event:
    """One decision of the recogniser, made `time` seconds into the sound.

    `word` is None for no match. `best` is the nearest word whether or not it matched, and is empty
    if there is no candidate. For a password both are people's names, and `confidence` is a
    similarity score instead of a probability. Under a grammar both are whole sentences, and `slots`
    is a dict, which is empty for no match. `confidences` gives the probability that each slot is
    right. For a plain word both are None. A time-out has no word, and `set` names the set that it
    led to.
    """

    time: float
    word: str | None
    best: str
    confidence: float
    slots: dict | None = field(default=None, hash=False)
    set: str | None = None
    confidences: dict[str, float] | None = field(default=None, hash=False)

    @property
    def score(self) -> int:
        """The confidence as the engine gives it, from 0 to 255, which is a password's score."""
        return round(255 * self.confidence)

    @property
    def kind(self) -> str:
        """The kind of event, which is "word", "nomatch" or "timeout"."""
        if self.set is not None:
            return protocol.TIMEOUT
        return protocol.NO_MATCH if self.word is None else protocol.WORD


@dataclass(frozen=True, kw_only=True)
class StoryEvent(Event):
    """News of someone who reads a story, about the word whose number is `index`.

    `verdict` is "read", "misread" or "skipped", or None unless the event is a verdict.
    """

    news: str
    index: int
    verdict: str | None

    @property
    def kind(self) -> str:
        """The kind of event, which is "place", "verdict", "finished" or "stuck"."""
        return self.news


def story_event(sample: int, kind: str, index: int, verdict: str | None) -> StoryEvent:
    return StoryEvent(
        sample / abi.SAMPLE_RATE, None, "", 0.0, news=kind, index=index, verdict=verdict
    )


def check_tuning(
    mode: str | None, sensitivity: int | None, strictness: str | None = None, rom: Rom | None = None
) -> None:
    """Raise an error if a setting is invalid, or is one that `rom` cannot support."""
    verifies = rom is None or bool(rom.model.teaching and rom.model.teaching.passwords)
    tuning.check(mode, sensitivity, strictness, verifies)


def named_event(
    names: Sequence[str],
    sample: int,
    matched: bool,
    index: int,
    confidence: int,
    sentence: tuple[str, dict, dict] | None = None,
) -> Event:
    """Build an event from the engine's result.

    `sample` counts the samples heard so far, `index` points into `names`, and `confidence` runs
    from 0 to 255. Under a grammar, `sentence` gives the text, the slots and their confidences.
    """
    best, slots, confidences = sentence or (names[index] if index < len(names) else "", None, None)
    time, word = sample / abi.SAMPLE_RATE, best if matched else None
    return Event(time, word, best, confidence / 255, slots, confidences=confidences)


def timeout_event(sample: int, next_set: str) -> Event:
    return Event(sample / abi.SAMPLE_RATE, None, "", 0.0, set=next_set)


def closing_samples(rom: Rom) -> int:
    """Return how many samples of silence are sure to end a word or a sentence in this ROM."""
    pause = STEP_SECONDS * max(word_set.longest_pause_steps for word_set in rom.model.sets)
    return max(CLOSING_SAMPLES, round((pause + _MEMORY_SECONDS) * abi.SAMPLE_RATE))


def check_samples(samples: Samples) -> None:
    if samples.dtype != np.int16 or samples.ndim != 1:
        raise TypeError(f"samples must be one row of int16, not {samples.dtype}{samples.shape}")


class Chip(ABC):
    """A recogniser that holds one ROM.

    Use it in a `with` block. It reports words and no-matches. Set `timeouts` to True to have it
    report the time-outs of sets as well.
    """

    def __init__(self, rom: Rom) -> None:
        self.rom = rom
        self.names = (*rom.words, *rom.passwords)  # in the order of the engine's indices
        self.mode = rom.mode
        self.sensitivity = 0
        self.strictness: str = tuning.STRICT
        self.timeouts = False

    @abstractmethod
    def reset(self) -> None:
        """Forget all sound, restart the clock and return to the first set. The tuning is kept."""

    @abstractmethod
    def feed(self, samples: Samples) -> list[Event]:
        """Process a block of int16 samples of any length, and return the events that it causes."""

    @property
    def active_set(self) -> str:
        return self.rom.sets[self._peek(abi.A_SET)]

    def enter(self, name: str) -> None:
        """Make the set `name` active, starting at the next 40 ms step."""
        if name not in self.rom.sets:
            raise StapesError(
                f'{self.rom.name} has no set "{name}": choose from {", ".join(self.rom.sets)}'
            )
        self._poke(abi.A_ENTER, self.rom.sets.index(name) + 1)

    def read_from(self, index: int) -> None:
        """Follow the reader of the ROM's story from this word, starting at the next 40 ms step."""
        request = portable("story").request_for(index, len(self.rom.story.words))
        for offset, value in enumerate(request, abi.A_READ_FROM):
            self._poke(offset, value)

    def tune(
        self, mode: str | None = None, sensitivity: int | None = None, strictness: str | None = None
    ) -> None:
        """Change the settings that are given. They apply at once, and last until changed again."""
        check_tuning(mode, sensitivity, strictness, self.rom)
        self.mode = mode or self.mode
        self.sensitivity = self.sensitivity if sensitivity is None else sensitivity
        self.strictness = strictness or self.strictness
        number, eased = tuning.arena_bytes(self.mode, self.sensitivity, self.strictness)
        self._poke(abi.A_MODE, number)
        self._poke(abi.A_SENSITIVITY, eased)

    def _peek(self, offset: int) -> int:
        """Read one byte of the arena."""
        raise NotImplementedError

    def _poke(self, offset: int, value: int) -> None:
        """Write one of the arena's bytes that the engine's caller is allowed to change."""
        raise NotImplementedError

    def _events(self, sample: int, answer: Sequence[int], payload: bytes) -> list[Event]:
        """Convert the engine's result to a list of one event, or none if its kind is not wanted.

        `sample` counts the samples heard so far. `answer` holds the kind, an index and the
        confidence. For a time-out, the index is that of a set.
        """
        kind, index, confidence = answer
        if kind == abi.EVENT_TIMEOUT and self.timeouts:
            return [timeout_event(sample, self.rom.sets[index])]
        if self.rom.model.story and abi.EVENT_PLACE <= kind <= abi.EVENT_STUCK:
            return [story_event(sample, *portable("story").news_of(*answer))]
        if kind not in (abi.EVENT_WORD, abi.EVENT_NO_MATCH):
            return []
        matched, symbols = kind == abi.EVENT_WORD, self.rom.symbols
        said = (
            portable("sentence").sentence_of(symbols, matched, index, payload) if symbols else None
        )
        return [named_event(self.names, sample, matched, index, confidence, said)]

    def listen(self, blocks: Iterable[Samples], start: str | None = None) -> Iterator[Event]:
        """Reset the chip and yield the events of one recording.

        Recognition begins in the set `start`, or by default in the first set.
        """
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
        """Feed enough silence to end the last word of a recording, and yield the events.

        `count` is the number of samples in the recording, and `last` is the value of its last one.
        """
        verifying = self.mode == tuning.VERIFY
        closing = PASSWORD_CLOSING_SAMPLES if verifying else closing_samples(self.rom)
        # Repeating the last sample gives silence without the click that a DC offset would cause.
        for event in self.feed(np.full(closing, last, np.int16)):
            # The recording ended before any such time limit.
            if event.kind not in (protocol.TIMEOUT, protocol.STUCK):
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
        """A copy of the arena, which is the block of RAM that holds all of the engine's state."""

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
