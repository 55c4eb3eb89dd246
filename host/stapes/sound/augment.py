"""What other voices, rooms and microphones would do to a recording."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from stapes.sound.files import RATE, Samples

Wave = NDArray[np.floating]

_SPEED_STEPS = 40


def vary(
    samples: Samples,
    random: np.random.Generator,
    speed: float = 0,
    harm: float = 0.2,
    echo: float = 0.35,
) -> tuple[Samples, float]:
    """A random variant of a recording, and how many times longer it has become.

    `harm` is the chance of a microphone that lacks the top octave; clipping is half as likely
    again. `echo` is the chance of a room.
    """
    # Faster is likelier than slower: it is the nearest thing there is to a child's voice.
    steps = round((speed or random.triangular(0.84, 1.0, 1.24)) * _SPEED_STEPS)
    wave = samples.astype(np.float32)
    wave = signal.resample_poly(wave - wave.mean(), _SPEED_STEPS, steps, window=_smoother(steps))
    if random.random() < echo:
        wave = reverberate(wave, random.uniform(0.1, 0.7), random.uniform(-3, 15), random)
    if random.random() < 1.5 * harm:
        limit = np.abs(wave).max() * 10 ** random.uniform(-1.5, -0.3)
        wave = np.clip(wave, -limit, limit)
    if random.random() < harm:
        wave = signal.oaconvolve(wave, _low_pass(random.choice([3400, 3900, 3900, 5000])), "same")
    return to_samples(wave, peak=16000), _SPEED_STEPS / steps


def reverberate(wave: Wave, decay_s: float, direct_db: float, random: np.random.Generator) -> Wave:
    """The sound in a room whose echoes fall 60 dB in `decay_s`, `direct_db` below the source."""
    time = np.arange(int(0.7 * decay_s * RATE)) / RATE
    response = random.standard_normal(len(time)) * 10 ** (-3 * time / decay_s) * (time > 0.003)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(wave, response.astype(np.float32))[: len(wave)]


def to_samples(wave: NDArray[np.floating], peak: float) -> Samples:
    return np.round(wave * (peak / max(float(np.abs(wave).max()), 1e-9))).astype(np.int16)


@cache
def _smoother(steps: int) -> Wave:
    return np.asarray(
        signal.firwin(16 * _SPEED_STEPS + 1, 1 / max(steps, _SPEED_STEPS)), np.float32
    )


@cache
def _low_pass(cutoff_hz: int) -> Wave:
    return np.asarray(signal.firwin(101, cutoff_hz, fs=RATE), np.float32)
