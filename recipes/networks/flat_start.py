"""Aligns the English recordings with their transcripts, starting from no knowledge at all.

Each half is one Gaussian over the levels' cepstrum and its slope. They all start alike, and
Baum-Welch pulls them apart.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from threadpoolctl import threadpool_limits

from recipes.networks.corpus import FOREIGN_WORDS, PHRASES, SENTENCES, TONES, Recording
from stapes.acoustic.tdnn import Network
from stapes.acoustic.units import SILENCE, STATES, UNKNOWN
from stapes.training.align import hmm
from stapes.training.align.forced import Alignment, Sentence, silence_bias, state_log_posteriors
from stapes.training.data.segments import Segment
from stapes.vocabulary.lexicon import pronunciations

Array = NDArray[np.floating]

_ROUNDS, _RECORDINGS_A_ROUND = 14, 400
_CEPSTRA = 11
_RANGE = 90  # of levels below a recording's peak: the rest is its room
_WEIGHT = 0.35  # neighbouring frames are not the independent evidence that the model takes them for


def align_all(recordings: Sequence[Recording]) -> list[Alignment | None]:
    random = np.random.default_rng(0)
    sounds = _cepstra(recordings)
    teaching = [n for n, r in enumerate(recordings) if r.source in SENTENCES]
    size = sounds[0].shape[1] * (sounds[0].shape[1] + 1) // 2
    gaussians = np.zeros((size, STATES), np.float32)

    def logs(number: int) -> tuple[Array, Array]:
        products = _products(sounds[number])
        found = _WEIGHT * products @ gaussians
        found[:, SILENCE] += silence_bias(*_first_take(recordings[number]))
        return products, found

    def moments(number: int) -> Array:
        products, found = logs(number)
        sentence = _sentence(recordings[number])
        _, occupancy = hmm.baum_welch(sentence.model, sentence.likelihoods(found))
        shares = occupancy @ (sentence.states[:, None] == np.arange(STATES))
        return np.nan_to_num(shares.T @ products)

    with threadpool_limits(1), ThreadPoolExecutor(2) as threads:
        for _ in range(_ROUNDS):
            chosen = random.choice(teaching, _RECORDINGS_A_ROUND)
            gaussians[:] = _gaussians(np.sum(list(threads.map(moments, chosen)), 0))
    return _align(recordings, lambda number: logs(number)[1])


def align_again(recordings: Sequence[Recording], network: Network) -> list[Alignment | None]:
    """A network that has learnt from the Gaussians' alignments makes better ones."""
    return _align(
        recordings, lambda number: state_log_posteriors(network, *_first_take(recordings[number]))
    )


def _align(recordings: Sequence[Recording], logs: Callable[[int], Array]) -> list[Alignment | None]:
    def one(number: int) -> Alignment | None:
        if recordings[number].source not in (*FOREIGN_WORDS, TONES):
            return _sentence(recordings[number]).align(logs(number))
        speech = recordings[number].takes[0].speech
        spoken = np.flatnonzero(speech)
        return Alignment(UNKNOWN * speech.astype(np.int8), spoken[None, [0, -1]] + [0, 1])

    with threadpool_limits(1):
        return list(map(one, range(len(recordings))))


def _sentence(recording: Recording) -> Sentence:
    return Sentence([pronunciations(word) for word in recording.text.split()])


def _first_take(recording: Recording) -> tuple[Segment, bool]:
    return recording.takes[0], recording.source not in (*SENTENCES, *PHRASES)


def _cepstra(recordings: Sequence[Recording]) -> list[Array]:
    """A 1, the cepstrum less its mean for the speaker, and its slope."""
    sounds, spoken = [], defaultdict(list)
    for recording in recordings:
        take = recording.takes[0]
        energies = np.maximum(take.energies.astype(np.float32) - take.energies.max(), -_RANGE) / 20
        sounds.append(np.asarray(fft.dct(energies, norm="ortho"))[:, :_CEPSTRA])
        spoken[_voice(recording)].append(sounds[-1][take.speech])
    means = {voice: np.concatenate(frames).mean(0) for voice, frames in spoken.items()}
    return [
        np.column_stack(
            [np.ones(len(sound), np.float32), sound - means[_voice(r)], np.gradient(sound, axis=0)]
        )
        for r, sound in zip(recordings, sounds, strict=True)
    ]


def _voice(recording: Recording) -> str:
    """A few words are too few for a mean of their own."""
    return recording.source + recording.speaker * (recording.source in SENTENCES)


def _products(sound: Array) -> Array:
    """Of every two features. A Gaussian's log is linear in these."""
    rows, columns = np.triu_indices(sound.shape[1])
    return sound[:, rows] * sound[:, columns]


def _gaussians(moments: Array) -> Array:
    """From each half's sums of products to the weights that give its log-likelihood."""
    size = 2 * _CEPSTRA + 1
    rows, columns = np.triu_indices(size)
    moments = moments + 30 * moments.sum(0) / moments[:, 0].sum()
    square = np.zeros((STATES, size, size))
    square[:, rows, columns] = square[:, columns, rows] = moments / moments[:, :1]
    weights = -0.5 * np.linalg.inv(square)[:, rows, columns] * (2 - (rows == columns))
    weights[:, 0] -= 0.5 * np.linalg.slogdet(square)[1]
    return weights.T
