"""Turns a recording into log filterbank energies, and finds its voice activity by loudness."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from stapes.frontend.features import LogEnergies, log_energies
from stapes.sound.augment import to_samples, vary
from stapes.sound.files import Samples
from stapes.toolchain.source import abi

Flags = NDArray[np.bool_]

FRAME = abi.FRAME_SAMPLES

# Speed perturbation makes several voices of one person. The last has a child's pitch and formants.
SPEEDS = (1, 0.85, 0.925, 1.075, 1.175, 1.3)

MAX_WORD_FRAMES = 150

_MARGIN_FRAMES, _WIDE_MARGIN_FRAMES = 15, 60
# Parts of a word may be this far apart; the loud parts of a phrase, much further.
_GAP_FRAMES, _LOUD_GAP_FRAMES = 8, 30


@dataclass(frozen=True)
class Segment:
    """The features of one variant of a recording, and which of its frames are speech."""

    energies: LogEnergies
    power: NDArray[np.float32]  # of each frame's samples
    speech: Flags


def loudness(frames: LogEnergies) -> NDArray[np.float64]:
    """Return each frame's total energy over all bands, in steps of 0.5 dB."""
    return 20 * np.log10((10 ** (frames / 20)).sum(1))


def speech_frames(frames: LogEnergies) -> Flags:
    """Mark the frames that stand out from the quietest and are within 30 dB of the loudest."""
    loud = loudness(frames)
    peak = ndimage.median_filter(loud, 5, mode="constant").max()
    floor = np.sort(loud)[len(loud) // 10]
    return loud > max(peak - 60, floor + 0.4 * (peak - floor))


def word_frames(frames: LogEnergies) -> slice:
    """Find the loudest stretch of sound, with whatever is near enough to be the same word."""
    smooth = ndimage.median_filter(loudness(frames), 5, mode="constant")
    edges = np.flatnonzero(np.diff(speech_frames(frames), prepend=False, append=False))
    parts = list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))
    start = stop = int(smooth.argmax())
    for first, end in sorted(parts, key=lambda part: abs(sum(part) / 2 - start)):
        loud = end - first >= 6 and smooth[first:end].max() > smooth.max() - 20
        if max(first - stop, start - end) <= (_LOUD_GAP_FRAMES if loud else _GAP_FRAMES):
            start, stop = min(start, first), max(stop, end)
    return slice(start, max(stop, start + 1))


def word_segments(samples: Samples, count: int, random: np.random.Generator) -> list[Segment]:
    """Trim a recording of one word, and return it followed by `count` - 1 augmented variants."""
    return _variants(*_cut_close(_full_scale(samples)), count, random)


def talk_segments(samples: Samples, count: int, random: np.random.Generator) -> list[Segment]:
    """Return a recording of running speech, followed by `count` - 1 augmented variants."""
    return _variants(_full_scale(samples), None, count, random)


def noise_segments(samples: Samples, count: int, random: np.random.Generator) -> list[Segment]:
    """Return a recording with no speech in it, followed by `count` - 1 augmented variants."""
    return _variants(_full_scale(samples), np.zeros(len(samples) // FRAME, bool), count, random)


def voice_segments(
    samples: Samples, is_word: bool, random: np.random.Generator, harm: float = 0.1
) -> list[Segment]:
    """Return a recording of a word or of running speech at each of SPEEDS.

    A word keeps wide margins, because the breaths and clicks in them are examples of what is not
    speech.
    """
    samples = _full_scale(samples)
    samples, speech = _cut_close(samples, _WIDE_MARGIN_FRAMES) if is_word else (samples, None)
    first = _segment(samples, speech, 1)
    varied = (vary(samples, random, speed, harm, 3.5 * harm) for speed in SPEEDS[1:])
    return [first, *(_segment(sound, first.speech, stretch) for sound, stretch in varied)]


def _full_scale(samples: Samples) -> Samples:
    return to_samples(samples - np.float32(samples.mean()), peak=16000)


def _cut_close(samples: Samples, margin: int = _MARGIN_FRAMES) -> tuple[Samples, Flags]:
    frames = log_energies(samples)
    word = word_frames(frames)
    speech = np.zeros(len(frames), bool)
    speech[word] = True
    start, stop = max(word.start - margin, 0), word.stop + margin
    return samples[start * FRAME : stop * FRAME], speech[start:stop]


def _variants(
    samples: Samples, speech: Flags | None, count: int, random: np.random.Generator
) -> list[Segment]:
    first = _segment(samples, speech, 1)
    varied = (vary(samples, random) for _ in range(count - 1))
    return [first, *(_segment(sound, first.speech, stretch) for sound, stretch in varied)]


def _segment(samples: Samples, speech: Flags | None, stretch: float) -> Segment:
    """Compute the features of a sound that has been stretched in time by `stretch`.

    `speech` is its voice activity from before the stretch, or None to find that by loudness.
    """
    frames = log_energies(samples)
    speech = speech_frames(frames) if speech is None else speech
    power = np.square(samples[: len(frames) * FRAME].reshape(-1, FRAME), dtype=np.float32)
    original = ((np.arange(len(frames)) + 0.5) / stretch).astype(int)
    return Segment(frames, power.mean(1), speech[np.minimum(original, len(speech) - 1)])
