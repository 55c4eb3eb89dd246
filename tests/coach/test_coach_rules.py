"""What the coach chooses to do, on a board and in a page."""

import json
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.libraries import NODE
from reading_aloud import story_rom
from stapes.export.web import export_web
from stapes.toolchain.source import portable

# The words of the first sentence are: 0 The, 1 little, 2 rabbit, 3 jumped, 4 over, 5 the, 6 garden
# and 7 wall.
VERDICTS = {"r": "read", "m": "misread", "s": "skipped"}


def new_coach():
    return portable("coach").Coach(portable("story").Story(story_rom().image))


def judged(letters, first=0):
    return [("verdict", at, VERDICTS[own]) for at, own in enumerate(letters, first)]


def advice(events, coach=None):
    coach = coach or new_coach()
    return [tuple(own) for event in events if (own := coach.hear(*event))]


def to_practise(coach):
    return [at for at in range(15) if coach.needs_practice(at)]


def test_a_good_reader_is_never_interrupted_and_small_words_are_let_go():
    coach = new_coach()
    events = [*judged("srrrrmrr"), ("finished", 7), *judged("r" * 7, 8), ("finished", 14)]
    assert advice(events, coach) == [("done", 15)] and to_practise(coach) == []


def test_a_word_that_the_reader_corrects_is_not_asked_for():
    assert advice([*judged("rrmrrrrr"), *judged("r", 2), ("finished", 7)]) == []


def test_a_missed_word_is_asked_for_and_counts_if_it_is_then_read():
    coach = new_coach()
    events = [*judged("rrmrrrrr"), ("finished", 7), *judged("r", 2)]
    assert advice(events, coach) == [("again", 2), ("go on", 8)] and coach.is_right(2)


def test_after_two_tries_the_coach_moves_on_and_keeps_the_word_for_practice():
    coach = new_coach()
    events = [*judged("rrmrrrrr"), ("finished", 7), *judged("m", 2), ("stuck", 2)]
    assert advice(events, coach) == [("again", 2), ("supply", 2), ("go on", 8)]
    assert to_practise(coach) == [2]


def test_a_stuck_reader_is_told_the_word_which_is_then_not_counted_as_right():
    coach = new_coach()
    events = [*judged("rr"), ("stuck", 2), *judged("rrrrrr", 2), ("finished", 7)]
    assert advice(events, coach) == [("supply", 2)]
    assert to_practise(coach) == [2] and not coach.is_right(2)


def test_no_more_than_two_words_of_a_sentence_are_asked_for():
    events = [*judged("rmmmmrrr"), ("finished", 7), *judged("r", 1), *judged("r", 2)]
    assert advice(events) == [("again", 1), ("again", 2), ("go on", 8)]


def test_the_coach_rests_when_nobody_reads():
    kinds = [kind for kind, _ in advice([("stuck", at) for at in (1, 1, 1, 2, 2)])]
    assert kinds == ["supply", "supply", "go on", "supply", "rest"]


def test_the_pages_coach_gives_the_boards_advice(tmp_path):
    random, lessons, expected = np.random.default_rng(0), [], []
    for _ in range(200):
        coach, events, at = new_coach(), [], 0
        while at < 15:
            stuck, verdict = random.random() < 0.3, VERDICTS[random.choice([*"rrms"])]
            news = [("stuck", at, None) if stuck else ("verdict", at, verdict)]
            news += [("finished", at, None)] * (at in (7, 14) and not stuck)
            at += not stuck
            for event in news:
                events.append(event)
                expected.append((own := coach.hear(*event)) and list(own))
                at = own.index if own else at
        lessons.append(events)
        expected.append(to_practise(coach))
    export_web(story_rom(), tmp_path)
    command = [*NODE, Path(__file__).with_name("advise.mjs"), tmp_path]
    printed = subprocess.check_output(command, input=json.dumps(lessons), text=True)
    assert json.loads(printed) == expected
    assert {own[0] for own in expected if own and isinstance(own[0], str)} == {
        *("again", "supply", "go on", "rest", "done")
    }
