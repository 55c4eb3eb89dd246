"""The beam search, and recordings that are longer than the acoustic model's window."""

import tracemalloc

import numpy as np
import pytest
from coded_speech import ONE_WORKER, STORY, Decoder, coded, model_of, scores_of, text_of

from stapes.dictation.alphabet import Alphabet
from stapes.dictation.editing import COMMANDS
from stapes.dictation.mixing import with_text
from stapes.dictation.phrases import transcribe
from stapes.dictation.search import Search, Word
from stapes.dictation.text import tokenised
from stapes.dictation.windows import WINDOW_SECONDS
from stapes.errors import StapesError
from stapes.sound.files import RATE

pytestmark = ONE_WORKER

LETTERS = Search(Alphabet(), None)


@pytest.fixture(scope="module")
def search():
    return Search(Alphabet(), model_of(STORY), COMMANDS)


def test_the_lexicon_mends_a_doubtful_letter(search):
    scores = scores_of("the cut sut", u="a")
    assert text_of(LETTERS.words(scores)) == "the cut sut"
    assert text_of(search.words(scores)) == "the cat sat"


def test_the_words_before_choose_between_two_that_sound_alike(search):
    for heard, right in [("went to sez", "went to sea"), ("we sez", "we see")]:
        scores = scores_of(heard, z="e")
        scores = np.maximum(scores, scores_of(heard, z="a"))
        scores[:, Alphabet().columns("z")] = -30
        assert text_of(search.words(scores)) == right


def test_a_word_in_no_lexicon_is_spelt_and_marked_and_every_word_has_its_times(search):
    assert search.words(scores_of("the catt sat"), start=10) == [
        Word("the", 10, 10.16),
        Word("catt", 10.24, 10.46, spelt=True),
        Word("sat", 10.54, 10.7),
    ]


def test_a_users_term_is_found_as_it_is_said_and_written_as_they_write_it():
    model = with_text(model_of(STORY), tokenised(["The USB cat likes MicroPython and MP3."])).model
    words = Search(Alphabet(), model).words(scores_of("u s b and micro python and m p three"))
    assert text_of(words) == "USB and MicroPython and MP3"


def test_a_doubtful_space_inside_a_word_does_not_split_it(search):
    assert text_of(search.words(scores_of("the bo at"))) == "the boat"


def test_letters_that_stop_inside_a_command_are_not_lost(search):
    assert text_of(search.words(scores_of("the cat full"))) == "the cat full"
    assert text_of(search.words(scores_of("scratch the cat"))) == "scratch the cat"


@pytest.mark.parametrize("seed", range(5))
def test_any_scores_give_words_in_order(search, seed):
    logits = np.random.default_rng(seed).normal(0, 1 + 2 * seed, (60, 29))
    words = search.words((logits - np.logaddexp.reduce(logits, 1)[:, None]).astype(np.float32))
    times = [time for word in words for time in (word.start, word.end)]
    assert words and times == sorted(times) and times[-1] <= 1.2


class Unsteady(Decoder):
    """Like a real model, it is deaf at a window's edges, and its timing varies between windows."""

    def scores(self, samples):
        scores = super().scores(samples)
        silence = super().scores(coded("_"))[0]
        scores[:10] = scores[-10:] = silence
        return np.roll(scores, len(self.lengths) // 2 % 3 - 1, 0)


@pytest.mark.parametrize("pauses", [0, 0.05])
def test_no_word_is_lost_or_doubled_where_a_recording_is_cut(search, pauses):
    random, model = np.random.default_rng(0), Unsteady()
    words = random.choice(["the", "cat", "see", "boat", "zebra", "a"], 900)
    sound = coded(
        "_" + "".join(f"{own} " + "_" * (random.random() < pauses) for own in words) + "_"
    )
    blocks = np.split(sound, np.sort(random.integers(len(sound), size=200)))
    phrases = list(transcribe(model, search, blocks))
    assert text_of(*phrases) == " ".join(words)
    assert max(model.lengths) == WINDOW_SECONDS * RATE < len(sound) / 10
    assert phrases[-1][-1].end == pytest.approx(len(sound) / RATE - 1.08, abs=0.1)


@pytest.mark.parametrize("text", ["the cat sat ", "_"])
def test_an_hour_takes_no_more_memory_than_five_minutes(text):
    def peak(seconds):
        block = coded(text * 4)
        tracemalloc.start()
        blocks = (block for _ in range(seconds * RATE // len(block)))
        for _ in transcribe(Decoder(), LETTERS, blocks):
            pass
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(3600) < 1.2 * peak(300)


def test_the_words_before_damage_come_before_its_error():
    def blocks():
        yield coded("the cat ")
        raise StapesError("cut short")

    phrases = transcribe(Decoder(), LETTERS, blocks())
    assert text_of(next(phrases)) == "the cat"
    with pytest.raises(StapesError, match="cut short"):
        next(phrases)
