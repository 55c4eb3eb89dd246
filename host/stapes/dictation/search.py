"""Finds the words of a phrase in the acoustic model's scores, with or without a language model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stapes.dictation.alphabet import FIRST_LETTER, FRAME_SECONDS, SPACE, Alphabet, Scores
from stapes.dictation.beam import Grams, Weights, best_path
from stapes.dictation.lexicon import NONE, tree_of
from stapes.dictation.trigram import UNKNOWN, Trigram


@dataclass(frozen=True)
class Word:
    """A word with its times in seconds. One that is `spelt` is in no lexicon."""

    text: str
    start: float
    end: float
    spelt: bool = False


class Search:
    """A beam search over the lexicon's tree, which joins the acoustic model and a trigram.

    With no `model`, each frame is taken for its best letter. `commands` are phrases that may come
    between any two words, with their probabilities. `english` lets words such as "USB" and "MP3" be
    found as they are said.
    """

    def __init__(
        self,
        alphabet: Alphabet,
        model: Trigram | None,
        commands: Mapping[str, float] | None = None,
        english: bool = True,
        weights: Weights = Weights(),  # noqa: B008
    ) -> None:
        self._alphabet, self._weights = alphabet, weights
        self._words: list[str] = []
        if model:
            commands = {
                phrase: probability
                for phrase, probability in (commands or {}).items()
                if alphabet.can_spell(phrase.replace(" ", ""))
            }
            self._words = [*model.words, *commands]
            unigrams, bigrams, trigrams = model.orders
            scores = np.append(unigrams.scores, np.log(list(commands.values()))).astype(np.float32)
            scores[UNKNOWN] = weights.unknown
            self._tree = tree_of(self._words, scores, alphabet, english)
            self._grams = Grams(
                *(scores, unigrams.backoffs, bigrams.keys, bigrams.scores, bigrams.backoffs),
                *(trigrams.keys, trigrams.scores, len(model.words)),
            )

    def words(self, scores: Scores, start: float = 0) -> list[Word]:
        """Return the words of one phrase, whose first frame is `start` seconds into the sound."""
        closing = np.full((1, scores.shape[1]), -np.inf, np.float32)
        closing[0, SPACE] = 0
        scores = np.concatenate([scores, closing])
        columns = scores.argmax(1)
        if self._words:
            columns, ended = best_path(scores, self._tree, self._grams, self._weights)
        else:
            ended = np.where(columns == SPACE, UNKNOWN, NONE)
        if ended[-1] == NONE:  # any letters that are left stop short of an entry of several words
            ended[-1] = UNKNOWN
        words, begun = [], 0
        for end in np.flatnonzero(ended != NONE):
            letters = begun + np.flatnonzero(columns[begun:end] >= FIRST_LETTER)
            if len(letters):
                spelt = bool(ended[end] == UNKNOWN)
                text = self._alphabet.read(columns[begun:end]) if spelt else self._words[ended[end]]
                times = (
                    start + FRAME_SECONDS * letters[0],
                    start + FRAME_SECONDS * (letters[-1] + 1),
                )
                first, last = (round(float(own), 2) for own in times)
                words.append(Word(text, first, last, spelt))
            begun = end
        return words
