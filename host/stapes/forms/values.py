"""Writes the JSGF for the values of one field, or says why the field cannot be spoken."""

import re
from collections.abc import Callable
from typing import NamedTuple

from stapes.errors import StapesError
from stapes.forms import quantities
from stapes.forms.page import Field, Option
from stapes.forms.phrases import Phrase, checked_rule, is_value_rule, phrases
from stapes.grammar.ranges import MAX_NUMBER
from stapes.grammar.symbol_table import MAX_GRAMMAR_WORDS
from stapes.toolchain.source import portable

_CHARACTERS: str = portable("form").CHARACTERS
NATO = (
    *("alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india", "juliet"),
    *("kilo", "lima", "mike", "november", "oscar", "papa", "quebec", "romeo", "sierra", "tango"),
    *("uniform", "victor", "whiskey", "x-ray", "yankee", "zulu"),
)
_UNSERVED = {
    "textarea": "it takes free text",
    "url": "a web address cannot be spelt out",
    "password": "a password should not be said aloud",
    "file": "a file cannot be chosen by voice",
    "color": "a colour cannot be chosen by voice",
    "week": "a week cannot be said",
}
_FEWEST_AS_RANGE = 13
_COUNTS = r"\{[\d,]*\}|[$^*+?()|]"  # what a pattern has besides the characters that it allows


class Value(NamedTuple):
    rule: str
    hint: str  # what to say, for people
    choices: tuple[tuple[Option, list[Phrase]], ...] = ()


def value_of(field: Field, numbered: Callable[[str | None], int]) -> Value:
    """Return the rule for a field, or raise `UnservedError`.

    `numbered` gives the number under which the ROM keeps a value that the form would send.
    """
    attributes, is_numeric = field.attributes, field.type in ("number", "range")
    if field.type == "password":
        raise UnservedError(_UNSERVED["password"])
    if own := next(filter(is_value_rule, field.says), None):
        rule, grammar = checked_rule(own)
        example = grammar.samples(1)[0].words.replace("_", " ")
        return Value(f"{rule} {{{'number' if is_numeric else 'text'}}}", f'such as "{example}"')
    if field.type in _UNSERVED:
        raise UnservedError(_UNSERVED[field.type])
    if field.type == "checkbox":
        return Value(
            f"yes {{option={numbered(field.sent)}}} | no {{option={numbered(None)}}}", "yes or no"
        )
    if field.type in ("select", "radio"):
        return _choice(field, numbered)
    try:
        if is_numeric:
            return Value(*quantities.number(attributes, field.type == "range"))
        if field.type in ("date", "month", "datetime-local"):
            rule, year = quantities.date(attributes, field.type != "month")
            day, time = " third" * (field.type != "month"), field.type == "datetime-local"
            hint = f'a date, such as "May{day} {year}{" at seven thirty p.m." * time}"'
            return Value(rule + f" at {quantities.TIME}" * time, hint)
    except StapesError as error:
        raise UnservedError(str(error)) from error
    if field.type == "time":
        return Value(quantities.TIME, 'a time, such as "seven thirty p.m."')
    return _characters(field)


class UnservedError(Exception):
    """A field cannot be filled in by voice. The message is the reason."""


def _choice(field: Field, numbered: Callable[[str | None], int]) -> Value:
    # An option with no value is a prompt, such as "Choose one".
    options = [own for own in field.options if own.value or field.type == "radio"]
    if span := _span(options):
        return Value(f"<{span[0]}-{span[-1]}> {{text}}", f"a number from {span[0]} to {span[-1]}")
    if not options:
        raise UnservedError(
            "it has no options. If a script adds them, save the page from a browser"
        )
    if len(options) > MAX_GRAMMAR_WORDS:
        raise UnservedError(
            f"it has {len(options):,} options, and a ROM holds {MAX_GRAMMAR_WORDS} words"
        )
    choices, taken = [], set()
    for place, option in enumerate(options, 1):
        ways = phrases(option.text, [option.say] * bool(option.say))
        ways = [own for own in ways if own.sounds[0].sounds not in taken] or phrases(
            f"option {place}"
        )
        taken |= {own.sounds[0].sounds for own in ways}
        choices.append((option, ways))
    rule = " | ".join(f"{either(ways)} {{option={numbered(own.value)}}}" for own, ways in choices)
    return Value(rule, ", ".join(ways[0].text for _, ways in choices), tuple(choices))


def either(ways: list[Phrase]) -> str:
    return f"({' | '.join(own.rule for own in ways)})"


def _span(options: list[Option]) -> range | None:
    """A long list of numbers in a row, such as years, takes far less ROM as a range."""
    plain = (own for own in options if own.value == own.text and not own.say)
    numbers = sorted(int(own.text) for own in plain if re.fullmatch("0|[1-9][0-9]{0,8}", own.text))
    if len(options) == len(numbers) >= _FEWEST_AS_RANGE and numbers[-1] <= MAX_NUMBER:
        span = range(numbers[0], numbers[-1] + 1)
        return span if len(span) == len({*numbers}) else None
    return None


def _characters(field: Field) -> Value:
    """A text field takes digits, letters or both, by its pattern and its kind of keyboard."""
    allowed = re.sub(_COUNTS, "", field.attributes.get("pattern", ""))
    kinds = {field.type, *(field.attributes.get(own) for own in ("inputmode", "autocomplete"))}
    if kinds & {"numeric", "tel"} or re.fullmatch(r"(\\d|[][\d-])+", allowed):
        return Value("(<digit> {characters})+", "digits, one by one")
    if "email" in kinds or re.search(r"(?i)e-?mail\W*(address\W*)?$", field.label):
        signs = {"at": "@", "dot": ".", "dash": "-", "underscore": "_"}
        return Value(_spelt(_letters(str.lower) | signs), 'letters, digits, "at" and "dot"')
    letters = _letters(str.upper) | {"space": " ", "dash": "-"}
    if re.fullmatch(r"(\[(a-z|A-Z|\\s|[ '-])+\])+", allowed):
        letters = letters if "A-Z" in allowed else letters | _letters(str.lower)
        return Value(_spelt(letters, has_digits=False), 'letters, such as "alpha bravo"')
    # The letter O sounds the same as "oh" for zero, so the characters around it decide.
    return Value(_spelt(letters | {"O.": "?"}), 'letters and digits, such as "alpha bravo one two"')


def _letters(case: Callable[[str], str]) -> dict[str, str]:
    return {said: case(word[0]) for word in NATO for said in (f"{word[0].upper()}.", word)}


def _spelt(characters: dict[str, str], has_digits: bool = True) -> str:
    ways = [f"{said} {{={_CHARACTERS.index(own)}}}" for said, own in characters.items()]
    return f"(({' | '.join(ways + ['<0-9>'] * has_digits)}) {{characters}})+"
