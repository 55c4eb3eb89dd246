"""Resolves a rule's name to the grammar's own rule, an imported or ready rule, or a range."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from stapes.grammar import ranges
from stapes.grammar.imports import Sources
from stapes.grammar.syntax import (
    Choice,
    GrammarError,
    Line,
    Part,
    Reference,
    Rule,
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
    """A grammar's rules, checked for unknown names, bad imports and endless recursion."""

    def __init__(self, sources: Sources) -> None:
        self._files, self._imported = sources
        self._own = {
            _full_name(file, name): rule
            for file, source in self._files.items()
            for name, rule in source.rules.items()
        }
        self.public = [
            Reference(name, rule.line)
            for name, rule in self._files[""].rules.items()
            if rule.public
        ]
        if not self.public:
            raise GrammarError(None, "no rule is public: write one as public <lamp> = on | off;")
        self._offers: dict[tuple[str, str], set[str]] = {}  # by the importing file and short name
        for source in self._files.values():
            for wanted in source.imports:
                self._import(wanted)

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
        """Return the rule that `reference` names.

        `from_ready` says that a ready rule refers to it.
        """
        name = reference.name
        if from_ready and name in _library():
            return Found(name, _library()[name].body, True)
        if not from_ready and (own := self._written(reference)):
            return Found(own, self._own[own].body, False)
        if span := _RANGE.fullmatch(name):
            low, high, ordinal = int(span[1]), int(span[3]), bool(span[2] or span[4])
            least, most = (1, ranges.MAX_ORDINAL) if ordinal else (0, ranges.MAX_NUMBER)
            if not least <= low <= high <= most:
                problem = f"<{name}> must go upwards, and stay within {least} to {most:,}"
                raise GrammarError(reference.line, problem)
            return Found("ordinal" if ordinal else "number", _range(low, high, ordinal), True)
        if name.startswith("stapes.") and (found := _ready(name.split(".")[-1])):
            return found
        if "." in name:
            return self.find(Reference(name.split(".")[-1], reference.line))
        if found := _ready(name):
            return found
        names = [
            *self._files[reference.line.file].rules,
            *(name for name, rule in _library().items() if rule.public),
        ]
        raise GrammarError(reference.line, f"there is no rule <{name}>{hint(name, names)}")

    def reachable(self) -> Iterator[Part]:
        """Yield the parts of the grammar's own rules that can be reached from the public ones."""
        waiting: list[Part] = [*self.public]
        seen: set[str] = set()
        while waiting:
            yield (part := waiting.pop())
            match part:
                case Reference():
                    found = self.find(part)
                    if not found.ready and found.name not in seen:
                        seen.add(found.name)
                        waiting.append(found.body)
                case Choice(parts, weights):
                    waiting += compress(parts, weights)
                case _:
                    waiting += inside(part)

    def line(self, name: str) -> Line:
        return self._own[name].line

    def short_name(self, name: str) -> str:
        """Return a rule's name as it is written in its own file."""
        return name.removeprefix(_full_name(self.line(name).file, ""))

    def holds(self, part: Part) -> frozenset[str]:
        """Return which of SLOTS and VALUES occur in a part of the grammar's own rules."""
        if isinstance(part, Reference):
            found = self.find(part)
            return frozenset([VALUES]) if found.ready else self._holds[found.name]
        own = [SLOTS if meaning(part).slot else VALUES] if isinstance(part, Tagged) else []
        return frozenset(own).union(*map(self.holds, inside(part)))

    def _import(self, wanted: Reference) -> None:
        grammar, _, name = wanted.name.rpartition(".")
        file = self._imported.get((wanted.line.file, grammar))
        if file is None:
            if wanted.name == "stapes.*" or _ready(name):
                return
            problem = (
                f"there is no {grammar.rpartition('.')[2]}.jsgf beside this grammar"
                if grammar and grammar != "stapes"
                else "a file's rules are imported as in import <rooms.*>;"
            )
            raise GrammarError(wanted.line, f"<{wanted.name}> is no ready rule, and {problem}")
        public = [own for own, rule in self._files[file].rules.items() if rule.public]
        for own in public if name == "*" else [name]:
            offers = self._offers.setdefault((wanted.line.file, own), set())
            offers.add(self._exported(file, own, wanted.line))

    def _written(self, reference: Reference) -> str | None:
        """Return the full name of the rule that is meant, if one of the grammar's files has it."""
        name, line = reference.name, reference.line
        if name in self._files[line.file].rules:
            return _full_name(line.file, name)
        grammar, _, last = name.rpartition(".")
        if (file := self._imported.get((line.file, grammar))) is not None:
            return self._exported(file, last, line)
        offers = sorted(self._offers.get((line.file, name), ()))
        if len(offers) > 1:
            problem = f"<{name}> is imported twice: write <{offers[0]}> or <{offers[1]}>"
            raise GrammarError(line, problem)
        return offers[0] if offers else None

    def _exported(self, file: str, name: str, line: Line) -> str:
        rules, shown = self._files[file].rules, file or "the importing grammar"
        if name not in rules:
            raise GrammarError(line, f"{shown} has no rule <{name}>{hint(name, rules)}")
        if not rules[name].public and file != line.file:
            raise GrammarError(line, f"<{name}> is private to {shown}: write public before it")
        return _full_name(file, name)

    def _learn(self, name: str) -> bool:
        """Update what a rule holds and whether it can end, and return whether either changed."""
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


def _full_name(file: str, rule: str) -> str:
    return f"{file.rpartition('.')[0].replace('/', '.')}.{rule}" if file else rule


@cache
def _library() -> dict[str, Rule]:
    return parse(Path(__file__).with_suffix(".jsgf").read_text(encoding="utf-8")).rules


def _ready(name: str) -> Found | None:
    """Find a ready rule, ignoring case and punctuation, so that <YesNo> finds <yes_no>."""
    wanted = re.sub(r"[\W_]", "", name.lower())
    for own, rule in _library().items():
        if rule.public and own.replace("_", "") == wanted:
            return Found(own, rule.body, True)
    return None


@cache
def _range(low: int, high: int, ordinal: bool) -> Part:
    text = (ranges.ordinals if ordinal else ranges.cardinals)(low, high)
    return parse(f"<range> = {text} {{as number}};").rules["range"].body
