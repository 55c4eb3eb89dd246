"""Guesses the pronunciation of a word with a small grapheme-to-phoneme (G2P) model.

The model gives each grapheme (a letter or an apostrophe) one label, which is the zero, one or two
phonemes that it stands for. A bidirectional LSTM encodes the spelling. An LSTM decoder then
predicts the labels from the last grapheme to the first, because the ending of an English word
largely decides its stress, and so its vowels. `recipes/g2p.py` trains the weights.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

import numpy as np

from stapes.paths import DATA
from stapes.vocabulary.phonemes import VOWELS, Pronunciation, unstressed

WEIGHTS = DATA / "g2p.npz"
GRAPHEMES = "'abcdefghijklmnopqrstuvwxyz"
ENCODER_LAYERS = 2
_BEAM = 8


def grapheme_numbers(word: str) -> list[int]:
    """Return the model's input for a word, which starts with the last grapheme."""
    return [GRAPHEMES.index(grapheme) for grapheme in reversed(word)]


class G2P:
    """Runs a trained model with NumPy. The weights have the names that PyTorch gave them."""

    def __init__(self, stored: Mapping[str, np.ndarray]) -> None:
        self._labels = [label.split() for label in stored["labels"].tolist()]
        self._weights = {
            name: stored[name] * stored[f"{name}.scale"]
            for name in stored
            if f"{name}.scale" in stored
        }

    def guess(self, word: str) -> Pronunciation:
        """Return the most probable pronunciation that has a vowel."""
        # Hypotheses that differ only in stress or in alignment are the same pronunciation.
        posteriors: defaultdict[Pronunciation, float] = defaultdict(float)
        for labels, probability in zip(*self._search(self._encode(word)), strict=True):
            marked = [phoneme for label in labels[::-1] for phoneme in self._labels[label]]
            posteriors[unstressed(marked)] += probability
        ranked = sorted(posteriors, key=posteriors.__getitem__, reverse=True)
        return next((way for way in ranked if set(way) & set(VOWELS)), (*ranked[0], "AX"))

    def _encode(self, word: str) -> np.ndarray:
        """Return a row for each grapheme, which describes it in the context of the whole word."""
        rows = self._weights["graphemes.weight"][grapheme_numbers(word)]
        for layer in range(ENCODER_LAYERS):
            forwards = self._encoder_pass(f"l{layer}", rows)
            backwards = self._encoder_pass(f"l{layer}_reverse", rows[::-1])[::-1]
            rows = np.hstack([forwards, backwards])
        return rows

    def _encoder_pass(self, layer: str, rows: np.ndarray) -> np.ndarray:
        hidden = cell = np.zeros_like(self._weights[f"encoder.weight_hh_{layer}"][0])
        outputs = []
        for row in rows:
            hidden, cell = self._lstm_step("encoder", layer, row, hidden, cell)
            outputs.append(hidden)
        return np.array(outputs)

    def _search(self, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the label sequences that a beam search ends with, and their probabilities."""
        weights = self._weights
        hidden = cell = np.zeros_like(weights["decoder.weight_hh_l0"][:1])
        # Every sequence starts with a mark that has the number after the last label's.
        sequences, probabilities = np.array([[len(self._labels)]]), np.ones(1)
        for row in encoded:
            context = np.tile(row, (len(sequences), 1))
            inputs = np.hstack([context, weights["previous.weight"][sequences[:, -1]]])
            hidden, cell = self._lstm_step("decoder", "l0", inputs, hidden, cell)
            logits = np.hstack([context, hidden]) @ weights["output.weight"].T
            odds = np.exp(logits + weights["output.bias"], dtype=np.float64)
            extended = probabilities[:, None] * odds / odds.sum(axis=1, keepdims=True)
            best = np.argsort(-extended, axis=None)[:_BEAM]
            parents, labels = np.unravel_index(best, extended.shape)
            sequences = np.column_stack([sequences[parents], labels])
            probabilities, hidden, cell = extended[parents, labels], hidden[parents], cell[parents]
        return sequences[:, 1:], probabilities

    def _lstm_step(
        self, lstm: str, layer: str, inputs: np.ndarray, hidden: np.ndarray, cell: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the next hidden state and the next cell state."""
        gates = sum(
            values @ self._weights[f"{lstm}.weight_{source}_{layer}"].T
            + self._weights[f"{lstm}.bias_{source}_{layer}"]
            for source, values in (("ih", inputs), ("hh", hidden))
        )
        admit, keep, candidate, emit = np.split(np.asarray(gates), 4, axis=-1)
        cell = _sigmoid(keep) * cell + _sigmoid(admit) * np.tanh(candidate)
        return _sigmoid(emit) * np.tanh(cell), cell


def _sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * values)


@cache
def _shipped() -> G2P:
    with np.load(WEIGHTS) as stored:
        return G2P(stored)


@cache
def guess(word: str) -> Pronunciation:
    """Guess the pronunciation of a word that is written in lower-case letters and apostrophes."""
    return _shipped().guess(word)
