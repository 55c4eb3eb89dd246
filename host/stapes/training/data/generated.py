"""Turns generated speech into segments, with the variations of voices and rooms that it lacks.

A recording is varied as sound, before the filterbank. Generated speech has no sound, so the same
variations are made on its log filterbank energies.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from stapes.acoustic.units import SILENCE
from stapes.frontend.filterbank import CENTRES_HZ
from stapes.generator.speech import FLOOR, Generator, Speech
from stapes.sound.files import RATE
from stapes.training.data.pool import Indices
from stapes.training.data.segments import FRAME, Segment

# The lowest, the likeliest and the highest factor on every frequency. The highest is a child's.
_WARP = 0.86, 1.0, 1.28
_ROOM_PROBABILITY = 0.4
_DECAY_SECONDS, _DIRECT_DB = (0.1, 0.7), (-3, 15)
# The spectrum wavers by this many cosines across the bands. Each has a depth, whose standard
# deviation is in half decibels, that is drawn afresh at this interval.
_RIPPLES, _WAVER_DEPTH, _WAVER_FRAMES = 4, 3, 6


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
        powers = 10 ** (_warped(speech.energies, random) / 20) - 0.9 * 10 ** (FLOOR / 20)
        if random.random() < _ROOM_PROBABILITY:
            powers = _reverberated(powers, random)
        energies = np.round(20 * np.log10(powers)).clip(0, 255).astype(np.uint8)
        segments.append(Segment(energies, (powers @ generator.band_powers).astype("f4"), active))
    return segments


def wavered(energies: NDArray[np.uint8], random: np.random.Generator) -> NDArray[np.uint8]:
    """Add a smooth random change to the spectra of [examples, frames, bands], which drifts in time.

    People stray further from a phoneme's usual spectrum than the generator does. Without this, a
    network is far too sure of what a word must sound like.
    """
    count, frames, bands = energies.shape
    knots = np.arange(frames // _WAVER_FRAMES + 2)
    between = np.maximum(1 - np.abs(np.arange(frames)[:, None] / _WAVER_FRAMES - knots), 0)
    ripples = np.cos(np.pi * np.outer(np.arange(_RIPPLES) + 1, np.arange(bands) + 0.5) / bands)
    depths = random.standard_normal((count, len(knots), _RIPPLES), np.float32) * _WAVER_DEPTH
    changes = between.astype(np.float32) @ (depths @ ripples.astype(np.float32))
    return np.clip(energies + changes * (energies > 0) + 0.5, 0, 255).astype(np.uint8)


def _warped(energies: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The same speech from a longer or a shorter vocal tract."""
    bands = np.arange(len(CENTRES_HZ))
    sources = np.interp(CENTRES_HZ / random.triangular(*_WARP), CENTRES_HZ, bands)
    return energies @ np.maximum(1 - np.abs(bands[:, None] - sources), 0)


def _reverberated(powers: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Add a room's echoes, whose power falls by 60 dB in its decay time."""
    decay = 10 ** (-6 * FRAME / RATE / random.uniform(*_DECAY_SECONDS))
    strength = 10 ** (-random.uniform(*_DIRECT_DB) / 10)
    echoes = np.asarray(signal.lfilter([(1 - decay) / 2] * 2, [1, -decay], powers, axis=0))
    return powers + strength * echoes * np.exp(random.normal(0, 0.4, powers.shape))
