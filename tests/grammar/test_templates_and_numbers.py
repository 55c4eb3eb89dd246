"""Wildcards, parts in any order, the ways of saying a number, and words that need no link."""

import itertools
import random
from pathlib import Path

import pytest

from stapes.grammar import Grammar, read_grammar
from stapes.grammar.syntax import GrammarError
from stapes.vocabulary.numbers import cardinal

FLIGHTS = Path(__file__).parents[2] / "examples" / "flights" / "flights.jsgf"
TRIP = "<city> = Boston | New York;"


def parse(body, text, rest=""):
    return Grammar(f"public <a> = {body}; {rest}").parse(text)


@pytest.mark.parametrize("dots", ["...", "\u2026", "....", " ... "])
def test_a_wildcard_stands_for_any_words_or_none(dots):
    grammar = Grammar(f"public <trip> = {dots}to <city>{{to}}{dots}; {TRIP}")
    for text in "to New York", "um I want to go to New York", "to new york if you can":
        assert grammar.parse(text) == {"template": "trip", "to": "New York"}
    assert grammar.parse("from Boston") is None


def test_parts_come_in_any_order_and_only_the_optional_ones_may_be_missing():
    grammar = Grammar("public <a> = (up | down) {way} && <1-9> {n} && [fast] {fast=true};")
    for words in itertools.permutations(["up", "two", "fast"]):
        assert grammar.parse(words) == {"way": "up", "n": 2, "fast": True}
    assert grammar.parse("two down") == {"n": 2, "way": "down"}
    assert [grammar.parse(text) for text in ("up fast", "up two down", "up then two")] == [None] * 3


def test_a_part_that_is_said_again_corrects_its_slot_but_a_repeat_makes_a_list():
    body = "go && [to <city> {to}] && [via (<city> {via})+] && ..."
    slots = parse(body, "go to Boston no to New York via Boston", TRIP)
    assert slots == {"template": "a", "to": "New York", "via": ["Boston"]}


def test_naming_the_template_never_comes_between_a_value_and_its_slot():
    grammar = Grammar(
        "public <a> = <1-99> {n} (up | left) ...; public <b> = <1-99> {m} (down | left) ...;"
        "public <c> = ((red | hot pink) [wine]) {c} ... | <digits> {d} stop;"
    )
    assert grammar.parse("twenty one up now") == {"n": 21, "template": "a"}
    assert grammar.parse("twenty down") == {"m": 20, "template": "b"}
    assert grammar.parse("two left") == {"n": 2, "template": "a"}
    assert grammar.parse("hot pink wine please") == {"c": "hot pink wine", "template": "c"}
    assert grammar.parse("oh four two stop") == {"d": "042", "template": "c"}


def test_the_template_that_explains_the_most_words_wins():
    flights = read_grammar(FLIGHTS)
    trip = {"to": "Denver", "from": "Boston"}
    said = "Um, I need to get to Denver from Boston, on Tuesday if possible"
    assert flights.parse(said) == trip | {"template": "flights", "day": "tuesday"}
    said = "a flight from Boston to Denver, how much is that"
    assert flights.parse(said) == trip | {"template": "fares"}
    assert flights.parse("good gracious") is None
    assert len({sentence.slots["template"] for sentence in flights.samples(300)}) == 8


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("say (... now) {what}", "cannot fill a slot"),
        ("(up && down) {what}", "a tag each"),
        ("go {template} ...", "rename yours"),
        (" && ".join("abcdef"), "at most 5"),
        ("up && ", "expected a word"),
        ("...", "no sentence with a word"),
        ("0...100", "is no range"),
    ],
)
def test_a_misused_wildcard_or_any_order_is_explained(body, problem):
    with pytest.raises(GrammarError, match=problem):
        Grammar(f"public <a> = {body};")


@pytest.mark.parametrize(
    ("rule", "text", "value"),
    [
        ("number", "sixteen ten", 1610),
        ("number", "nineteen oh five", 1905),
        ("number", "sixteen hundred and ten", 1610),
        ("number", "one twenty five", 125),
        ("amount", "one oh one point five", 101.5),
        ("amount", "two and a half", 2.5),
        ("amount", "a hundred and three quarters", 100.75),
        ("amount", "point two five", 0.25),
    ],
)
def test_numbers_are_understood_as_people_say_them(rule, text, value):
    assert parse(f"<{rule}> {{n}}", text) == {"n": value}


def test_a_range_has_just_its_own_numbers_in_pairs():
    draw = random.Random(0)
    for _ in range(12):
        low = draw.randrange(draw.choice([200, 2500]))
        high = low + draw.randrange(draw.choice([15, 1200]))
        grammar = Grammar(f"public <a> = <{low}-{high}> {{n}};")
        for number in *range(low - 12, low + 12), *range(high - 12, high + 12):
            first, rest = divmod(number, 100)
            if first > 0 and rest:
                slots = grammar.parse(f"{cardinal(first)} {'oh ' * (rest < 10)}{cardinal(rest)}")
                assert slots == ({"n": number} if low <= number <= high else None)


def test_words_that_must_follow_take_no_room_in_the_event():
    grammar = Grammar("public <a> = " + "(a little bit of | some) milk and " * 6 + "that is all;")
    assert grammar.lengths() == "Its longest sentence has 39 words, and fits."
    assert grammar.fitting() == 6
