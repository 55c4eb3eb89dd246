"""How often the guess is right, for dictionary words that the guesser is not shown.

python -m benchmarks.guessing
"""

import random
import time

from stapes.report.word_errors import edits
from stapes.vocabulary.guess import Guesser
from stapes.vocabulary.lexicon import entries, pronunciations

HELD_OUT = 1000


def main() -> None:
    words = random.Random(0).sample([word for word in entries() if word.isalpha()], HELD_OUT)
    hidden = set(words)
    guesser = Guesser({word: entry for word, entry in entries().items() if word not in hidden})
    start = time.process_time()
    guesses = [guesser.guess(word) for word in words]
    seconds = (time.process_time() - start) / HELD_OUT
    nearest = [
        min((sum(edits(way, guess)), len(way)) for way in pronunciations(word))
        for word, guess in zip(words, guesses, strict=True)
    ]
    errors, lengths = zip(*nearest, strict=True)
    print(
        f"{sum(map(bool, errors)) / HELD_OUT:.1%} of words and {sum(errors) / sum(lengths):.1%} of "
        f"phonemes wrong, in {seconds * 1000:.0f} ms a word"
    )


if __name__ == "__main__":
    main()
