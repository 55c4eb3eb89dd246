import pytest

from stapes.vocabulary.lexicon import pronunciations, times_said


@pytest.mark.parametrize(
    ("text", "word", "count"),
    [
        ("No, I know nobody", "no", 2),
        ("turn the LIGHTS on", "lights_on", 1),
        ("lights are on", "lights on", 0),
        ("größer", "Größer", 1),
        ("Don\u2019t stop", "don't", 1),
        ("he said \u2018stop\u2019, and 'stop it'", "stop", 2),
        ("channel 25", "twenty five", 1),
        ("channel two", "channel_2", 1),
        ("anything", "!", 0),
    ],
)
def test_a_word_is_counted_by_its_sound(text, word, count):
    assert times_said(text, word) == count


def test_the_dictionary_gives_every_way_with_the_usual_one_first():
    assert pronunciations("The") == [("DH", "AX"), ("DH", "AH"), ("DH", "IY0")]
    assert pronunciations("aalborg")[0] == ("AO", "L", "B", "AO", "R", "G")  # has a comment
    assert pronunciations("zxqv") == []
