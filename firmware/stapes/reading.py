"""Steers the recogniser through a story, and describes the events of following its reader."""

import struct

from engine.abi import A_PATIENCE, A_PLACE, A_READ_FROM, PATIENCE_UNIT_MS, USUAL_PATIENCE

from stapes.listener import Event
from stapes.story import Story, news_of, patience_units, request_for


class StoryEvent(Event):
    """News of someone who reads a story. Its `kind` is "place", "verdict", "finished" or "stuck".

    `index` is the word that it is about, and `text` is that word with its punctuation. `verdict` is
    "read", "misread" or "skipped", or None for the other kinds.
    """

    word = slots = confidences = set = None
    best, password, confidence, woke = "", False, 0.0, False

    def __init__(self, story: Story, packed: int, sample: int) -> None:
        kind = packed >> 16 & 255
        self.kind, self.index, self.verdict = news_of(kind, packed >> 8 & 255, packed & 255)
        self.text = story[self.index] if self.index < len(story) else ""
        self.sample = sample

    def __repr__(self) -> str:
        text = f"StoryEvent(kind={self.kind!r}, index={self.index}, text={self.text!r}"
        return text + (f", verdict={self.verdict!r})" if self.verdict else ")")


class Reading:
    """A ROM's story, and the fields of an arena that follow its reader."""

    def __init__(self, rom: memoryview, arena: bytearray) -> None:
        self.story = Story(rom)
        self._arena = arena
        self._patience = USUAL_PATIENCE

    @property
    def place(self) -> int:
        """The index of the word that the reader is at, or is about to start from."""
        wanted = struct.unpack_from("<H", self._arena, A_READ_FROM)[0]
        return wanted - 1 if wanted else struct.unpack_from("<H", self._arena, A_PLACE)[0]

    @property
    def patience(self) -> float:
        return self._patience * PATIENCE_UNIT_MS / 1000

    def set_patience(self, seconds: float) -> None:
        self._arena[A_PATIENCE] = self._patience = patience_units(seconds)

    def restart(self, index: int) -> None:
        """Follow the reader from this word, even in an arena that has just been cleared."""
        self._arena[A_READ_FROM : A_READ_FROM + 2] = request_for(index, len(self.story))
        self._arena[A_PATIENCE] = self._patience

    def event(self, packed: int, sample: int) -> StoryEvent:
        return StoryEvent(self.story, packed, sample)
