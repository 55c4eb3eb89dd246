"""The DS-CNN's MFCC front end, and Stapes's augmentation carried over to its 40 mel bands."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

from stapes.acoustic.tdnn import Floats
from stapes.frontend.filterbank import CENTRES_HZ
from stapes.sound import synthetic
from stapes.sound.augment import vary
from stapes.sound.dataset import Clip
from stapes.sound.files import RATE, Samples, read
from stapes.training.data import augment

FRAMES, CEPSTRA = 49, 10

_WINDOW, _HOP, _FFT, _BANDS = 480, 320, 512, 40
_EDGES_HZ = np.geomspace(20 + 700, 7600 + 700, _BANDS + 2) - 700
_FILTERS = np.array(
    [
        np.interp(fft.rfftfreq(_FFT, 1 / RATE), _EDGES_HZ[n : n + 3], [0, 1, 0])
        for n in range(_BANDS)
    ]
).T.astype(np.float32)
_HANN = (signal.get_window("hann", _WINDOW) / np.sqrt(_WINDOW * _FFT * 3 / 16)).astype(np.float32)
_FROM_STAPES_BANDS = np.array(
    [np.interp(_EDGES_HZ[1:-1], CENTRES_HZ, one) for one in np.eye(len(CENTRES_HZ))], np.float32
)
_VARIANTS = 5  # as many as `stapes train` makes of each clip in a corpus of this size
_SYNTHETIC_NOISES = 250


def powers(samples: Samples) -> Floats:
    """Return the mel filterbank powers as [frames, bands].

    A frame's bands add up to the mean square of its samples.
    """
    frames = sliding_window_view(samples - np.float32(samples.mean()), _WINDOW)[::_HOP]
    return np.square(np.abs(np.asarray(fft.rfft(frames * _HANN, _FFT)))) @ _FILTERS


def cepstra(bands: Floats) -> Floats:
    return np.asarray(fft.dct(np.log(bands + 1e-3), norm="ortho"))[..., :CEPSTRA]


def second(samples: Samples) -> Floats:
    """Return the network's input for a clip, which is cut or padded to a second."""
    return cepstra(powers(np.pad(samples[:RATE], (0, max(RATE - len(samples), 0)))))


class Examples:
    """Draws augmented examples in the way that Stapes's own training does.

    Each clip is first varied as a waveform. Every example then gets a random pace, gain, microphone
    response and noise, as in `stapes.training.data.augment`.
    """

    def __init__(
        self, clips: Sequence[Clip], noise: Sequence[Path], random: np.random.Generator
    ) -> None:
        self._random = random
        self._variants = np.zeros((len(clips), _VARIANTS, 2 * FRAMES, _BANDS), np.float32)
        for clip_variants, clip in zip(self._variants, clips, strict=True):
            sound = read(clip.path)[:RATE]
            for number, variant in enumerate(clip_variants):
                own = powers(vary(sound, random)[0] if number else sound)
                loud = own.sum(1) > own.sum(1).max() / 1000
                variant[FRAMES - len(own) // 2 :][: len(own)] = own / own.sum(1)[loud].mean()
        rooms = [synthetic.noise(random) for _ in range(_SYNTHETIC_NOISES)] + list(map(read, noise))
        self._noise = np.concatenate([powers(room) for room in rooms])

    def draw(self, chosen: np.ndarray) -> Floats:
        random, count = self._random, len(chosen)
        pace = np.exp(random.normal(0, 0.08, (count, 1)))
        places = FRAMES + random.uniform(-4, 6, (count, 1)) + pace * np.arange(-24, 25)
        variants = random.integers(_VARIANTS, size=(count, 1))
        speech = self._variants[chosen[:, None], variants, np.clip(places, 0, 97).astype(int)]
        starts = random.integers(len(self._noise) - FRAMES, size=(count, 1))
        noise = self._noise[starts + np.arange(FRAMES)]
        noise = noise / (noise.sum(2, keepdims=True).mean(1, keepdims=True) + 1)
        loudness = random.uniform(70, 160, count)
        below = np.where(random.random(count) < 0.57, random.triangular(4, 24, 80, count), 400)
        return cepstra(speech * self._gains(loudness) + noise * self._gains(loudness - below))

    def _gains(self, energies: np.ndarray) -> Floats:
        tones = augment.responses(len(energies), self._random) @ _FROM_STAPES_BANDS
        return np.power(10, (energies[:, None] + tones) / 20, dtype=np.float32)[:, None]
