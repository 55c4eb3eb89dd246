"""Finds the endpoints of one utterance in a microphone's sound, and checks its quality."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stapes.board.loudness import CLEAR_DB, FRAME, QUIET_DBFS, frame_levels
from stapes.chip.base import Samples
from stapes.chip.wire.live import Block
from stapes.errors import StapesError
from stapes.sound.files import RATE

_ROOM_SECONDS = 0.4
_WAIT_FRAMES = 5 * RATE // FRAME
_WORD_FRAMES = 3 * RATE // FRAME
_PAUSE_FRAMES = 12
_MARGIN_FRAMES = 6
_SPEECH_ABOVE_ROOM_DB = 8
_SPEECH_RANGE_DB = 30  # Sound further than this below the word's peak is breath or echo.
_MAX_CLIPPED = 16


@dataclass(frozen=True)
class Recorded:
    """One take, and what is wrong with it, if anything."""

    samples: Samples
    fault: str | None  # the fault's name, then a colon and what to do about it


class Booth:
    """Measures the room's noise for a moment, and then records one take after another."""

    def __init__(self, blocks: Iterator[Block]) -> None:
        self._blocks = blocks
        heard = np.zeros(0, np.int16)
        while len(heard) < _ROOM_SECONDS * RATE:
            heard = np.concatenate([heard, self._next().samples])
        self._room_db = float(frame_levels(heard).min())

    def take(self) -> Recorded:
        """Record from now until a pause follows speech, and return the trimmed take."""
        samples = np.zeros(0, np.int16)
        levels = np.zeros(0)
        clipped = 0
        losses = []
        while True:
            block = self._next()
            clipped += block.clipped
            if block.lost:
                losses.append(len(samples))
            samples = np.concatenate([samples, block.samples])
            levels = np.concatenate([levels, frame_levels(samples[len(levels) * FRAME :])])
            threshold = max(
                self._room_db + _SPEECH_ABOVE_ROOM_DB, levels.max(initial=-200) - _SPEECH_RANGE_DB
            )
            speech = np.flatnonzero(levels > threshold)
            if len(speech) < 2:  # A single loud frame is only a click.
                if len(levels) >= _WAIT_FRAMES:
                    return Recorded(samples, "too quiet: heard nothing. Come closer, or speak up")
                continue
            ended = len(levels) - speech[-1] > _PAUSE_FRAMES
            if ended or speech[-1] - speech[0] >= _WORD_FRAMES:
                break
        self._room_db = float(np.percentile(levels, 20)) if ended else self._room_db
        start = max(0, speech[0] - _MARGIN_FRAMES) * FRAME
        end = (speech[-1] + 1 + _MARGIN_FRAMES) * FRAME
        fault = None
        if any(start < at < end for at in losses):
            fault = "broken: some sound was lost on its way to the PC"
        elif speech[0] == 0:
            fault = "cut off: it began before the prompt. Wait for it"
        elif not ended:
            fault = "cut off: the sound went on too long. Say just the word, in a quiet room"
        elif clipped > _MAX_CLIPPED:
            fault = "clipped: stand further away, or speak more softly"
        elif levels.max() < max(QUIET_DBFS, self._room_db + CLEAR_DB):
            fault = "too quiet: come closer, or speak up"
        return Recorded(samples[start:end], fault)

    def _next(self) -> Block:
        block = next(self._blocks, None)
        if block is None:
            raise StapesError("the sound ended before every take was recorded")
        return block
