"""How often the guess is right, for dictionary words that the guesser is not shown."""

import random

from stapes.report.metrics import Share
from stapes.vocabulary.guess import Guesser
from stapes.vocabulary.lexicon import entries, pronunciations

HELD_OUT = 1000


def wrong_words() -> Share:
    words = random.Random(0).sample([word for word in entries() if word.isalpha()], HELD_OUT)
    hidden = set(words)
    guesser = Guesser({word: entry for word, entry in entries().items() if word not in hidden})
    return Share.of(guesser.guess(word) not in pronunciations(word) for word in words)
