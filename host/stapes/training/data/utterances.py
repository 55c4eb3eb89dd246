"""Finds each utterance in a recording of one word that is said several times."""

import numpy as np

from stapes.frontend.features import log_energies
from stapes.sound.files import Samples
from stapes.training.data.segments import FRAME, MAX_WORD_FRAMES, loudness, speech_frames

_CLICK_FRAMES = 5
_FAINT = 30  # a sound this many 0.5 dB steps below a typical utterance is a breath, or far off
# In a short recording, a pause of less than this is inside one phrase.
_PHRASE_GAP_FRAMES, _WORD_GAP_FRAMES = 30, 8
_EVEN_SHARE, _EVEN_RATIO = 0.95, 1.45


def utterances(samples: Samples) -> list[Samples]:
    """Cut a recording into parts that each hold one utterance, or return it whole if it has one."""
    frames = log_energies(samples)
    loud = loudness(frames)
    parts = np.flatnonzero(np.diff(speech_frames(frames), prepend=False, append=False))
    parts = _joined(parts.reshape(-1, 2), _WORD_GAP_FRAMES // 2)
    parts = parts[parts[:, 1] - parts[:, 0] > _CLICK_FRAMES]
    if len(parts) < 2:
        return [samples]
    peaks = np.array([loud[start:stop].max() for start, stop in parts])
    parts = parts[peaks > np.quantile(peaks, 0.8) - _FAINT]

    # Choose the longest pause allowed inside an utterance so as to make their lengths most alike.
    brief = parts[-1, 1] - parts[0, 0] <= MAX_WORD_FRAMES
    gaps = [_PHRASE_GAP_FRAMES] if brief else range(_PHRASE_GAP_FRAMES, _WORD_GAP_FRAMES - 1, -2)
    groupings = [_joined(parts, gap) for gap in gaps]
    found = max(groupings, key=lambda grouping: min(_usual(grouping).mean(), _EVEN_SHARE))
    usual = _usual(found)
    if usual.sum() < 2:
        return [samples]
    cuts = [0, *(found[1:, 0] + found[:-1, 1]) // 2 * FRAME, len(samples)]
    return [samples[cuts[at] : cuts[at + 1]] for at in np.flatnonzero(usual)]


def _joined(parts: np.ndarray, gap: int) -> np.ndarray:
    """Join the spans that are no more than `gap` frames apart."""
    apart = parts[1:, 0] - parts[:-1, 1] > gap
    return (
        np.column_stack([parts[np.r_[True, apart], 0], parts[np.r_[apart, True], 1]])
        if len(parts)
        else parts
    )


def _usual(parts: np.ndarray) -> np.ndarray:
    """Mark the spans that are short enough to be a word, and close to the median length."""
    lengths = parts[:, 1] - parts[:, 0]
    ratios = lengths / np.median(lengths)
    return (lengths <= MAX_WORD_FRAMES) & (ratios < _EVEN_RATIO) & (ratios > 1 / _EVEN_RATIO)
