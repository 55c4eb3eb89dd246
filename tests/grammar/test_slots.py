"""What tags and ready rules give."""

import random

import pytest

from stapes.grammar import Grammar
from stapes.vocabulary.numbers import cardinal, ordinal


def grammar(body, rules=""):
    return Grammar(f"public <all> = {body};\n{rules}")


@pytest.mark.parametrize(
    ("body", "said", "slots"),
    [
        ("<number> {minutes} minutes", "twenty five minutes", {"minutes": 25}),
        ("(<number> minutes) {m}", "25 minutes", {"m": 25}),
        ("wait <number>", "wait zero", {"number": 0}),
        ("(on | off) {state}", "off", {"state": "off"}),
        ("(living room | TV) {at}", "living room", {"at": "living room"}),
        ("(living room | TV) {at}", "t v", {"at": "TV"}),
        ("(25 | BBC 1) {channel}", "twenty five", {"channel": 25}),
        ("(25 | BBC 1) {channel}", "b b c one", {"channel": "BBC 1"}),
        ("kitchen {room=1} | hall {room=2}", "hall", {"room": 2}),
        ("go {a=start} {b=-1.5} {c=true} {d='7'}", "go", dict(a="start", b=-1.5, c=True, d="7")),
        ("go {a=007} {b=100000}", "go", {"a": "007", "b": 100000}),
        ("([the] ((red | ruby) {=red} | blue)) {hue}", "the ruby", {"hue": "red"}),
        ("([the] ((red | ruby) {=red} | blue)) {hue}", "the blue", {"hue": "blue"}),
        ("go [<number>] {speed}", "go", {}),
        ("(<digit> {d})+", "four", {"d": [4]}),
        ("<digit>+ {d}", "four oh", {"d": [4, 0]}),
        ("(up | down)+ {moves}", "up up down", {"moves": "up up down"}),
        ("(up | down) {moves}+", "up down", {"moves": ["up", "down"]}),
        ("<digit> {n} [and <digit> {n}]", "one", {"n": [1]}),
        ("(<letter> <digits>) {seat}", "c one two", {"seat": "C12"}),
        ("(<0-9> {x} by <0-9> {y}) {size}", "two by six", {"size": {"x": 2, "y": 6}}),
        ("<number> {n} | <digits> {d}", "five", {"n": 5}),
        ("<number> {n} | <digits> {d}", "five five", {"d": "55"}),
        ("<digits>", "oh zero seven", {"digits": "007"}),
        ("<pin4>", "one two three", None),
        ("<pin6> {pin}", "oh one two three four five", {"pin": "012345"}),
        ("<spelling>", "a i z", {"spelling": "AIZ"}),
        ("<yes/no> {sure}", "no", {"sure": False}),
        ("<amount>", "twelve dollars and five cents", {"amount": 12.05}),
        ("<amount>", "a hundred and one point five", {"amount": 101.5}),
        ("<amount>", "fifty pence", {"amount": 0.5}),
        ("<date>", "the 3rd of may", {"date": {"month": 5, "day": 3}}),
        ("(on <date>) {d}", "on june 21st 1905", {"d": {"month": 6, "day": 21, "year": 1905}}),
        ("<date> {d}+", "may 1st may 2nd", {"d": [dict(month=5, day=1), dict(month=5, day=2)]}),
    ],
)
def test_tags_fill_slots(body, said, slots):
    found = grammar(body).parse(said)
    assert found == slots
    assert all(type(found[name]) is type(value) for name, value in (slots or {}).items())


def test_a_value_with_no_slot_goes_under_its_rules_name():
    assert grammar("to <room>", "<room> = hall {1} | loft {2};").parse("to loft") == {"room": 2}


def test_right_recursion_repeats():
    moves = grammar("<moves> stop", "<moves> = (up | down) {move} [then <moves>];")
    assert moves.parse("up then down then up stop") == {"move": ["up", "down", "up"]}
    assert moves.longest is None


def test_a_grammars_own_rule_takes_the_place_of_a_ready_one_but_not_inside_others():
    own = grammar("<number> {n} | <time>", "<number> = many; <hour> = never;")
    assert own.parse("many") == {"n": "many"}
    assert own.parse("six") == {"time": {"hour": 6, "minute": 0}}


@pytest.mark.parametrize(
    ("said", "hour", "minute"),
    [
        ("7:05 pm", 19, 5),
        ("twelve thirty a.m.", 0, 30),
        ("12 pm", 12, 0),
        ("half past six", 6, 30),
        ("a quarter to one", 12, 45),
        ("ten to twelve p.m.", 11, 50),
        ("twenty five to eight p.m.", 19, 35),
        ("twenty three fifty nine", 23, 59),
        ("twenty ten", 20, 10),
        ("midnight", 0, 0),
    ],
)
def test_a_time_is_on_the_24_hour_clock(said, hour, minute):
    assert grammar("<time>").parse(said) == {"time": {"hour": hour, "minute": minute}}


@pytest.mark.parametrize("seed", range(12))
def test_a_range_has_its_numbers_and_no_others(seed):
    generator = random.Random(seed)
    top = 10 ** (seed % 6 + 1)
    low, high = sorted(generator.randrange(top) for _ in range(2))
    ranged = grammar(f"<{low}-{high}>")
    near = [max(end + step, 0) for end in (low, high) for step in (-1, 0, 1)]
    rounded = [generator.randrange(top) // size * size for size in (1, 10, 100, 1000) * 10]
    for number in near + rounded:
        said = cardinal(number, generator.choice(["", "and "]))
        assert ranged.parse(said) == ({"number": number} if low <= number <= high else None)


def test_ordinals_have_their_values():
    days = grammar("<1st-31st>")
    found = [days.parse(ordinal(cardinal(day))) for day in range(1, 33)]
    assert found == [{"ordinal": day} for day in range(1, 32)] + [None]
