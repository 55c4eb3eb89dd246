"""Finds each saying in a recording of one word said several times."""

import numpy as np

from stapes.frontend.features import log_energies
from stapes.sound.files import Samples
from stapes.training.data.segments import FRAME, MAX_WORD_FRAMES, loudness, speech_frames

_CLICK_FRAMES = 5
_FAINT = 30  # levels below the typical saying: a breath, or something across the room
# In a short recording, a pause of less than this is inside one phrase.
_PHRASE_GAP_FRAMES, _WORD_GAP_FRAMES = 30, 8
_EVEN_SHARE, _EVEN_RATIO = 0.95, 1.45


def utterances(samples: Samples) -> list[Samples]:
    """The recording in parts that each hold one saying, or whole if it has only one."""
    frames = log_energies(samples)
    loud = loudness(frames)
    parts = np.flatnonzero(np.diff(speech_frames(frames), prepend=False, append=False))
    parts = _joined(parts.reshape(-1, 2), _WORD_GAP_FRAMES // 2)
    parts = parts[parts[:, 1] - parts[:, 0] > _CLICK_FRAMES]
    if len(parts) < 2:
        return [samples]
    peaks = np.array([loud[start:stop].max() for start, stop in parts])
    parts = parts[peaks > np.quantile(peaks, 0.8) - _FAINT]

    # The longest pause that may be inside a saying is the one that makes them all most alike.
    brief = parts[-1, 1] - parts[0, 0] <= MAX_WORD_FRAMES
    gaps = [_PHRASE_GAP_FRAMES] if brief else range(_PHRASE_GAP_FRAMES, _WORD_GAP_FRAMES - 1, -2)
    ways = [_joined(parts, gap) for gap in gaps]
    found = max(ways, key=lambda way: min(_usual(way).mean(), _EVEN_SHARE))
    usual = _usual(found)
    if usual.sum() < 2:
        return [samples]
    cuts = [0, *(found[1:, 0] + found[:-1, 1]) // 2 * FRAME, len(samples)]
    return [samples[cuts[at] : cuts[at + 1]] for at in np.flatnonzero(usual)]


def _joined(parts: np.ndarray, gap: int) -> np.ndarray:
    apart = parts[1:, 0] - parts[:-1, 1] > gap
    return (
        np.column_stack([parts[np.r_[True, apart], 0], parts[np.r_[apart, True], 1]])
        if len(parts)
        else parts
    )


def _usual(parts: np.ndarray) -> np.ndarray:
    lengths = parts[:, 1] - parts[:, 0]
    ratios = lengths / np.median(lengths)
    return (lengths <= MAX_WORD_FRAMES) & (ratios < _EVEN_RATIO) & (ratios > 1 / _EVEN_RATIO)
