"""Chooses how to help someone who reads a story, as a patient adult would.

The recogniser says what happened, and the coach says what to do about it. It touches no hardware,
so the PC runs this file too. libraries/coach/stapes-coach.js has the same rules for a web page.
"""

from collections import namedtuple

from micropython import const

from stapes.protocol import FINISHED, STUCK, VERDICT
from stapes.story import READ, VERDICTS, Story

AGAIN = const("again")  # ask the reader to try the word again
SUPPLY = const("supply")  # say the word, and let the reader repeat it
GO_ON = const("go on")  # the reader should carry on from this word
REST = const("rest")  # nobody seems to be reading, so wait until someone wants to go on
DONE = const("done")  # the story is over

MOST_TRIES = const(2)
MOST_ASKED = const(2)  # in one sentence, so that the story keeps moving
MOST_SILENCES = const(4)  # after this many stalls with no word between them, the coach rests

# After acting on advice, start the recogniser at the word `index`.
Advice = namedtuple("Advice", ("kind", "index"))


class Coach:
    """Keeps each word's best verdict in one reading of a story, and gives advice."""

    def __init__(self, story: Story) -> None:
        self._story = story
        self._verdicts = bytearray(len(story))
        self._tries: dict[int, int] = {}
        self._supplied: set[int] = set()
        self._asking: list[int] = []  # the words of a finished sentence that are to be tried again
        self._resume = 0
        self._silences = 0

    def verdict(self, index: int) -> str:
        return VERDICTS[self._verdicts[index]]

    def is_right(self, index: int) -> bool:
        """Return whether the reader has read a word without being told it."""
        return self.verdict(index) == READ and index not in self._supplied

    def needs_practice(self, index: int) -> bool:
        """Return whether a word had to be supplied or was never read, unless it is a small one."""
        met = self._verdicts[index] or index in self._supplied
        return bool(met) and not (self.is_right(index) or self._story.is_small(index))

    def hear(self, kind: str, index: int, verdict: str | None = None) -> Advice | None:
        """Take note of an event, and return any advice."""
        if kind == VERDICT and verdict:
            self._silences = 0
            self._verdicts[index] = max(self._verdicts[index], VERDICTS.index(verdict))
            if self._asking and index == self._asking[0]:
                return self._move_on(index) if verdict == READ else self._help(index)
        elif kind == STUCK:
            self._silences += 1
            index = self._asking[0] if self._asking else index
            if self._silences > MOST_SILENCES:
                self._silences = 0
                return Advice(REST, index)
            return self._help(index)
        elif kind == FINISHED and not self._asking:
            advice = self._review(index)
            return None if advice.kind == GO_ON else advice  # a good reader is not interrupted
        return None

    def _help(self, index: int) -> Advice:
        if self._tries.get(index, 0) >= MOST_TRIES:
            return self._move_on(index)
        self._supplied.add(index)
        return self._try(SUPPLY, index)

    def _try(self, kind: str, index: int) -> Advice:
        self._tries[index] = self._tries.get(index, 0) + 1
        return Advice(kind, index)

    def _move_on(self, index: int) -> Advice:
        if self._asking:
            self._asking.pop(0)
            return self._next()
        return self._review(index) if self._story.ends_sentence(index) else Advice(GO_ON, index + 1)

    def _review(self, last: int) -> Advice:
        missed = [at for at in self._story.sentence(last) if self.needs_practice(at)]
        self._asking = [at for at in missed if at not in self._tries][:MOST_ASKED]
        self._resume = last + 1
        return self._next()

    def _next(self) -> Advice:
        self._asking = [at for at in self._asking if self.needs_practice(at)]
        if self._asking:
            return self._try(AGAIN, self._asking[0])
        return Advice(GO_ON if self._resume < len(self._story) else DONE, self._resume)
