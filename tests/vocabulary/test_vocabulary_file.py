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
        return read_vocabulary(path, ["Lights_On", "größer", "stop", "computer"])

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


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('start = "asleep"', 'start = "aslep"', 2, 'Is it "asleep"'),
        ("# A lamp", 'mode = "shout"', 1, "no mode"),
        ("0.5", "0", 3, "number from 0.001"),
        ('"größer"', '"smaller"', 8, "no folder"),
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
            outcomes.add(type(read(GOOD[:at] + typed + GOOD[at + random.integers(3) :]).numbered()))
        except StapesError:
            outcomes.add(StapesError)
    assert outcomes == {tuple, StapesError}
