"""Reads a grammar's file, and the files beside it that it imports."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from stapes.grammar.syntax import GrammarError, Reference, Source, parse, walk
from stapes.vocabulary.text_files import read_text

MAX_FILE_BYTES = 64 * 1024
MAX_LINES = 4000
MAX_FILES = 32

_SUFFIXES = (".jsgf", ".gram")
_DECLARED_ENCODING = re.compile(rb"\s*#\s*JSGF[ \t]+\S+[ \t]+([\w.:-]+)", re.IGNORECASE)


class Sources(NamedTuple):
    """The parsed files of a grammar, keyed by `Line.file`, which is empty for the main file."""

    files: dict[str, Source]
    imported: dict[tuple[str, str], str]  # maps an importing file and a grammar's name to a file


def read_jsgf(path: Path) -> str:
    return read_text(path, "grammar", MAX_FILE_BYTES, MAX_LINES, _DECLARED_ENCODING)


def gather(text: str, path: Path | None = None) -> Sources:
    """Parse `text`, which came from the file at `path`, and every file that it imports.

    Without `path`, no other file is read.
    """
    sources = Sources({"": parse(text)}, {})
    if path is None:
        return sources
    names, waiting = {path.resolve(): ""}, [("", path)]
    for file, at in waiting:
        for wanted in _qualified(sources.files[file]):
            grammar = wanted.name.rpartition(".")[0]
            if not (found := _beside(at, grammar) or _beside(path, grammar)):
                continue
            if found.resolve() not in names:
                if len(names) == MAX_FILES:
                    raise GrammarError(wanted.line, f"a grammar may have {MAX_FILES} files in all")
                name = names[found.resolve()] = found.relative_to(path.parent).as_posix()
                sources.files[name] = parse(read_jsgf(found), name)
                waiting.append((name, found))
            for alias in (grammar, grammar.rpartition(".")[2]):
                sources.imported.setdefault((file, alias), names[found.resolve()])
    return sources


def _qualified(source: Source) -> list[Reference]:
    """Return the imports, and the references by full name, which need no import."""
    parts = (part for rule in source.rules.values() for part in walk(rule.body))
    return source.imports + [
        part
        for part in parts
        if isinstance(part, Reference) and part.name.rpartition(".")[2] not in source.rules
    ]


def _beside(path: Path, grammar: str) -> Path | None:
    """Find the file of an imported grammar in the folder of `path`.

    The file for com.acme.rooms is com/acme/rooms.jsgf, com.acme.rooms.jsgf or rooms.jsgf, and may
    also end in .gram.
    """
    if grammar == "stapes" or not re.fullmatch(r"[\w-]+(\.[\w-]+)*", grammar):
        return None
    stems = (grammar.replace(".", "/"), grammar, grammar.rpartition(".")[2])
    files = (path.parent / f"{stem}{suffix}" for stem in stems for suffix in _SUFFIXES)
    return next(filter(os.path.isfile, files), None)
