"""Cuts a stream of scores into phrases at its pauses, and finds the words of each."""

from collections.abc import Iterable, Iterator

import numpy as np

from stapes.dictation.alphabet import FIRST_LETTER, FRAME_SECONDS, SPACE, Scores
from stapes.dictation.search import Search, Word
from stapes.dictation.windows import Scorer, scored
from stapes.errors import StapesError
from stapes.sound.files import Samples

PAUSE_FRAMES = 40
_LONGEST_FRAMES = 1500
_MOST_NOISE_LETTER_FRAMES = 25
_LEAST_SURENESS = 0.65

Phrase = list[Word]


class Phrases:
    """Takes the scores of sound that begins at the second `start`, and holds one phrase at most."""

    def __init__(self, search: Search, start: float = 0) -> None:
        self._search, self._start = search, start
        self._parts: list[Scores] = []

    def add(self, scores: Scores) -> Iterator[Phrase]:
        """Yield the phrases that have ended."""
        self._parts = [np.concatenate([*self._parts, scores])]
        while cut := _first_cut(self._parts[0]):
            yield from self._take(cut)

    def finish(self) -> Iterator[Phrase]:
        if self._parts:
            yield from self._take(len(self._parts[0]))

    def _take(self, frames: int) -> Iterator[Phrase]:
        scores, start = self._parts[0][:frames], self._start
        self._parts, self._start = [self._parts[0][frames:]], start + frames * FRAME_SECONDS
        if _is_speech(scores) and (words := self._search.words(scores, start)):
            yield words


def transcribe(model: Scorer, search: Search, blocks: Iterable[Samples]) -> Iterator[Phrase]:
    """Yield the phrases of a recording of any length, with times from its start.

    If the recording is damaged, the phrases before the damage come before the error.
    """
    faults: list[StapesError] = []

    def until_fault() -> Iterator[Samples]:
        try:
            yield from blocks
        except StapesError as fault:
            faults.append(fault)

    phrases = Phrases(search)
    for scores in scored(model, until_fault()):
        yield from phrases.add(scores)
    yield from phrases.finish()
    if faults:
        raise faults[0]


def _is_speech(scores: Scores) -> bool:
    """A cough or a door gives a few letters that the model is unsure of, and silence gives none."""
    sureness = np.exp(scores.max(1)[scores.argmax(1) >= FIRST_LETTER])
    if len(sureness) > _MOST_NOISE_LETTER_FRAMES:
        return True
    return bool(len(sureness) and sureness.mean() >= _LEAST_SURENESS)


def _first_cut(scores: Scores) -> int:
    """Return a frame in the first pause, or 0 if there is none yet.

    Speech that goes on too long without a pause is cut in its longest gap between two words.
    """
    best = scores[:_LONGEST_FRAMES].argmax(1)
    letters = np.flatnonzero(best >= FIRST_LETTER)
    if (silent := int(letters[0]) if letters.size else len(best)) > PAUSE_FRAMES:
        return silent - PAUSE_FRAMES // 2
    gaps = np.diff(letters, append=len(best))
    if (pauses := np.flatnonzero(gaps > PAUSE_FRAMES)).size:
        return int(letters[pauses[0]]) + PAUSE_FRAMES // 2
    if len(best) < _LONGEST_FRAMES:
        return 0
    between_words = np.add.reduceat(best == SPACE, letters, dtype=int) > 0
    merits = (gaps + PAUSE_FRAMES * between_words) * (letters > _LONGEST_FRAMES // 3)
    at = merits.argmax()
    return int(letters[at] + (gaps[at] + 1) // 2)
