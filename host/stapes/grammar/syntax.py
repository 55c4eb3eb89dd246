"""Parses JSGF text into a syntax tree for each rule."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, NoReturn

MAX_NESTING = 50
MAX_LISTED_NUMBERS = 1000


class Line(NamedTuple):
    number: int
    file: str = ""  # for an imported file, its path from the grammar's folder

    def __str__(self) -> str:
        return f"line {self.number}" + f" of {self.file}" * bool(self.file)


class GrammarError(Exception):
    """A mistake in a grammar. Its message is written to follow the name of the grammar's file."""

    def __init__(self, line: Line | None, problem: str) -> None:
        super().__init__(f", {line}: {problem}" if line else f": {problem}")


@dataclass(frozen=True, eq=False)
class Token:
    text: str
    line: Line


@dataclass(frozen=True, eq=False)
class Reference:
    name: str
    line: Line


@dataclass(frozen=True, eq=False)
class Series:
    parts: tuple["Part", ...]


@dataclass(frozen=True, eq=False)
class Choice:
    parts: tuple["Part", ...]
    weights: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Repeat:
    """A part that occurs once or more."""

    part: "Part"


@dataclass(frozen=True, eq=False)
class AnyOrder:
    """Parts that are joined by &&."""

    parts: tuple["Part", ...]
    line: Line


@dataclass(frozen=True, eq=False)
class Wildcard:
    """Any speech at all. The parser makes it optional, as ... may also stand for none."""

    line: Line


@dataclass(frozen=True, eq=False)
class Tagged:
    part: "Part"
    tag: str
    line: Line
    substitution: bool = False  # written as on:1


Part = Token | Reference | Series | Choice | AnyOrder | Repeat | Wildcard | Tagged
_NOTHING = Series(())


class Rule(NamedTuple):
    body: Part
    public: bool
    line: Line


class Source(NamedTuple):
    rules: dict[str, Rule]
    imports: list[Reference]


class _Lexeme(NamedTuple):
    kind: str  # the name of a group in _LEXEME, or the punctuation mark itself
    text: str
    line: Line


_LEXEME = re.compile(
    r"""\s+|//[^\n]*|/\*.*?\*/|(?i:\#\s*JSGF)[^;\n]*;?|\#(?=\s)[^\n]*
    |<(?P<rule>[^<>\n;]*)>
    |\{(?P<tag>[^{}]*)\}
    |"(?P<quoted>(?:[^"\\\n]|\\.)*)"
    |/\ *(?P<weight>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[fF]?\ */
    |(?<=[)\]>"])(?P<output>:[^\s;=|*+<>()\[\]{}/"]*)
    |(?P<wildcard>(?<!\d)(?:\.{3,}|\u2026)(?![-\d]))
    |(?P<word>(?:(?!&&|(?<![\d.])(?:\.{3}|\u2026)(?![-\d]))[^\s;=|*+<>()\[\]{}/"])+)
    |(?P<sign>&&|.)""",
    re.VERBOSE | re.DOTALL,
)
_STRAY = {
    "<": "a rule's name has no > after it",
    "{": "a tag has no } after it",
    '"': "a quotation mark has no other on its line",
    "/": "a / starts neither a weight, as in /5/, nor a whole comment. Part choices with |",
}
_CLOSERS = {"(": ")", "[": "]"}
_ITEMS = ("word", "quoted", "rule", "wildcard", *_CLOSERS)
# Rhasspy's additions to JSGF: 0..100 or 0..100,5 is a range, and on:1 gives a word a value.
_RANGE = re.compile(r"(-?\d{1,9})\.\.(-?\d{1,9})(?:,([1-9]\d{0,8}))?", re.ASCII)
_SUBSTITUTION = re.compile(r"((?:[^:]|(?<=\d):(?=\d\d))*+)(:.*)")  # 7:05 is a time
_NOT_WORDS = {
    r"\d(\.\.|\u2026)|(\.\.|\u2026)-?\d|^\.\.$": "is no range: write one as 0..100 or 0..100,5",
    r"(?<!\d),|,(?!\d)": "has a comma: leave it out, or part choices with |",
    r"^\$[^\W\d]": "names a list that Stapes cannot see: write it as a rule, <room> = hall | den;",
    r"!\w": "has a converter: leave it out, since a value that looks like a number is one",
}


def inside(part: Part) -> tuple[Part, ...]:
    """Return the direct children of a part."""
    if isinstance(part, Series | Choice | AnyOrder):
        return part.parts
    return (part.part,) if isinstance(part, Repeat | Tagged) else ()


