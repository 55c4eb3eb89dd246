import pytest

from stapes.vocabulary.lexicon import sound_alike, times_said


@pytest.mark.parametrize(
    ("text", "word", "count"),
    [
        ("No, I know nobody", "no", 2),
        ("turn the LIGHTS on", "lights_on", 1),
        ("lights are on", "lights on", 0),
        ("größer", "Größer", 1),
        ("anything", "!", 0),
    ],
)
def test_a_word_is_counted_by_its_sound(text, word, count):
    assert times_said(text, word) == count


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("no", "go", True),
        ("stop", "top", True),
        ("lights", "lights on", True),
        ("right", "write", True),
        ("computer", "jarvis", False),
        ("up", "stop", False),
        ("größer", "zxqv", False),
    ],
)
def test_words_that_sound_alike(one, other, alike):
    assert sound_alike(one, other) == sound_alike(other, one) == alike
