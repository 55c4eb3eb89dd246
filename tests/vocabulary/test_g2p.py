import numpy as np
import pytest

from benchmarks.guessing import held_out_words, wrong_words
from stapes.vocabulary.g2p import WEIGHTS, guess
from stapes.vocabulary.phonemes import PHONEMES, VOWELS


def test_at_most_28_percent_of_unseen_words_have_a_wrong_phoneme():
    with np.load(WEIGHTS) as stored:
        assert set(held_out_words()) == set(stored["held_out"]), "run `invoke g2p` again"
    assert wrong_words().rate <= 0.28


@pytest.mark.parametrize("word", ["q", "'", "hh", "pfft", "o'zorblat's", "zyx" * 21])
def test_any_spelling_gets_phonemes_with_a_vowel_among_them(word):
    assert set(guess(word)) <= set(PHONEMES)
    assert set(guess(word)) & set(VOWELS)
