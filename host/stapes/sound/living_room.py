"""Puts a clean recording into a living room: under talk or music, after a beep, or far away."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from stapes.paths import DATA
from stapes.sound.files import RATE, Samples, read

# The impulse responses of rooms that echo for 0.3 to 0.6 s, from 1 to 3 m away, end to end.
ROOMS, RESPONSE_SAMPLES = DATA / "rooms.wav", 6 * RATE // 10
TALK = DATA / "talk.opus"  # synthetic voices that nothing is trained on
FAR_DB = 12  # how much quieter a far speaker is
# A background starts this long before a clip, and goes on for this long after it.
LEAD_SAMPLES, TAIL_SAMPLES = 2 * RATE, 3 * RATE // 2

_FADE_SAMPLES = RATE // 200
_BELL_PARTIALS = np.array([1, 2.76, 5.4])  # those of a struck bar

Random = np.random.Generator


def whole(wave: NDArray[np.floating]) -> Samples:
    """Round and clip a waveform to 16-bit samples."""
    return np.clip(np.round(wave), -32768, 32767).astype(np.int16)


def over(clip: Samples, backgrounds: Sequence[Samples], under_db: float, random: Random) -> Samples:
    """Add one of the backgrounds, looped from anywhere, with an RMS that far under the clip's."""
    padded = np.pad(clip, (LEAD_SAMPLES, TAIL_SAMPLES), "edge")
    background = backgrounds[int(random.integers(len(backgrounds)))]
    places = random.integers(len(background)) + np.arange(len(padded))
    stretch = background.take(places, mode="wrap")
    return whole(padded + stretch * (clip.std() / max(stretch.std(), 1) / 10 ** (under_db / 20)))


def far(clip: Samples, random: Random) -> Samples:
    """Play the clip across one of the rooms."""
    response = _responses()[random.integers(len(_responses()))]
    wave = signal.fftconvolve(clip - clip.mean(), response)
    return whole(wave * (clip.std() / max(wave[: len(clip)].std(), 1) / 10 ** (FAR_DB / 20)))


def beep(peak: float, random: Random) -> Samples:
    """A sound that a gadget answers with: one to three beeps, or as many notes of a chime."""
    is_chime, pitch_hz = random.random() < 0.5, np.exp(random.uniform(np.log(400), np.log(2500)))
    time = np.arange(round(RATE * random.uniform(0.08, 0.2) * (1 + is_chime))) / RATE
    fade = np.minimum(np.minimum(time, time[::-1]) * RATE / _FADE_SAMPLES, 1)
    notes = []
    for semitones in random.integers(-5, 6, random.integers(1, 4)):
        partials = pitch_hz * 2 ** (semitones / 12) * (_BELL_PARTIALS if is_chime else np.ones(1))
        partials = partials[partials < RATE / 2, None]
        ringing = np.exp(-time / time[-1] * 3 * is_chime * partials / partials[0])
        note = (np.sin(2 * np.pi * partials * time) * ringing * partials[0] / partials).sum(0)
        notes.append(np.pad(note * fade, (0, 0 if is_chime else RATE // 20)))
    wave = np.concatenate(notes)
    return whole(wave * (peak / np.abs(wave).max()))


@cache
def _responses() -> NDArray[np.float64]:
    return read(ROOMS).reshape(-1, RESPONSE_SAMPLES) / 32768
