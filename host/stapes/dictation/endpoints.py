"""Finds the phrases in live sound by its level, and has each recognised as soon as it ends."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from stapes.dictation.alphabet import FIRST_LETTER, FRAME_SECONDS, HOP_SAMPLES
from stapes.dictation.phrases import Phrase, Phrases
from stapes.dictation.search import Search
from stapes.dictation.windows import Scorer, Windows
from stapes.sound.files import Samples

PAUSE_FRAMES = 20

# At most this much sound is left to score when a phrase ends, which bounds the delay.
_WINDOW_SECONDS = 10
_LEAD_FRAMES = 25  # kept from before a phrase is noticed
_ONSET_FRAMES = 3
_REMEMBERED_FRAMES = 150  # for the levels of the noise and of the speech
_QUIETEST_DB = 10.0  # above a sample of 1
_ABOVE_NOISE_DB = 8
# Sound this far under the speaker, such as a television's, does not keep a phrase open.
_UNDER_SPEECH_DB = 28
# A pause that is twice as long may be less quiet, and a breath or a click may take a part of it.
_LONG_PAUSE_UNDER_SPEECH_DB = 18
_LONG_PAUSE_QUIET_SHARE = 0.7
_LONG_PAUSE_FRAMES = 2 * PAUSE_FRAMES
_LOOK_SECONDS = 3


class Endpointer:
    """Takes the blocks of one stream. The acoustic model rests while there is only steady noise."""

    def __init__(self, model: Scorer, search: Search) -> None:
        self._model, self._search = model, search
        self._rest = np.zeros(0, np.int16)
        self._frames = self._next_look = 0
        self._levels: deque[float] = deque(maxlen=_REMEMBERED_FRAMES)
        self._lead: deque[Samples] = deque(maxlen=_LEAD_FRAMES)
        self._open: tuple[Windows, Phrases] | None = None

    @property
    def seconds(self) -> float:
        return self._frames * FRAME_SECONDS

    @property
    def in_phrase(self) -> bool:
        return self._open is not None

    def add(self, block: Samples) -> Iterator[Phrase]:
        """Yield the phrases that this block ends, with times from the start of the stream."""
        self._rest = np.concatenate([self._rest, block])
        while len(self._rest) >= HOP_SAMPLES:
            frame, self._rest = self._rest[:HOP_SAMPLES], self._rest[HOP_SAMPLES:]
            self._frames += 1
            # The difference takes out hum and rumble.
            self._levels.append(20 * np.log10(max(np.diff(frame.astype(float)).std(), 0.1)))
            yield from self._follow(frame)

    def finish(self) -> Iterator[Phrase]:
        """Yield the phrase that is under way, if there is one."""
        if self._open:
            (windows, phrases), self._open = self._open, None
            for scores in windows.finish():
                yield from phrases.add(scores)
            yield from phrases.finish()

    def _follow(self, frame: Samples) -> Iterator[Phrase]:
        levels = np.array(self._levels)
        noise = max(np.quantile(levels, 0.05) + _ABOVE_NOISE_DB, _QUIETEST_DB)
        least = max(noise, levels.max() - _UNDER_SPEECH_DB)
        if self._open:
            windows, phrases = self._open
            for scores in windows.add(frame):
                yield from phrases.add(scores)
            if levels[-PAUSE_FRAMES:].max() < least or self._in_long_pause(windows, levels, noise):
                yield from self.finish()
            return
        self._lead.append(frame)
        if np.count_nonzero(levels[-len(self._lead) :] > least) >= _ONSET_FRAMES:
            start = self.seconds - len(self._lead) * FRAME_SECONDS
            self._open = Windows(self._model, _WINDOW_SECONDS), Phrases(self._search, start)
            list(self._open[0].add(np.concatenate(self._lead)))
            self._lead.clear()
            self._next_look = self._frames + _LONG_PAUSE_FRAMES

    def _in_long_pause(self, windows: Windows, levels: NDArray[np.float64], noise: float) -> bool:
        """By its level, such a pause may be soft speech, so the acoustic model has the last say."""
        least = max(noise, levels.max() - _LONG_PAUSE_UNDER_SPEECH_DB)
        quiet = levels[-_LONG_PAUSE_FRAMES:] < least
        if self._frames < self._next_look or quiet.mean() < _LONG_PAUSE_QUIET_SHARE:
            return False
        self._next_look = self._frames + PAUSE_FRAMES
        labels = windows.latest(_LOOK_SECONDS)[-_LONG_PAUSE_FRAMES:].argmax(1)
        return bool(quiet[-_ONSET_FRAMES:].all() and (labels < FIRST_LETTER).all())
