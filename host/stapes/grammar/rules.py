"""Finds the rule that a name stands for: the grammar's own, a ready one, or a range."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from stapes.grammar import ranges
from stapes.grammar.syntax import (
    Choice,
    GrammarError,
    Part,
    Reference,
    Rule,
    Source,
    Tagged,
    inside,
    parse,
    walk,
)
from stapes.grammar.tags import meaning
from stapes.vocabulary.text_files import hint

SLOTS, VALUES = "slots", "values"

_END = r"(\d{1,9})(st|nd|rd|th)?"
_RANGE = re.compile(rf"(?:number\s*)?{_END}\s*(?:-|\u2013|\.\.|to)\s*{_END}", re.ASCII)


class Found(NamedTuple):
    name: str
    body: Part
    ready: bool


class Rules:
    """A grammar's rules, checked."""

    def __init__(self, source: Source) -> None:
        self._own = source.rules
        self.public = [
            Reference(name, rule.line) for name, rule in self._own.items() if rule.public
        ]
        if not self.public:
            raise GrammarError(None, "no rule is public: write one as public <lamp> = on | off;")
        for wanted in source.imports:
            if wanted.name != "stapes.*" and not _ready(wanted.name.split(".")[-1]):
                problem = f"<{wanted.name}> is no ready rule: copy what you need into this file"
                raise GrammarError(wanted.line, problem)

        users: dict[str, set[str]] = {name: set() for name in self._own}
        for name, rule in self._own.items():
            for part in walk(rule.body):
                if isinstance(part, Reference) and not (found := self.find(part)).ready:
                    users[found.name].add(name)
        self._holds = dict.fromkeys(self._own, frozenset[str]())
        self._ending: set[str] = set()
        waiting = set(self._own)
        while waiting:
            waiting = {user for name in waiting if self._learn(name) for user in users[name]}
        for name, rule in self._own.items():
            if name not in self._ending and self._reaches_itself(name, users):
                problem = "never ends, as its recursion has no way out: repeat with + or *"
                raise GrammarError(rule.line, f"<{name}> {problem}")

    def find(self, reference: Reference, from_ready: bool = False) -> Found:
        name = reference.name
        if from_ready and name in _library():
            return Found(name, _library()[name].body, True)
        if name in self._own and not from_ready:
            return Found(name, self._own[name].body, False)
        if span := _RANGE.fullmatch(name):
            low, high, ordinal = int(span[1]), int(span[3]), bool(span[2] or span[4])
            least, most = (1, ranges.MAX_ORDINAL) if ordinal else (0, ranges.MAX_NUMBER)
            if not least <= low <= high <= most:
                problem = f"<{name}> must go upwards, and stay within {least} to {most:,}"
                raise GrammarError(reference.line, problem)
            return Found("ordinal" if ordinal else "number", _range(low, high, ordinal), True)
        if "." in name:
            return self.find(Reference(name.split(".")[-1], reference.line))
        if found := _ready(name):
            return found
        names = [*self._own, *(name for name, rule in _library().items() if rule.public)]
        raise GrammarError(reference.line, f"there is no rule <{name}>{hint(name, names)}")

    def line(self, name: str) -> int:
        return self._own[name].line

    def holds(self, part: Part) -> frozenset[str]:
        """Whether a part of the grammar's own rules has SLOTS in it, and whether VALUES."""
        if isinstance(part, Reference):
            found = self.find(part)
            return frozenset([VALUES]) if found.ready else self._holds[found.name]
        own = [SLOTS if meaning(part).slot else VALUES] if isinstance(part, Tagged) else []
        return frozenset(own).union(*map(self.holds, inside(part)))

    def _learn(self, name: str) -> bool:
        """Work out what a rule holds and whether it ends, and say whether that is news."""
        known = self._holds[name], name in self._ending
        holds, ends = self.holds(self._own[name].body), self._ends(self._own[name].body)
        self._holds[name] = holds
        self._ending.update([name] * ends)
        return (holds, ends) != known

    def _ends(self, part: Part) -> bool:
        if isinstance(part, Reference):
            found = self.find(part)
            return found.ready or found.name in self._ending
        ends = map(self._ends, inside(part))
        return any(ends) if isinstance(part, Choice) and part.parts else all(ends)

    def _reaches_itself(self, name: str, users: dict[str, set[str]]) -> bool:
        reached, fresh = set(), {name}
        while fresh := {user for used in fresh for user in users[used]} - reached:
            reached |= fresh
        return name in reached


@cache
def _library() -> dict[str, Rule]:
    return parse(Path(__file__).with_suffix(".jsgf").read_text(encoding="utf-8")).rules


def _ready(name: str) -> Found | None:
    """<yes_no> may be written <YesNo> or <yes/no>."""
    wanted = re.sub(r"[\W_]", "", name.lower())
    for own, rule in _library().items():
        if rule.public and own.replace("_", "") == wanted:
            return Found(own, rule.body, True)
    return None


@cache
def _range(low: int, high: int, ordinal: bool) -> Part:
    text = (ranges.ordinals if ordinal else ranges.cardinals)(low, high)
    return parse(f"<range> = {text} {{as number}};").rules["range"].body
