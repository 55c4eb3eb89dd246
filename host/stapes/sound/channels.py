"""Mixes a recording's channels into one.

The mix is their average, with three exceptions. A channel that has been silent so far is left out,
so that it does not turn the others down. A channel whose level stays steady while another's rises
and falls holds only hum or hiss, and is left out too. A channel in opposite phase to an earlier
one is inverted, so that the two do not cancel.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from stapes.errors import StapesError

Block = NDArray[np.floating]  # one second at 16 kHz, with a column for each channel

_LOOKAHEAD_BLOCKS = 10
# A frame of 100 ms holds whole periods of both 50 and 60 Hz, and its FFT has a bin every 10 Hz.
_FRAME = 1600
_WINDOW = np.hanning(_FRAME)[:, None]
_SPEECH_BINS = slice(15, 400)
# A frame's level counts this share of the power outside the speech band, so that what a codec or
# crosstalk adds to a loud hum does not pass for speech.
_OUT_OF_BAND = 0.01
# A channel whose level swings less than the first is steady, and one that swings more than the
# second is lively. The gap keeps two channels with the same sound from being treated differently.
_STEADY_DB, _LIVELY_DB = 4, 8
_OPPOSITE_CORRELATION = -0.8


def mix(blocks: Iterator[Block]) -> Iterator[Block]:
    """Yield each block in mono. An error from `blocks` is raised after the sound before it."""
    mixer, waiting, damage = None, deque[Block](), None
    try:
        for block in blocks:
            if block.shape[1] == 1:
                yield block[:, 0].astype(np.float64)
                continue
            mixer = mixer or _Mixer(block.shape[1])
            mixer.measure(block)
            waiting.append(block)
            if len(waiting) == _LOOKAHEAD_BLOCKS:
                yield mixer.mix(waiting.popleft())
    except StapesError as error:
        damage = error
    while mixer and waiting:
        yield mixer.mix(waiting.popleft())
    if damage:
        raise damage


class _Mixer:
    def __init__(self, channels: int) -> None:
        self._powers = deque[Block](maxlen=_LOOKAHEAD_BLOCKS)  # of each frame and channel
        self._covariance = np.zeros((channels, channels))
        self._swing_db = np.zeros(channels)  # each channel's widest swing in level so far
        self._live = np.zeros(channels, bool)
        self._signs: Block | None = None

    def measure(self, block: Block) -> None:
        frames = block[: len(block) // _FRAME * _FRAME].astype(np.float64)
        frames = frames.reshape(-1, _FRAME, block.shape[1])
        spectra = np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * _WINDOW, axis=1)
        speech = spectra[:, _SPEECH_BINS]
        covariances = (speech.transpose(0, 2, 1) @ speech.conj()).real
        powers = covariances.diagonal(axis1=1, axis2=2)
        # Loud frames get the most weight, so that long, noisy pauses do not hide the phase.
        self._covariance += np.tensordot(powers.sum(axis=1), covariances, 1)
        self._powers.append(powers + _OUT_OF_BAND * (np.abs(spectra) ** 2).sum(axis=1))

    def mix(self, block: Block) -> Block:
        self._live |= block.any(axis=0)
        swings = [_swing_db(powers) for powers in np.concatenate(self._powers).T]
        self._swing_db = np.maximum(self._swing_db, swings)
        before, self._signs = self._signs, self._choose_signs()
        mixed = self._average(block, self._signs)
        if before is None or np.array_equal(before, self._signs):
            return mixed
        # A sudden change of mix would click.
        fading = np.linspace(1, 0, len(block))
        return mixed + fading * (self._average(block, before) - mixed)

    def _choose_signs(self) -> Block:
        """Return 1 for each channel to keep, -1 for each to invert and 0 for each to leave out."""
        signs = np.ones(len(self._live))
        if self._swing_db.max() > _LIVELY_DB:
            signs[self._swing_db < _STEADY_DB] = 0
        spread = np.sqrt(self._covariance.diagonal())
        for later in range(1, len(signs)):
            together = signs[:later] * self._covariance[later, :later]
            if (together < _OPPOSITE_CORRELATION * spread[later] * spread[:later]).any():
                signs[later] *= -1
        return signs

    def _average(self, block: Block, signs: Block) -> Block:
        return (block * signs).sum(axis=1) / max(np.count_nonzero(signs * self._live), 1)


def _swing_db(powers: Block) -> float:
    """Return how many decibels a channel's loud frames are above its quiet ones."""
    levels = np.sort(10 * np.log10(powers[powers > 0]))
    if not len(levels):
        return 0
    # A single loud frame in a second or more is a click. A short sound amid silence is not steady.
    if len(levels) < len(powers) / 2:
        return _STEADY_DB + levels[-1] - levels[0]
    return levels[-2 if len(levels) >= 10 else -1] - levels[len(levels) // 10]
