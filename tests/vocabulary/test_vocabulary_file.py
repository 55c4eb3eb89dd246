import re

import numpy as np
import pytest

from stapes.errors import StapesError
from stapes.vocabulary.file import read_vocabulary
from stapes.vocabulary.sets import Set, Vocabulary

GOOD = """\
# A lamp
start = "asleep"
false_alarms_per_hour = 0.5

[sets.awake]
words = [
    "lights on",
    "größer",
    "stop",
]
next = { stop = "asleep" }
timeout = 2.5

[sets.asleep]
words = ["computer"]
next = "awake"

[words.computer]
false_alarms_per_hour = 2
"""
EXPECTED = Vocabulary(
    (
        Set("asleep", {"computer": "awake"}),
        Set("awake", {"lights on": "awake", "größer": "awake", "stop": "asleep"}, 2.5, "asleep"),
    ),
    "spot",
    0.5,
    {"computer": 2},
)


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "lamp.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_vocabulary(path)

    return read


@pytest.mark.parametrize(
    "saved",
    [
        GOOD,
        "\ufeff" + GOOD.replace("\n", "\r\n"),
        GOOD.replace("\n", "\r").replace(" ", "\xa0"),
        GOOD.replace("ö", "o\u0308").rstrip(),
        GOOD.replace('"lights on"', "' lights  on'").replace('next = "awake"', 'next = "Awake"'),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, saved):
    assert read(saved) == EXPECTED


def test_one_plain_set_listens_in_word_mode(read):
    assert read('[sets.main]\nwords = ["stop"]') == Vocabulary.of(["stop"])


def test_a_word_or_a_part_of_a_phrase_can_be_given_more_ways_to_be_said(read):
    said = read(GOOD + 'say = "come pewter"\n[words.Lights]\nsay = ["l ay1 t z"]').said
    assert said == {"computer": ("come pewter",), "lights": ("l ay1 t z",)}


def test_an_empty_set_waits_for_taught_words_and_spots_them(read):
    vocabulary = read('[sets.asleep]\nwords = []\nnext = "awake"\n[sets.awake]\nwords = ["go"]')
    assert vocabulary.mode == "spot"
    assert [own.taught_next for own in vocabulary.numbered([[(((1,),),)]], 5)] == [1, 1]


def test_a_grammar_is_found_beside_the_file_and_counts_as_one_word(read, tmp_path):
    (tmp_path / "t.jsgf").touch()
    text = '[sets.a]\nwords = ["go"]\nnext = "timer"\n[sets.timer]\ngrammar = "t.jsgf"\nnext = "a"'
    vocabulary = read(text)
    assert vocabulary.words == ("go", "timer")
    assert vocabulary.grammars == {"timer": str(tmp_path / "t.jsgf")}
    assert vocabulary.sets[1].leads == {"timer": "a"}
    with pytest.raises(StapesError, match=r"line 4: .* also a word"):
        read(text.replace('"go"', '"Timer"'))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('start = "asleep"', 'start = "aslep"', 2, 'Is it "asleep"'),
        ("# A lamp", 'mode = "shout"', 1, "no mode"),
        ("0.5", "0", 3, "number from 0.001"),
        ('"größer"', '"Lights-On"', 8, "twice"),
        ('"größer"', '""', 8, "cannot be a name"),
        ('"größer"', "7", 6, "list of words"),
        ('"größer",', '"größer"', 9, "not TOML"),
        ("{ stop =", "{ go =", 11, "no word in this set"),
        ('"asleep" }', '"bed" }', 11, "no set"),
        ("timeout", "timout", 12, 'Is it "timeout"'),
        ("2.5", '"2.5"', 12, "in no quotes"),
        ("2.5", "true", 12, "must be a number"),
        ("2.5", "nan", 12, "must be a number"),
        ("2.5", "2,5", 12, "not TOML"),
        ("timeout = 2.5", 'after_timeout = "asleep"', 12, "needs a timeout"),
        ('words = ["computer"]\n', "\n", 14, "list of words"),
        ('["computer"]', "[“computer”]", 15, "straight quotes"),
        ('next = "awake"', "timeout = 5", 16, "times out to itself"),
        ('next = "awake"', 'next = ["awake"]', 16, "name in quotes"),
        ("[words.computer]", "[words.komputer]", 18, 'Is it "computer"'),
        ("false_alarms_per_hour = 2", 'say = ["K AX M P Y OO T ER"]', 19, "OO in"),
        ("false_alarms_per_hour = 2", "say = []", 19, "say needs a list"),
        ('words = ["computer"]', 'grammar = "gone.jsgf"', 15, "no file"),
        ('next = "awake"', 'grammar = "digits"', 16, "not both"),
        ("[words.computer]", "[word.computer]", 18, 'no setting "word"'),
    ],
)
def test_a_mistake_is_reported_with_its_line(read, ending, old, new, line, cause):
    assert old in GOOD
    with pytest.raises(StapesError, match=r"lamp\.toml") as caught:
        read(GOOD.replace(old, new, 1).replace("\n", ending))
    assert re.search(rf"line {line}\b", str(caught.value))
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "sets"),
        (GOOD.encode("cp1252"), "line 8: not UTF-8"),
        (GOOD.encode("utf-16"), "not UTF-8"),
        (b"#\n" * 1001, "too large"),
        (b"a = " + b"[" * 5000, "nested"),
        (b'[[sets]]\nwords = ["stop"]', r"\[sets.NAME\]"),
    ],
)
def test_a_file_that_is_no_vocabulary_says_why(read, content, cause):
    with pytest.raises(StapesError, match=cause):
        read(content)


def test_no_slip_of_the_keyboard_gives_anything_but_a_vocabulary_or_a_message(read):
    random, outcomes = np.random.default_rng(0), set()
    for _ in range(400):
        at = random.integers(len(GOOD))
        typed = random.choice(["", "\n", "[", '"', "=", ".", "{", "1", "#", "x"])
        try:
            vocabulary = read(GOOD[:at] + typed + GOOD[at + random.integers(3) :])
            outcomes.add(type(vocabulary.numbered([[(((1,),),)]] * len(vocabulary.words), 5)))
        except StapesError:
            outcomes.add(StapesError)
    assert outcomes == {tuple, StapesError}
