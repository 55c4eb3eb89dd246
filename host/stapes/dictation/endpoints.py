"""Finds the phrases in live sound, and has each recognised as soon as it ends.

A phrase starts when the level rises. It ends after a short pause that is quiet, or after a longer
one in which the acoustic model hears no letter, however loud a breath or the room may be.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from stapes.dictation.alphabet import FIRST_LETTER, FRAME_SECONDS, HOP_SAMPLES
from stapes.dictation.phrases import PAUSE_FRAMES, Phrase, Phrases
from stapes.dictation.search import Search
from stapes.dictation.windows import Scorer, Windows
from stapes.sound.files import Samples

# At most this much sound is left to score when a phrase ends, which bounds the delay.
_WINDOW_SECONDS = 10
_LEAD_FRAMES = 25  # kept from before a phrase is noticed
_ONSET_FRAMES = 3
_REMEMBERED_FRAMES = 150  # for the levels of the noise and of the speech
_QUIETEST_DB = 10.0  # above a sample of 1
_ABOVE_NOISE_DB = 8
# Sound this far under the speaker, such as a television's, does not keep a phrase open.
_UNDER_SPEECH_DB = 28
_QUIET_PAUSE_FRAMES = 20
# This is a little less than the pause at which `Phrases` cuts, so that no phrase waits there.
_NOISY_PAUSE_FRAMES = PAUSE_FRAMES - 5
_LOOK_SECONDS = 1.5
_LEAST_FRAMES_BETWEEN_LOOKS = 4
# A word that began this recently may have given no letter yet, so the next phrase gets these too.
_UNSURE_FRAMES = 12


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
        quiet = max(levels.max() - _UNDER_SPEECH_DB, _QUIETEST_DB)
        self._lead.append(frame)
        if self._open:
            windows, phrases = self._open
            for scores in windows.add(frame):
                yield from phrases.add(scores)
            heard = levels[-_QUIET_PAUSE_FRAMES:] >= quiet
            if not heard.any() or (heard[-1] and self._in_noisy_pause(windows)):
                self._lead = deque(list(self._lead)[-_UNSURE_FRAMES:], _LEAD_FRAMES)
                yield from self.finish()
            return
        least = max(quiet, np.quantile(levels, 0.05) + _ABOVE_NOISE_DB)
        if np.count_nonzero(levels[-len(self._lead) :] > least) >= _ONSET_FRAMES:
            start = self.seconds - len(self._lead) * FRAME_SECONDS
            self._open = Windows(self._model, _WINDOW_SECONDS), Phrases(self._search, start)
            list(self._open[0].add(np.concatenate(self._lead)))
            self._next_look = self._frames + _NOISY_PAUSE_FRAMES

    def _in_noisy_pause(self, windows: Windows) -> bool:
        """Look for letters only when the last one that was seen could have begun a whole pause."""
        if self._frames < self._next_look:
            return False
        labels = windows.latest(_LOOK_SECONDS).argmax(1)
        letters = np.flatnonzero(labels[::-1] >= FIRST_LETTER)
        left = _NOISY_PAUSE_FRAMES - int(letters[0]) if letters.size else 0
        self._next_look = self._frames + max(left, _LEAST_FRAMES_BETWEEN_LOOKS)
        return left <= 0