def walk(part: Part) -> Iterator[Part]:
    """Yield a part and all of its descendants."""
    yield part
    for inner in inside(part):
        yield from walk(inner)


def parse(text: str, file: str = "") -> Source:
    return _Parser(text, file).source()


def _lexemes(text: str, file: str) -> Iterator[_Lexeme]:
    line = last = Line(1, file)
    for found in _LEXEME.finditer(re.sub("[\u201c\u201d\u201e]", '"', text)):
        if found[0] in _STRAY:
            raise GrammarError(line, _STRAY[found[0]])
        if kind := found.lastgroup:
            yield _Lexeme(found[0] if kind == "sign" else kind, found[kind].strip(), line)
            last = line
        line = Line(line.number + found[0].count("\n"), file)
    yield _Lexeme("end", "", last)


def without_nothing(part: Part) -> Part | None:
    """Return what is inside an optional part's brackets, or None if the part is not optional.

    Tags after the brackets stay on it.
    """
    if isinstance(part, Tagged):
        return (inner := without_nothing(part.part)) and replace(part, part=inner)
    return part.parts[0] if isinstance(part, Choice) and part.parts[1:] == (_NOTHING,) else None


def _optional(part: Part) -> Part:
    return Choice((part, _NOTHING), (1, 1))


def _word(text: str, line: Line) -> Part:
    if span := _RANGE.fullmatch(text):
        return _numbers(span, line)
    if found := _SUBSTITUTION.fullmatch(text):
        return _substituted(_word(found[1], line) if found[1] else None, found[2], line)
    _check_word(text, line)
    return Token(text, line)


def _check_word(text: str, line: Line) -> None:
    for pattern, problem in _NOT_WORDS.items():
        if re.search(pattern, text):
            raise GrammarError(line, f'"{text[:40]}" {problem}')


def _numbers(span: re.Match[str], line: Line) -> Part:
    low, high, step = int(span[1]), int(span[2]), int(span[3] or 1)
    if low >= 0 and step == 1:
        return Reference(f"{low}..{high}", line)
    numbers = range(low, high + 1, step)
    if not 1 <= len(numbers) <= MAX_LISTED_NUMBERS:
        problem = f"must go upwards, through {MAX_LISTED_NUMBERS:,} numbers at most"
        raise GrammarError(line, f"{span[0]} {problem}")
    each = tuple(Tagged(Token(str(number), line), f"={number}", line) for number in numbers)
    return Choice(each, (1,) * len(each))


def _substituted(said: Part | None, output: str, line: Line) -> Part:
    """Return the tagged part for a substitution. `output` is the colon and the value after it."""
    if said is None or output == ":":
        raise GrammarError(
            line,
            "a colon goes between what is said and its value, with no space, as in on:1 or "
            "(living room):lounge. For a value of several words, write on {=full power}",
        )
    _check_word(output[1:], line)
    return Tagged(said, f"={output[1:]}", line, substitution=True)


class _Parser:
    def __init__(self, text: str, file: str) -> None:
        self._lexemes, self._at = list(_lexemes(text, file)), 0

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
                    raise GrammarError(line, f"<{name}> is on {first} too: join them with |")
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
            parts.append(self._any_order(depth))
        return parts[0] if weights == [1] else Choice(tuple(parts), tuple(weights))

    def _any_order(self, depth: int) -> Part:
        parts, line = [self._series(depth)], self._next.line
        while self._take("&&"):
            parts.append(self._series(depth))
        return AnyOrder(tuple(parts), line) if parts[1:] else parts[0]

    def _series(self, depth: int) -> Part:
        parts = []
        while self._next.kind in _ITEMS and not self._at_a_rule():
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
        elif kind == "wildcard":
            part = _optional(Wildcard(line))
        elif kind == "word":
            part = _word(text, line)
        else:
            part = Token(text, line)
        if output := self._take("output"):
            part = _substituted(part, output.text, output.line)
        while mark := self._take("tag") or self._take("+") or self._take("*"):
            self._check_depth(depth := depth + 1)
            part = Tagged(part, mark.text, mark.line) if mark.kind == "tag" else Repeat(part)
            part = _optional(part) if mark.kind == "*" else part
        return part

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_NESTING:
            self._fail(f"brackets and tags are nested more than {MAX_NESTING} deep")

    def _at_a_rule(self) -> bool:
        """Return whether the next rule starts here, which means that a semicolon was forgotten."""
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
