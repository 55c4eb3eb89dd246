"""The stage that fits the generator's small models, and writes the file that ships."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from recipes.generator.aligned import Aligned, load_aligned
from recipes.stages import Output
from stapes.acoustic.units import SILENCE, UNKNOWN
from stapes.generator.durations import FEATURES, BreathGroup, Durations, contexts
from stapes.generator.speech import GENERATOR, Generator, save_generator
from stapes.vocabulary.lexicon import pronunciations
from stapes.vocabulary.phonemes import PHONEMES

_WORDS = 6000
_PAUSE_FRAMES = 6  # a shorter silence does not end a breath group
_RIDGE = 10


def export(
    folder: Path,
    aligned: Output,
    weights: Path,
    texts: Sequence[str],
    provenance: Mapping[str, object],
) -> None:
    data = load_aligned(aligned.folder)
    counts = Counter(word for text in texts for word in text.split())
    common = [pair for pair in counts.most_common() if pronunciations(pair[0])][:_WORDS]
    words, shares = [word for word, _ in common], np.array([count for _, count in common], float)
    with np.load(weights) as stored:
        network = dict(stored)
    generator = Generator(
        network, fit_durations(data), words, shares / shares.sum(), _band_powers(data), provenance
    )
    save_generator(generator, folder / GENERATOR.name)


def fit_durations(data: Aligned) -> Durations:
    """Ridge regression on the log of each phoneme's frames."""
    found = [(contexts(group), np.log(frames)) for group, frames in _breath_groups(data)]
    rows, logs = map(np.concatenate, zip(*found, strict=True))
    square = (rows.T @ rows).astype(float) + _RIDGE * np.eye(FEATURES)
    weights = np.linalg.solve(square, rows.T @ logs).astype(np.float32)
    errors, members = np.square(logs - rows @ weights), rows[:, : len(PHONEMES)]
    variances = (errors @ members + errors.mean()) / (members.sum(0) + 1)
    # The rest of the variance is the speaker's pace, which a script sets.
    return Durations(weights, (0.8 * np.sqrt(variances)).astype(np.float32))


def _breath_groups(data: Aligned) -> Iterator[tuple[BreathGroup, list[int]]]:
    """Each run of words between pauses, with the frames of each of its phonemes."""
    states = data.states.astype(int)
    begins = np.diff(states, prepend=SILENCE - 2) != 0
    begins &= (states <= SILENCE) | (states % 2 == 1)  # a phoneme's second state begins nothing
    begins[data.starts] = True
    starts = set(data.starts.tolist())
    words: list[list[str]] = []
    frames: list[int] = []
    known = True
    for start, stop in pairwise([*np.flatnonzero(begins).tolist(), len(states)]):
        state = states[start]
        if start in starts or (state == SILENCE and stop - start >= _PAUSE_FRAMES):
            if words and known:
                yield [tuple(word) for word in words], frames
            words, frames, known = [], [], True
        known &= state != UNKNOWN
        if state > SILENCE:
            words += [[]] * bool(data.word_starts[start] or not words)
            words[-1].append(PHONEMES[(state - 1) // 2])
            frames.append(stop - start)


def _band_powers(data: Aligned) -> NDArray[np.float32]:
    """Non-negative least squares, on each frame's error relative to its power."""
    frames = np.flatnonzero((data.states > SILENCE) & (data.power > 1e4))[::20]
    shares = 10 ** (data.energies[frames] / 20) / data.power[frames, None]
    return optimize.nnls(shares, np.ones(len(frames)))[0].astype(np.float32)
