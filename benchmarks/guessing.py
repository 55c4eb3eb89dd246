"""Measures the word error rate of the grapheme-to-phoneme (G2P) model that ships."""

import random

from stapes.report.metrics import Share
from stapes.vocabulary.g2p import guess
from stapes.vocabulary.lexicon import entries, pronunciations

HELD_OUT = 1000


def held_out_words() -> list[str]:
    """Return the dictionary words that the recipe keeps out of training, for this benchmark."""
    return random.Random(0).sample([word for word in entries() if word.isalpha()], HELD_OUT)


def wrong_words() -> Share:
    """A guess is wrong unless it matches one of the dictionary's pronunciations exactly."""
    return Share.of(guess(word) not in pronunciations(word) for word in held_out_words())
