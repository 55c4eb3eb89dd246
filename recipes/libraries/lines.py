"""Lays out generated lines of C, and carries the source's comments over to them."""

import ast
import io
import textwrap
import tokenize
import unicodedata
from collections.abc import Iterable, Iterator

_WIDTH = 100
_INDENT = "    "
# A long line is broken before one of these. The earlier ones are preferred.
_BREAKS = (" ? ", " : ", " || ", " && ", "; ", ", ", " | ", " + ", " - ")


def indented(lines: Iterable[str]) -> list[str]:
    return [line and _INDENT + line for line in lines]


def comment(text: str) -> list[str]:
    """Return a comment line for each paragraph, in ASCII, which every compiler reads alike."""
    plain = unicodedata.normalize("NFKD", text.replace("²", "^2")).encode("ascii", "ignore")
    paragraphs = (" ".join(own.split()) for own in plain.decode().split("\n\n"))
    return [f"// {line}".rstrip(" \\") for line in "\n\n".join(paragraphs).splitlines()]


def text_of(lines: Iterable[str]) -> str:
    """Join lines into a file, and break those that are too long."""
    return "".join(f"{part}\n" for line in lines for part in _broken(line))


def _broken(line: str) -> Iterator[str]:
    margin = line[: len(line) - len(line.lstrip())]
    code, _, note = line.partition("//")
    if len(line) > _WIDTH and note:
        for own in textwrap.wrap(note.strip(), _WIDTH - len(margin) - 3, break_on_hyphens=False):
            yield f"{margin}// {own}"
        line = code.rstrip()
        if not line:
            return
    while len(line) > _WIDTH and (at := _break_at(line, len(margin) + 5 * len(_INDENT))):
        yield line[:at].rstrip()
        line = margin + 2 * _INDENT + line[at:].lstrip()
    yield line


def _break_at(line: str, first: int) -> int:
    """Return the place from `first` on, in the fewest brackets, to break a line at, or else 0."""
    places = []
    for at in range(first, _WIDTH - 1):
        depth = sum(line[:at].count(a) - line[:at].count(b) for a, b in ("()", "[]"))
        for rank, sign in enumerate(_BREAKS):
            if line.startswith(sign, at):
                places.append((depth, rank, -at - (sign[0] != " ")))
    return -min(places)[2] if places else 0


class Comments:
    """The comments and blank lines of a Python module, by the statement that they belong to."""

    def __init__(self, source: str) -> None:
        self._lines = ["", *source.splitlines()]
        tokens = tokenize.generate_tokens(io.StringIO(source).readline)
        self._texts = {
            token.start[0]: token.string.lstrip("# ")
            for token in tokens
            if token.type == tokenize.COMMENT
        }

    def above(self, statement: ast.stmt) -> list[str]:
        first = statement.lineno
        while self._lines[first - 1].lstrip().startswith("#"):
            first -= 1
        text = " ".join(self._texts[number] for number in range(first, statement.lineno))
        gap = [""] if not self._lines[first - 1].strip() else []
        return gap + comment(text)

    def beside(self, statement: ast.stmt, lines: list[str]) -> list[str]:
        """Add any comment at the end of a statement's first line to its translation."""
        note = comment(self._texts.get(statement.lineno, ""))
        return ["  ".join([lines[0], *note]), *lines[1:]]
