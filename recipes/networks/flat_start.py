"""Stage 3, align, first pass: a monophone HMM with Gaussian emissions, trained from a flat start.

Each HMM state has one full-covariance Gaussian over cepstra and their deltas. All of them start
alike, and Baum-Welch re-estimation on the transcribed sentences pulls them apart.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from threadpoolctl import threadpool_limits

from recipes.networks.alignments import sentence_hmm, write_alignments
from recipes.networks.features import Recording, load_features
from recipes.stages import Output
from stapes.acoustic.units import SILENCE, STATES
from stapes.training.align import hmm
from stapes.training.align.forced import silence_bias

Array = NDArray[np.floating]

_CEPSTRA = 11
_SIZE = 1 + 2 * _CEPSTRA  # a constant 1, the cepstra and their deltas
_ROWS, _COLUMNS = np.triu_indices(_SIZE)
_RANGE = 90  # Energies more than this many half decibels below a recording's peak are floored.
_ACOUSTIC_SCALE = 0.35  # Neighbouring frames are not the independent evidence that an HMM assumes.
_PRIOR_FRAMES = 30  # Each Gaussian is smoothed towards the global one by this many frames.


def flat_start(folder: Path, features: Output, iterations: int, utterances: int) -> None:
    """Re-estimate the Gaussians on `utterances` sentences an iteration, and align everything."""
    recordings = load_features(features).speech
    model = _Gaussians(recordings)
    sentences = [
        own
        for own in recordings
        if own.entry.is_running_speech and own.entry.text and own.entry.is_trainable
    ]
    random = np.random.default_rng(0)
    with threadpool_limits(1):
        for _ in range(iterations):
            model.reestimate(
                [sentences[at] for at in random.permutation(len(sentences))[:utterances]]
            )
    write_alignments(folder, recordings, model.log_likelihoods)


class _Gaussians:
    """A Gaussian's log is linear in the products of pairs of features, so they are one matrix."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._weights = np.zeros((len(_ROWS), STATES), np.float32)
        sums, counts = defaultdict(lambda: np.zeros(_CEPSTRA, np.float32)), defaultdict(int)
        for recording in recordings:
            spoken = _cepstra(recording)[recording.variants[0].speech]
            sums[_channel(recording)] += spoken.sum(0)
            counts[_channel(recording)] += len(spoken)
        self._means = {channel: sums[channel] / max(counts[channel], 1) for channel in sums}

    def log_likelihoods(self, recording: Recording) -> Array:
        return self._scored(recording, self._products(recording))

    def reestimate(self, recordings: Sequence[Recording]) -> None:
        """One iteration of Baum-Welch, on the emissions alone."""
        moments = np.zeros((STATES, len(_ROWS)))
        for recording in recordings:
            products, sentence = self._products(recording), sentence_hmm(recording)
            likelihoods = sentence.likelihoods(self._scored(recording, products))
            if np.isfinite(hmm.forward(sentence.model, likelihoods)[0]):
                _, occupancy = hmm.baum_welch(sentence.model, likelihoods)
                posteriors = occupancy @ (sentence.states[:, None] == np.arange(STATES))
                moments += np.nan_to_num(posteriors.T @ products)
        moments += _PRIOR_FRAMES * moments.sum(0) / moments[:, 0].sum()
        square = np.zeros((STATES, _SIZE, _SIZE))
        square[:, _ROWS, _COLUMNS] = square[:, _COLUMNS, _ROWS] = moments / moments[:, :1]
        weights = -0.5 * np.linalg.inv(square)[:, _ROWS, _COLUMNS] * (2 - (_ROWS == _COLUMNS))
        weights[:, 0] -= 0.5 * np.linalg.slogdet(square)[1]
        self._weights[:] = weights.T

    def _products(self, recording: Recording) -> Array:
        cepstra = _cepstra(recording)
        ones, normalised = (
            np.ones(len(cepstra), np.float32),
            cepstra - self._means[_channel(recording)],
        )
        frames = np.column_stack([ones, normalised, np.gradient(cepstra, axis=0)])
        return frames[:, _ROWS] * frames[:, _COLUMNS]

    def _scored(self, recording: Recording, products: Array) -> Array:
        scores = _ACOUSTIC_SCALE * products @ self._weights
        scores[:, SILENCE] += silence_bias(recording.variants[0], recording.entry.kind == "words")
        return scores


def _cepstra(recording: Recording) -> Array:
    energies = recording.variants[0].energies.astype(np.float32)
    floored = np.maximum(energies - energies.max(), -_RANGE) / 20
    return np.asarray(fft.dct(floored, norm="ortho"))[:, :_CEPSTRA]


def _channel(recording: Recording) -> tuple[str, str]:
    """The recordings that share a cepstral mean. Single words are too short for a speaker's own."""
    entry = recording.entry
    return entry.source, (entry.speaker or entry.file) if entry.is_running_speech else ""
