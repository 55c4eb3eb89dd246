"""Reads the text of JSGF as rules."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

MAX_NESTING = 50


class GrammarError(Exception):
    def __init__(self, line: int | None, problem: str) -> None:
        super().__init__(f", line {line}: {problem}" if line else f": {problem}")


@dataclass(frozen=True, eq=False)
class Token:
    text: str
    line: int


@dataclass(frozen=True, eq=False)
class Reference:
    name: str
    line: int


@dataclass(frozen=True, eq=False)
class Series:
    parts: tuple["Part", ...]


@dataclass(frozen=True, eq=False)
class Choice:
    parts: tuple["Part", ...]
    weights: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Repeat:
    """Once or more."""

    part: "Part"


@dataclass(frozen=True, eq=False)
class Tagged:
    part: "Part"
    tag: str
    line: int


Part = Token | Reference | Series | Choice | Repeat | Tagged
_NOTHING = Series(())


class Rule(NamedTuple):
    body: Part
    public: bool
    line: int


class Source(NamedTuple):
    rules: dict[str, Rule]
    imports: list[Reference]


class _Lexeme(NamedTuple):
    kind: str  # a group of _LEXEME, or the sign itself
    text: str
    line: int


_LEXEME = re.compile(
    r"""\s+|//[^\n]*|/\*.*?\*/|(?i:\#\s*JSGF)[^;\n]*;?|\#(?=\s)[^\n]*
    |<(?P<rule>[^<>\n;]*)>
    |\{(?P<tag>[^{}]*)\}
    |"(?P<quoted>(?:[^"\\\n]|\\.)*)"
    |/\ *(?P<weight>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[fF]?\ */
    |(?P<word>[^\s;=|*+<>()\[\]{}/"]+)
    |(?P<sign>.)""",
    re.VERBOSE | re.DOTALL,
)
_STRAY = {
    "<": "a rule's name has no > after it",
    "{": "a tag has no } after it",
    '"': "a quotation mark has no other on its line",
    "/": "a / starts neither a weight, as in /5/, nor a whole comment. Part choices with |",
}
_CLOSERS = {"(": ")", "[": "]"}


def inside(part: Part) -> tuple[Part, ...]:
    if isinstance(part, Series | Choice):
        return part.parts
    return (part.part,) if isinstance(part, Repeat | Tagged) else ()


def walk(part: Part) -> Iterator[Part]:
    yield part
    for inner in inside(part):
        yield from walk(inner)


def parse(text: str) -> Source:
    return _Parser(text).source()


def _lexemes(text: str) -> Iterator[_Lexeme]:
    line = last = 1
    for found in _LEXEME.finditer(re.sub("[\u201c\u201d\u201e]", '"', text)):
        if found[0] in _STRAY:
            raise GrammarError(line, _STRAY[found[0]])
        if kind := found.lastgroup:
            yield _Lexeme(found[0] if kind == "sign" else kind, found[kind].strip(), line)
            last = line
        line += found[0].count("\n")
    yield _Lexeme("end", "", last)


def _optional(part: Part) -> Part:
    return Choice((part, _NOTHING), (1, 1))


class _Parser:
    def __init__(self, text: str) -> None:
        self._lexemes, self._at = list(_lexemes(text)), 0

    def source(self) -> Source:
        source = Source({}, [])
        while self._next.kind != "end":
            if self._take("word", "grammar"):
                self._need("word", "the grammar's name")
            elif self._take("word", "import"):
                source.imports.append(Reference(*self._need("rule", "a rule's name")[1:]))
            elif self._next.kind != ";":
                public = bool(self._take("word", "public"))
                _, name, line = self._need("rule", "a rule, such as public <lamp> = on | off;")
                if name in source.rules:
                    first = source.rules[name].line
                    raise GrammarError(line, f"<{name}> is on line {first} too: join them with |")
                self._need("=", f"= after <{name}>")
                source.rules[name] = Rule(self._choice(0), public, line)
            if self._next.kind in (")", "]", "}", ">"):
                self._fail(f"this {self._next.text} closes nothing")
            if not self._take(";"):
                raise GrammarError(self._lexemes[self._at - 1].line, "a ; is missing at the end")
        return source

    def _choice(self, depth: int) -> Part:
        parts, weights = [], []
        while not parts or self._take("|"):
            weight = self._take("weight")
            weights.append(float(weight.text) if weight else 1)
            if math.isinf(weights[-1]):
                self._fail("a weight is too large")
            parts.append(self._series(depth))
        return parts[0] if weights == [1] else Choice(tuple(parts), tuple(weights))

    def _series(self, depth: int) -> Part:
        parts = []
        while self._next.kind in ("word", "quoted", "rule", *_CLOSERS) and not self._at_a_rule():
            parts.append(self._item(depth))
        if self._next.kind == "weight":
            self._fail("a weight goes at the start of a choice, as in /5/ on | /1/ off")
        if self._next.kind == "=":
            self._fail("= goes only after a rule's name, or in a tag such as {room=1}")
        if not parts:
            tag = self._next.kind == "tag"
            self._need("word", "words before the tag, as in on {state}" if tag else "a word")
        return parts[0] if len(parts) == 1 else Series(tuple(parts))

    def _item(self, depth: int) -> Part:
        kind, text, line = self._need(self._next.kind, "")
        if kind in _CLOSERS:
            self._check_depth(depth)
            part = self._choice(depth + 1)
            if not self._take(_CLOSERS[kind]):
                raise GrammarError(line, f"a {kind} has no {_CLOSERS[kind]} after it")
            part = _optional(part) if kind == "[" else part
        elif kind == "rule":
            part = {"NULL": _NOTHING, "VOID": Choice((), ())}.get(text) or Reference(text, line)
        elif kind == "word" and re.search(r"(?<!\d),|,(?!\d)", text):
            raise GrammarError(line, f'"{text}" has a comma: leave it out, or part choices with |')
        else:
            part = Token(text, line)
        while mark := self._take("tag") or self._take("+") or self._take("*"):
            self._check_depth(depth := depth + 1)
            part = Tagged(part, mark.text, mark.line) if mark.kind == "tag" else Repeat(part)
            part = _optional(part) if mark.kind == "*" else part
        return part

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_NESTING:
            self._fail(f"brackets and tags are nested more than {MAX_NESTING} deep")

    def _at_a_rule(self) -> bool:
        """Whether the next rule starts here, because a semicolon was forgotten."""
        at = self._at + (self._next[:2] == ("word", "public"))
        return [lexeme.kind for lexeme in self._lexemes[at : at + 2]] == ["rule", "="]

    @property
    def _next(self) -> _Lexeme:
        return self._lexemes[self._at]

    def _take(self, kind: str, text: str | None = None) -> _Lexeme | None:
        found = self._next
        if found.kind != kind or text not in (None, found.text.lower()):
            return None
        self._at += 1
        return found

    def _need(self, kind: str, wanted: str) -> _Lexeme:
        found = f'"{self._next.text[:40]}"' if self._next.kind != "end" else "the end of the file"
        return self._take(kind) or self._fail(f"found {found}, and expected {wanted}")

    def _fail(self, problem: str) -> NoReturn:
        raise GrammarError(self._next.line, problem)
