"""Turns the streams of a live source into phrases, and ends a stream in which nobody speaks."""

from collections.abc import Iterable, Iterator

import numpy as np

from stapes.chip.wire.live import Block, Notice
from stapes.chip.wire.waking import Asleep, Awake
from stapes.dictation.endpoints import Endpointer
from stapes.dictation.phrases import Phrase
from stapes.dictation.search import Search
from stapes.dictation.sources import News, Source
from stapes.dictation.windows import Scorer
from stapes.errors import StapesError
from stapes.sound.files import RATE, Samples

SILENCE_SECONDS = 10

# A stream starts with the end of the wake word, and a word that is over this soon is part of that.
_WAKE_WORD_SECONDS = 0.13
# In noise that never pauses, words may still be on their way for this long.
_UNDECIDED_SECONDS = 12
_ASK_AGAIN_SAMPLES = 2 * RATE


class Session:
    def __init__(
        self, model: Scorer, search: Search, source: Source, silence_seconds: int = SILENCE_SECONDS
    ) -> None:
        self._model, self._search, self._source = model, search, source
        self._silence_seconds = silence_seconds
        self._stream: Endpointer | None = None
        self._last_word = 0.0
        self._unwanted = 0
        # If this is set to a list, each block of the present stream is appended to it.
        self.recording: list[Samples] | None = None

    def end(self) -> None:
        """Drop the rest of the present stream, and wait for the wake word."""
        self._stream, self._unwanted = None, 0
        self._source.end()

    def follow(self, news: Iterable[News]) -> Iterator[Phrase | Awake | Asleep | Notice]:
        """Yield each phrase as it ends, each change between waking and sleeping, and any notices.

        If the news stops or fails, the phrase that was under way is yielded first.
        """
        asleep = False
        try:
            for own in news:
                if isinstance(own, Block):
                    yield from self._hear(own)
                elif isinstance(own, Notice):
                    yield own
                elif isinstance(own, Awake):
                    self._stream, self._last_word = Endpointer(self._model, self._search), 0
                    asleep = False
                    yield own
                elif not asleep:
                    yield from self._finish()
                    asleep = True
                    yield own
        except StapesError:
            yield from self._finish()
            raise
        yield from self._finish()

    def _hear(self, block: Block) -> Iterator[Phrase | Notice]:
        if not (stream := self._stream):
            self._unwanted += len(block.samples)
            if self._unwanted > _ASK_AGAIN_SAMPLES:  # the request to end may have been damaged
                self.end()
            return
        if block.lost:
            yield Notice("some sound was lost on its way from the microphone")
        samples = np.pad(block.samples, (block.lost, 0))
        if self.recording is not None:
            self.recording.append(samples)
        yield from self._wanted(stream.add(samples))
        patience = self._silence_seconds + _UNDECIDED_SECONDS * stream.in_phrase
        if self._stream and stream.seconds - self._last_word > patience:
            yield from self._finish()
            self.end()

    def _finish(self) -> Iterator[Phrase]:
        if self._stream:
            yield from self._wanted(self._stream.finish())
        self._stream = None

    def _wanted(self, phrases: Iterator[Phrase]) -> Iterator[Phrase]:
        for phrase in phrases:
            if self._stream and (words := [own for own in phrase if own.end > _WAKE_WORD_SECONDS]):
                self._last_word = words[-1].end
                yield words
