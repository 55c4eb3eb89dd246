"""Reads the story that a ROM holds, and names the events of following it. The PC runs this too."""

import struct

from engine.abi import (
    ENDS_SENTENCE,
    EVENT_PLACE,
    H_STORY,
    PATIENCE_UNIT_MS,
    SMALL_WORD,
    VERDICT_BITS,
    VERDICT_MASK,
    Y_FLAGS,
    Y_STARTS,
    Y_TEXT,
    Y_WORDS,
)
from micropython import const

from stapes.errors import StapesError
from stapes.protocol import FINISHED, PLACE, STUCK, VERDICT

UNREACHED = const("unreached")
SKIPPED = const("skipped")
MISREAD = const("misread")
READ = const("read")
# These are in the engine's order, which is from worst to best.
VERDICTS = const((UNREACHED, SKIPPED, MISREAD, READ))
KINDS = (PLACE, VERDICT, FINISHED, STUCK)  # in the engine's order, starting from EVENT_PLACE


class Story:
    """The words of a story, which stay in the ROM. `story[index]` is one, with punctuation."""

    def __init__(self, rom: bytes | memoryview) -> None:
        self._rom = rom
        self._fields = struct.unpack_from("<4i", rom, 4 * rom[H_STORY])

    def __len__(self) -> int:
        return self._fields[Y_WORDS]

    def __getitem__(self, index: int) -> str:
        self._check(index)
        start, end = struct.unpack_from("<2H", self._rom, self._fields[Y_STARTS] + 2 * index)
        text = self._fields[Y_TEXT]
        return bytes(self._rom[text + start : text + end - 1]).decode().strip()

    def ends_sentence(self, index: int) -> bool:
        return bool(self._flags(index) & ENDS_SENTENCE)

    def is_small(self, index: int) -> bool:
        """Return whether a word is one such as "the", which a coach lets go."""
        return bool(self._flags(index) & SMALL_WORD)

    def sentence(self, index: int) -> range:
        """Return the indexes of the words in the sentence that has this word."""
        first = last = index
        while not self.ends_sentence(last):
            last += 1
        while first and not self.ends_sentence(first - 1):
            first -= 1
        return range(first, last + 1)

    def _flags(self, index: int) -> int:
        self._check(index)
        return self._rom[self._fields[Y_FLAGS] + index]

    def _check(self, index: int) -> None:
        if not 0 <= index < len(self):
            raise IndexError("the story has no such word")


def news_of(kind: int, high: int, low: int) -> tuple[str, int, str | None]:
    """Return an event's kind, the index of its word and any verdict, from the engine's bytes."""
    name = KINDS[kind - EVENT_PLACE]
    verdict = VERDICTS[low & VERDICT_MASK] if name == VERDICT else None
    return name, (high << 8 | low) >> VERDICT_BITS, verdict


def request_for(index: int, words: int) -> bytes:
    """Return the bytes of A_READ_FROM for a word. The index after the last word is the end."""
    if not (isinstance(index, int) and 0 <= index <= words):
        raise StapesError(f"the story's words are numbered from 0 to {words - 1}")
    return struct.pack("<H", index + 1)


def patience_units(seconds: float) -> int:
    """Return the value of A_PATIENCE for a time limit."""
    most = 255 * PATIENCE_UNIT_MS // 1000
    if not 1 <= seconds <= most:
        raise StapesError(f"the patience is from 1 to {most} seconds")
    return round(1000 * seconds / PATIENCE_UNIT_MS)
