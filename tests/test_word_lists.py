"""`--words` as people type and paste it."""

import pytest

from stapes.errors import StapesError
from stapes.vocabulary.word_lists import split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("yes,no, lights on ,", "yes|no|lights on"),
        ("lights on\nlights off\n\nkettle\n", "lights on|lights off|kettle"),
        ("\ufefflights on,\r\nlights off,\r\nkettle\r", "lights on|lights off|kettle"),
        ("yes;no\tstop", "yes|no|stop"),
        ("开灯\uff0c关灯\u3001停", "开灯|关灯|停"),
        ("10,20,50,100", "10|20|50|100"),
        ("channel 1,channel 2,5,25", "channel 1|channel 2|5|25"),
        ("go,1,000 watts,stop", "go|1,000 watts|stop"),
        ("10,100,1,000,10,000", "10|100|1,000|10,000"),
        ("001,002,003", "001|002|003"),
        ("100, 200, 300", "100|200|300"),
        ("2,500 watts, 1,250,000", "2,500 watts|1,250,000"),
        ("2,500\n3,500", "2,500|3,500"),
    ],
)
def test_a_list_is_split_into_the_words_that_were_meant(text, words):
    assert split_words(text) == words.split("|")


@pytest.mark.parametrize("text", ["100,200,300", "stop,50,100", "2,500 watts"])
def test_a_comma_that_could_be_read_both_ways_is_refused(text):
    with pytest.raises(StapesError, match="could be one number or several"):
        split_words(text)
