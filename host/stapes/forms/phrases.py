"""Decides what people say for a label or an option, from its text and its data-say."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from stapes.errors import StapesError
from stapes.grammar import Grammar
from stapes.grammar.syntax import GrammarError, parse
from stapes.vocabulary.pronounce import Pronounced, pronounce

MAX_WORDS = 8  # nobody would say a longer label
_MAX_SAY_LETTERS, _SHOWN = 2000, 8

# Each pattern in a label is replaced in turn, so that what is left can be read aloud.
_READ_AS = {
    r"\(.*?\)|\[.*?\]": " ",
    r"(?i)[\s*:,-]+(required|optional)\W*$": "",
    r"[:?]\s.*": "",
    r"(?i)\bn/a\b": "not applicable",
    r"(?i)\bno\.(?=\s*(\d|of\b|$))(?<!^no\.)|^no\.(?= \w)|#": " number ",
    r"(?<=\d)\s*[-\u2013]\s*(?=[$£€]?\d)": " to ",
    r"(?<![\d/])1/2\b": "half",
    r"(?<![\d/])1/4\b": "quarter",
    r"(?<![\d/])3/4\b": "three quarters",
    r"\s*/\s*": " or ",
    r"<\s*(?=[$£€]?\d)": " under ",
    r">\s*(?=[$£€]?\d)": " over ",
    r"[^\w\s%&+@°$£€.,:'\u2019-]|_": " ",
}
_DEFINITION = re.compile(r"\s*(?:public\s+)?<[^<>]*>\s*=(.*?);?\s*", re.DOTALL)


class Phrase(NamedTuple):
    """One way to name something."""

    text: str  # as it is shown to people
    rule: str  # as JSGF
    sounds: tuple[Pronounced, ...]


def phrases(text: str, says: Iterable[str] = ()) -> list[Phrase]:
    """Return the ways to say a label or an option. There are none if it cannot be read aloud."""
    found = [phrase] if (phrase := plain(text)) else []
    for say in says:
        if re.search(r"[][()<>{}]", say):
            rule, grammar = checked_rule(say)
            texts = [own.words.replace("_", " ") for own in grammar.samples(_SHOWN)]
            found.append(Phrase(min(texts, key=len), rule, tuple(map(pronounce, texts))))
        else:
            ways = filter(str.strip, re.split(r"[|,;\n]", _limited(say).replace('"', "")))
            found += map(_as_typed, ways)
    return found


@lru_cache(20_000)
def plain(text: str) -> Phrase | None:
    """Return the part of a label that people would say, without asides such as "(required)"."""
    short = text[:_MAX_SAY_LETTERS]
    for pattern, replacement in _READ_AS.items():
        changed = re.sub(pattern, replacement, short)
        short = changed if re.search(r"[^\W_]", changed) else short
    try:
        phrase = _as_typed(short.strip(" .,:")) if len(short.split()) <= MAX_WORDS else None
    except StapesError:
        return None
    return phrase if phrase and len(phrase.sounds[0].spellings[0]) <= 2 * MAX_WORDS else None


def is_value_rule(say: str) -> bool:
    """A control's data-say describes its value if it uses a rule or a tag, and else its label."""
    return bool(re.search(r"[<{]", say))


@lru_cache(1000)
def checked_rule(say: str) -> tuple[str, Grammar]:
    """Return a data-say's JSGF in a form that is safe inside another rule, and its grammar."""
    whole = _DEFINITION.fullmatch(_limited(say))
    rule = f"(\n{whole[1] if whole else say}\n)"
    text = f"public <said> = {rule} {{said}};"
    try:
        source = parse(f"<said> = {rule[1:-1]};")
        if len(source.rules) > 1 or source.imports:
            raise GrammarError(None, "it may hold only one rule")
        grammar = Grammar(text)
    except GrammarError as error:
        problem = str(error).partition(": ")[2]
        raise StapesError(f'data-say="{say[:60]}" is no JSGF rule: {problem}') from error
    if grammar.has_wildcard or any(
        isinstance(s.slots.get("said"), dict) for s in grammar.samples(30)
    ):
        raise StapesError(
            f'data-say="{say[:60]}" must give one value: leave out wildcards, dates and times, '
            "and write tags as {=value}"
        )
    return rule, grammar


def _as_typed(text: str) -> Phrase:
    text = " ".join(text.split())
    return Phrase(text, '"' + text.replace("\\", " ") + '"', (pronounce(text),))


def _limited(say: str) -> str:
    if len(say) > _MAX_SAY_LETTERS:
        raise StapesError(f"a data-say may have {_MAX_SAY_LETTERS:,} characters: shorten it")
    return say
