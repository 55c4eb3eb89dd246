"""Data augmentation that imitates other voices, rooms and microphones."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from stapes.sound.files import RATE, Samples

Wave = NDArray[np.floating]

# The rooms that training imitates: their reverberation times, and the ratio of direct to
# reverberant energy. The lowest ratio is that of a speaker who is three metres away.
DECAY_SECONDS, DIRECT_DB = (0.1, 0.7), (-8, 15)

_SPEED_STEPS = 40


def vary(
    samples: Samples,
    random: np.random.Generator,
    speed: float = 0,
    harm: float = 0.2,
    echo: float = 0.35,
) -> tuple[Samples, float]:
    """Return a randomly augmented copy of a recording, and the factor by which it is longer.

    `speed` fixes the speed perturbation, which is random by default. `harm` is the probability of a
    low-pass filter that imitates a poor microphone, and clipping is 1.5 times as likely. `echo` is
    the probability of reverberation.
    """
    # Faster is more likely than slower, because it is the best imitation of a child's voice.
    steps = round((speed or random.triangular(0.84, 1.0, 1.24)) * _SPEED_STEPS)
    wave = samples.astype(np.float32)
    wave = signal.resample_poly(
        wave - wave.mean(), _SPEED_STEPS, steps, window=_resampling_filter(steps)
    )
    if random.random() < echo:
        wave = reverberate(wave, random.uniform(*DECAY_SECONDS), random.uniform(*DIRECT_DB), random)
    if random.random() < 1.5 * harm:
        limit = np.abs(wave).max() * 10 ** random.uniform(-1.5, -0.3)
        wave = np.clip(wave, -limit, limit)
    if random.random() < harm:
        wave = signal.oaconvolve(wave, _low_pass(random.choice([3400, 3900, 3900, 5000])), "same")
    return to_samples(wave, peak=16000), _SPEED_STEPS / steps


def reverberate(wave: Wave, decay_s: float, direct_db: float, random: np.random.Generator) -> Wave:
    """Convolve the sound with a synthetic room impulse response.

    `decay_s` is the reverberation time (RT60), and `direct_db` is the ratio of direct to
    reverberant energy.
    """
    time = np.arange(int(0.7 * decay_s * RATE)) / RATE
    response = random.standard_normal(len(time)) * 10 ** (-3 * time / decay_s) * (time > 0.003)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(wave, response.astype(np.float32))[: len(wave)]


def to_samples(wave: NDArray[np.floating], peak: float) -> Samples:
    """Scale a waveform so that its largest magnitude is `peak`, and round it to int16."""
    return np.round(wave * (peak / max(float(np.abs(wave).max()), 1e-9))).astype(np.int16)


@cache
def _resampling_filter(steps: int) -> Wave:
    return np.asarray(
        signal.firwin(16 * _SPEED_STEPS + 1, 1 / max(steps, _SPEED_STEPS)), np.float32
    )


@cache
def _low_pass(cutoff_hz: int) -> Wave:
    return np.asarray(signal.firwin(101, cutoff_hz, fs=RATE), np.float32)
