"""Chooses the utterances that the generator learns from, and groups them into voices."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans

from recipes.generator.aligned import Aligned
from stapes.acoustic.units import SILENCE
from stapes.training.data.segments import loudness

UNUSED = -1
# Each utterance is brought to this loudness, at the level that a tenth of its speech exceeds.
REFERENCE_LOUDNESS = 170

_WORST_ALIGNED_SHARE = 0.04  # whose transcripts are likely to be wrong
_FEWEST_FRAMES = 2500  # of a named speaker who is to have a voice alone
_UTTERANCES_A_CLUSTER = 30


def gains(aligned: Aligned) -> NDArray[np.float64]:
    """What to add to the energies of each utterance to bring it to the reference loudness."""
    louds = np.split(loudness(aligned.energies), aligned.starts[1:])
    speech = np.split(aligned.states != SILENCE, aligned.starts[1:])
    levels = [np.quantile(loud[own], 0.9) for loud, own in zip(louds, speech, strict=True)]
    return REFERENCE_LOUDNESS - np.array(levels)


def voices_of(aligned: Aligned, speakers: Sequence[str | None]) -> NDArray[np.int64]:
    """The number of each utterance's voice, or UNUSED. `speakers` names each one's, if it can.

    Utterances whose speakers are unknown, or say too little, are clustered by their mean spectra.
    """
    usable = aligned.misfits <= np.quantile(aligned.misfits, 1 - _WORST_ALIGNED_SHARE)
    frames: Counter[str | None] = Counter()
    for speaker, length in zip(speakers, aligned.lengths * usable, strict=True):
        frames[speaker] += length
    named = [speaker for speaker, own in frames.items() if speaker and own >= _FEWEST_FRAMES]
    numbers = {speaker: number for number, speaker in enumerate(named)}
    voices = np.array([numbers.get(speaker or "", UNUSED) for speaker in speakers])
    if (rest := usable & (voices == UNUSED)).any():
        speech = (aligned.states != SILENCE)[:, None]
        sums = np.add.reduceat(aligned.energies * speech, aligned.starts, dtype=np.float64)
        spectra = sums / np.add.reduceat(speech, aligned.starts, dtype=np.int64)
        spectra = (spectra + gains(aligned)[:, None])[rest]
        clusters = KMeans(1 + len(spectra) // _UTTERANCES_A_CLUSTER, random_state=0)
        voices[rest] = len(named) + clusters.fit_predict(spectra)
    return np.where(usable, voices, UNUSED)
