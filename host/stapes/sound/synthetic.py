"""Synthetic sounds that training needs and users do not have: other words, numbers, and noise."""

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from stapes.paths import DATA
from stapes.sound.augment import to_samples
from stapes.sound.files import RATE, Samples, read

_NOISE_SAMPLES = 4 * RATE
_TUNEFUL = 0.3  # the share of noises that are made of notes

Signal = NDArray[np.float64]


def word_bank() -> dict[str, Samples]:
    """Return thousands of English words in synthetic voices, keyed by their spelling."""
    return dict(_bank("bank"))


def number_bank() -> list[tuple[str, Samples]]:
    """Return phrases such as "for fifteen minutes" in many synthetic voices, with their texts."""
    return _bank("numbers")


def _bank(name: str) -> list[tuple[str, Samples]]:
    rows = [line.split("\t") for line in (DATA / f"{name}.tsv").read_text("utf-8").splitlines()]
    sounds = np.split(read(DATA / f"{name}.opus"), np.cumsum([int(length) for _, length in rows]))
    return [(text, sound) for (text, _), sound in zip(rows, sounds, strict=False)]


def noise(random: np.random.Generator) -> Samples:
    """Return four seconds of random noise, like a fan, a motor, clatter, beeps or music."""
    if random.random() < _TUNEFUL:
        return music(random)
    source = _hiss(random) if random.random() < 0.65 else _tones(random)
    return to_samples(_coloured(source, random) * _envelope(random), peak=16000)


def music(random: np.random.Generator) -> Samples:
    """Return four seconds of one instrument, which makes beeps or a chime, or of several."""
    parts = sum(_instrument(random) for _ in range(random.choice([1, 1, 1, 2, 3, 4])))
    parts += _hiss(random) * 10 ** random.uniform(-4, -2)
    return to_samples(_coloured(parts, random), peak=16000)


def beeps(random: np.random.Generator) -> Samples:
    """Return a few notes of one instrument, which last about as long as a word."""
    notes = _coloured(_instrument(random), random)[: round(RATE * random.uniform(0.1, 0.8))]
    return to_samples(notes, peak=16000)


def _hiss(random: np.random.Generator) -> Signal:
    return random.standard_normal(_NOISE_SAMPLES)


def _tones(random: np.random.Generator) -> Signal:
    pitch_hz = np.exp(random.uniform(np.log(50), np.log(3000)))
    wobble = np.exp(random.choice([0, 0.02, 0.2]) * _wander(random, 12))
    phase = 2 * np.pi * np.cumsum(pitch_hz * wobble) / RATE
    tone = signal.sawtooth(phase) if pitch_hz < 700 else np.sin(phase)
    return tone + _hiss(random) * 10 ** random.uniform(-3, -0.5)


def _instrument(random: np.random.Generator) -> Signal:
    """Return a run of notes and rests that share a timbre, and are either held or struck."""
    beat = int(RATE * 10 ** random.uniform(-1.1, -0.1))
    beats, into = np.divmod(np.arange(_NOISE_SAMPLES), beat)
    semitones = random.integers(-7, 8, beats[-1] + 1) * (random.random() < 0.8)
    pitch_hz = np.exp(random.uniform(np.log(100), np.log(3000))) * 2 ** (semitones[beats] / 12)
    phase = (2 * np.pi * np.cumsum(pitch_hz) / RATE).astype(np.float32)
    stretch = random.choice([1, 1, 1, random.uniform(1.1, 1.5)])  # a bell's partials are stretched
    partials = np.arange(1, random.choice([2, 4, 9])) ** stretch
    audible = partials[: max(np.sum(partials * pitch_hz.max() < RATE / 2), 1)]
    tone = sum(np.sin(phase * float(n)) * random.uniform(0.2, 1) / n for n in audible)
    held = into < beat * random.uniform(0.4, 1)
    shape = held if random.random() < 0.5 else np.exp(-into / beat * random.uniform(1, 6))
    played = random.random(beats[-1] + 1) < random.uniform(0.3, 1.2)
    played[0] = True
    return tone * shape * played[beats] * np.minimum(into / (0.004 * RATE), 1)


def _coloured(source: Signal, random: np.random.Generator) -> Signal:
    """Filter a sound by a random, smooth frequency response."""
    octaves = np.log2(np.fft.rfftfreq(_NOISE_SAMPLES, 1 / RATE) + 60)
    knots = np.linspace(octaves[0], octaves[-1], 9)
    decibels = np.interp(octaves, knots, random.normal(0, 5, 9)) + random.uniform(-7, 1) * octaves
    return np.fft.irfft(np.fft.rfft(source) * 10 ** (decibels / 20))


def _envelope(random: np.random.Generator) -> Signal:
    """Return a random amplitude envelope: either a slow drift or a series of decaying strikes."""
    if random.random() < 0.5:
        return 10 ** (random.uniform(0, 6) * _wander(random, int(random.integers(2, 30))) / 20)
    strikes = np.zeros(_NOISE_SAMPLES)
    count = random.integers(2, 25)
    strikes[random.integers(0, _NOISE_SAMPLES, count)] = 10 ** random.uniform(-1, 0, count)
    decay_samples = RATE * 10 ** random.uniform(-2.5, -0.8)
    ringing = signal.lfilter([1], [1, -np.exp(-1 / decay_samples)], strikes)
    return np.asarray(ringing) + 10 ** random.uniform(-3.5, -1.5)


def _wander(random: np.random.Generator, knots: int) -> Signal:
    """Return a random curve that is linear between `knots` normally distributed values."""
    places = np.linspace(0, knots - 1, _NOISE_SAMPLES)
    return np.interp(places, np.arange(knots), random.standard_normal(knots))
