"""What can be said to each kind of field, and the value that it gives."""

import random
from fractions import Fraction

import pytest

from benchmarks.inspection import EXAMPLE, sayings
from spoken_forms import form_of, slots

DATE = "type=date min=1999-01-01 max=2030-12-31"


def value(attributes, text):
    found = slots(f"<label>Size <input name=a {attributes}></label>", f"size {text}")
    return found and found["a"]


@pytest.mark.parametrize(
    ("attributes", "text", "expected"),
    [
        ("type=number min=20 max=60", "thirty two", 32),
        ("type=number min=20 max=60", "sixty one", None),
        ("type=number min=20 max=60", "nineteen", None),
        ("type=number min=-40 max=50", "minus fifteen", -15),
        ("type=number min=0 max=10 step=0.5", "three and a half", 3.5),
        ("type=number min=0 max=10 step=0.5", "three point four", None),
        ("type=number min=0 max=2 step=any", "one point oh five", 1.05),
        ("type=number min=0 max=100 step=25", "seventy five", 75),
        ("type=number min=0 max=100 step=25", "seventy", None),
        ("type=number min=ten max=''", "two thousand and five", 2005),
        ("type=range", "one hundred", 100),
        (DATE, "May third twenty twenty six", "2026-05-03"),
        (DATE, "the thirty first of December nineteen ninety nine", "1999-12-31"),
        (DATE, "June first two thousand", "2000-06-01"),
        (DATE, "June first twenty thirty one", None),
        ("type=month", "March twenty oh nine", "2009-03"),
        ("type=time", "seven thirty p.m.", "19:30"),
        ("type=datetime-local", "May third twenty ten at nine oh five a.m.", "2010-05-03T09:05"),
        ("type=tel", "oh one two", "012"),
        (r"pattern=\d{4}", "alpha", None),
        ("", "alpha B. one two x-ray", "AB12X"),
        ("", "one O. one", "101"),
        ("", "J. O. E.", "JOE"),
        ("pattern=[a-z]+", "kilo M.", "km"),
        ("type=email", "alpha at bravo dot charlie one", "a@b.c1"),
        ("data-say='small {=S} | very large {=XL}'", "very large", "XL"),
        ("type=number data-say='<1-5> | dozen {=12}'", "dozen", 12),
    ],
)
def test_a_value_is_written_as_the_form_would_send_it(attributes, text, expected):
    assert value(attributes, text) == expected


@pytest.mark.parametrize("seed", range(6))
def test_every_number_on_a_step_can_be_said_and_none_far_past_the_limits(seed):
    draw = random.Random(seed)
    step = Fraction(draw.choice(["1", "5", "0.5", "0.25", "0.1", "2.5"]))
    least, count = Fraction(draw.randint(-60, 60), draw.choice([1, 2])), draw.randint(1, 150)
    limits = f"type=number min={float(least)} max={float(least + count * step)} step={float(step)}"

    def heard(number):
        return value(limits, "minus " * (number < 0) + f"{abs(float(number)):g}")

    for number in (least + step * n for n in (0, count, *draw.choices(range(count), k=20))):
        assert heard(number) == float(number)
    assert heard(least - 10) is None and heard(least + count * step + 10) is None


TWO_PARTS = """<form><fieldset><legend>Engine</legend>
<label>Oil level (required): <select name=oil data-say="dipstick">
<option value="">Choose<option value=l data-say="too little, nearly dry">Low<option>O.K.
<option disabled>Gone</select></label>
<label>Revs <input name=revs type=number max=9></label>
<label><input type=checkbox name=extra value=belt> Belt</label>
<label><input type=checkbox name=extra value=hose> Hose</label></fieldset>
<fieldset><legend>Cabin</legend><label>Seats <input name=seats type=number max=9></label>
<label>Horn <input name=horn type=checkbox></label></fieldset></form>"""


@pytest.mark.parametrize(
    ("focus", "text", "expected"),
    [
        (1, "oil level low", {"oil": "l"}),
        (1, "dipstick nearly dry", {"oil": "l"}),
        (1, "oil level choose", None),
        (1, "oil level gone", None),
        (1, "oil level", {"@focus": "oil"}),
        (1, "five", {"@value": 5}),
        (1, "low", None),
        (0, "low", {"oil": "l"}),
        (1, "hose yes", {"extra": "hose", "@field": 3}),
        (1, "belt no", {"extra": None, "@field": 2}),
        (1, "seats five", None),
        (4, "seats five", {"seats": 5}),
        (1, "go to cabin", {"@focus": "seats"}),
        (5, "what can I say", {"@command": "what can i say"}),
    ],
)
def test_what_is_heard_depends_on_the_section_and_the_focus(focus, text, expected):
    assert slots(TWO_PARTS, text, focus) == expected


def test_an_option_may_be_said_with_a_british_vowel():
    form = form_of("<select name=a><option>Pass<option>Car<option>Carry<option>Van</select>")
    words = form.grammars["form"].words
    assert ("P", "AA", "S") in words["pass"] and ("K", "AA") in words["car"]
    assert all("R" in way for way in words["carry"]) and words["van"] == (("V", "AE", "N"),)


def test_the_text_of_a_page_is_never_read_as_jsgf():
    html = """<label>Left | right; <b>&lt;x&gt;</b> *<select name='a"}; b'>
    <option value='{x=1}"'>Up {y=2}<option value=__proto__>Down + "out"</select></label>"""
    (field,) = form_of(html).fields
    for option, ways in field.value.choices:
        assert slots(html, f"{field.names[0].text} {ways[0].text}") == {'a"}; b': option.value}


def test_whatever_an_inspector_says_is_in_the_examples_grammar():
    html = (EXAMPLE / "index.html").read_text(encoding="utf-8")
    names = [own.field.name for own in form_of(html).fields]
    for saying in sayings(200, seed=1):
        ((name, heard),) = slots(html, saying.text, names.index(saying.focus)).items()
        if name != "@command":  # the page gives "yes" and "no" to a check box
            assert name in (saying.name, "@value")
            assert heard == saying.value or f"{heard:g}" == saying.value
