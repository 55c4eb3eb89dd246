"""Reads the rows of a transcript table, as spreadsheets and public corpora save one."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stapes.errors import StapesError

# The accepted column headings, in order of preference. Common Voice uses "sentence".
_PATH_HEADINGS = ("path", "filepath", "file", "filename", "wavfilename", "audio", "recording")
_TEXT_HEADINGS = ("text", "sentence", "transcript", "transcription")
_SEPARATORS = "\t,;"
# A heading may come after a title and some notes.
_HEADING_LINES = 50


class Row(NamedTuple):
    line: int
    path: str
    text: str


def text_lines(path: Path) -> list[str]:
    """Return a text file's lines, or an empty list if there is no such file."""
    try:
        return path.read_text(encoding="utf-8-sig").split("\n")
    except FileNotFoundError:
        return []
    except UnicodeDecodeError as error:
        raise StapesError(
            f'{path} is not UTF-8 text: save it again as UTF-8, which in Excel is "CSV UTF-8"'
        ) from error
    except OSError as error:
        raise StapesError(f"cannot read {path}: {error.strerror}") from error


def read_rows(table: Path) -> Iterator[Row]:
    """Yield the path and text of each row. The separator and any heading are detected."""
    lines = text_lines(table)
    heading_line, separator, headings = _heading(lines) or (0, _separator(lines), [])
    path_at = _column(headings, _PATH_HEADINGS) or 0
    text_at = _column(headings, _TEXT_HEADINGS) if headings else 1
    assert text_at is not None
    for line, cells in _cells(table, lines, heading_line, separator):
        if not any(cells) or cells == headings:  # Joined tables repeat their heading.
            continue
        if len(cells) <= max(path_at, text_at) or not cells[path_at]:
            raise StapesError(
                f"{table}, line {line}, is not a sound file's path, a tab, and what is said: mend "
                "it. Commas or semicolons may stand for the tabs, if they do on every line"
            )
        if not headings and any(cells[2:]):
            raise StapesError(
                f"{table}, line {line}, has more than two columns, and no heading says which is "
                'what is said: add a first line that names the columns, with "path" and "text" '
                "among them" + ", and put text that has a comma in quotes" * (separator == ",")
            )
        if headings and separator != "\t" and any(cells[len(headings) :]):
            raise StapesError(
                f"{table}, line {line}, has more columns than its heading: put text that has a "
                f'"{separator}" in quotes'
            )
        yield Row(line, cells[path_at], cells[text_at])


def _heading(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """Find the heading, and return its line number, its separator and its cells."""
    for number, line in enumerate(lines[:_HEADING_LINES], 1):
        for separator in _SEPARATORS:
            cells = _split(line, separator)
            if None not in (_column(cells, _PATH_HEADINGS), _column(cells, _TEXT_HEADINGS)):
                return number, separator, cells
    return None


def _column(headings: list[str], names: Sequence[str]) -> int | None:
    plain = [re.sub(r"[\s_-]", "", heading.lower()) for heading in headings]
    return next((plain.index(name) for name in names if name in plain), None)


def _separator(lines: list[str]) -> str:
    """Guess the separator of a table that has no heading.

    It is a tab if the first row has one, and otherwise whatever follows the first path's extension.
    """
    first = next((line for line in lines if line.strip(f'{_SEPARATORS} "')), "\t")
    found = re.search(r'\.\w+"?\s*([,;])', first) or re.search("([,;])", first)
    return found[1] if found and "\t" not in first else "\t"


def _cells(
    table: Path, lines: list[str], skipped: int, separator: str
) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each row's first line, and the row's cells."""
    if separator == "\t":
        # Common Voice quotes no cells, and has sentences that open a quotation and never close it.
        yield from enumerate((_split(line, "\t") for line in lines[skipped:]), skipped + 1)
        return
    reader = csv.reader(
        (f"{line.rstrip()}\n" for line in lines[skipped:]),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    line = skipped + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise StapesError(
            f"{table}, line {line}, has a quotation mark that does not enclose a whole cell: "
            "remove it, or save the table from a spreadsheet"
        ) from error


def _split(line: str, separator: str) -> list[str]:
    return [_unquoted(cell.strip()) for cell in line.split(separator)]


def _unquoted(cell: str) -> str:
    """Return a cell without the quotes that a spreadsheet puts round it."""
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"').strip() if quoted else cell
