"""Turns generated speech into segments, with the variations of voices and rooms that it lacks.

A recording is varied as sound, before the filterbank. Generated speech has no sound, so the same
variations are made on its log filterbank energies.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

from stapes.acoustic.units import SILENCE
from stapes.frontend.filterbank import CENTRES_HZ
from stapes.generator.speech import FLOOR, SPREAD, Generator, Speech
from stapes.sound.augment import DECAY_SECONDS, DIRECT_DB
from stapes.sound.files import RATE
from stapes.training.data.pool import Indices
from stapes.training.data.segments import FRAME, Segment

# The lowest, the likeliest and the highest factor on every frequency. The highest is a child's.
_WARP = 0.86, 1.0, 1.28
_ROOM_PROBABILITY = 0.4
# The spectrum wavers by this many cosines across the bands. Each has a depth, whose standard
# deviation is in half decibels, that is drawn afresh at this interval.
_RIPPLES, _WAVER_DEPTH, _WAVER_FRAMES = 4, 2, 6
_JITTER_FRAMES = 0.8  # the standard deviation of a shift in time, which is drawn as often
# A syllable's loudness is the peak of this many frames. Weak ones are raised by at most 15 dB.
_SYLLABLE_FRAMES, _MOST_LIFT = 7, 30


@dataclass(frozen=True)
class GeneratedSpeech:
    """What was generated for one vocabulary. Each utterance is a list of its variants."""

    words: list[list[Segment]]
    labels: Indices  # the chain of states that each of `words` belongs to
    near_misses: list[list[Segment]]
    remarks: list[list[Segment]]  # other words, said by themselves
    talk: list[list[Segment]]


def segments_of(
    generator: Generator, speech: Speech, count: int, is_word: bool, random: np.random.Generator
) -> list[Segment]:
    """Return `count` variants of an utterance. A pause inside a word counts as part of it."""
    active = speech.states != SILENCE
    if is_word:
        first, last = np.flatnonzero(active)[[0, -1]]
        active[first:last] = True
    segments = []
    for _ in range(count):
        # Where the generator was shown no detail, there is taken to be no sound.
        powers = 10 ** (
            _levelled(_warped(speech.energies, random), active, random) / 20
        ) - 0.9 * 10 ** (FLOOR / 20)
        if random.random() < _ROOM_PROBABILITY:
            powers = _reverberated(powers, random)
        energies = np.round(20 * np.log10(powers)).clip(0, 255).astype(np.uint8)
        segments.append(Segment(energies, (powers @ generator.band_powers).astype("f4"), active))
    return segments


def wavered(energies: NDArray[np.uint8], random: np.random.Generator) -> NDArray[np.uint8]:
    """Add a smooth random drift to the spectra and the timing of [examples, frames, bands].

    People stray further from a phoneme's usual spectrum and duration than the generator does.
    Without this, a network is far too sure of what a word must sound like.
    """
    count, frames, bands = energies.shape
    knots = np.arange(frames // _WAVER_FRAMES + 2)
    between = np.maximum(1 - np.abs(np.arange(frames)[:, None] / _WAVER_FRAMES - knots), 0)
    ripples = np.cos(np.pi * np.outer(np.arange(_RIPPLES) + 1, np.arange(bands) + 0.5) / bands)
    depths = random.standard_normal((count, len(knots), _RIPPLES), np.float32) * _WAVER_DEPTH
    changes = between.astype(np.float32) @ (depths @ ripples.astype(np.float32))
    times = np.arange(frames) + random.normal(0, _JITTER_FRAMES, (count, len(knots))) @ between.T
    energies = energies[np.arange(count)[:, None], times.round().clip(0, frames - 1).astype(int)]
    return np.clip(energies + changes * (energies > 0) + 0.5, 0, 255).astype(np.uint8)


def _warped(energies: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The same speech from a longer or a shorter vocal tract."""
    bands = np.arange(len(CENTRES_HZ))
    sources = np.interp(CENTRES_HZ / random.triangular(*_WARP), CENTRES_HZ, bands)
    return energies @ np.maximum(1 - np.abs(bands[:, None] - sources), 0)


def _levelled(
    energies: np.ndarray, active: NDArray[np.bool_], random: np.random.Generator
) -> np.ndarray:
    """Raise the weak syllables a random part of the way to the loudest.

    Read sentences fade at their ends. A command does not, and many microphones even out the rest.
    """
    peaks = ndimage.uniform_filter1d(ndimage.maximum_filter1d(energies.max(1), _SYLLABLE_FRAMES), 5)
    lift = np.minimum((peaks.max() - peaks) * random.random(), _MOST_LIFT)
    lift *= ndimage.uniform_filter1d(active * 1.0, 3)
    return energies + lift[:, None] * np.clip((energies - FLOOR) / SPREAD, 0, 1)


def _reverberated(powers: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Add a room's echoes, whose power falls by 60 dB in its decay time."""
    decay = 10 ** (-6 * FRAME / RATE / random.uniform(*DECAY_SECONDS))
    strength = 10 ** (-random.uniform(*DIRECT_DB) / 10)
    echoes = np.asarray(signal.lfilter([(1 - decay) / 2] * 2, [1, -decay], powers, axis=0))
    return powers + strength * echoes * np.exp(random.normal(0, 0.4, powers.shape))
