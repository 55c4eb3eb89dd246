"""Reads the user's documents."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from stapes.errors import StapesError
from stapes.vocabulary.text_files import read_text

MOST_BYTES = 50_000_000

_PLAIN = (".txt", ".text", ".md", ".markdown", ".rst")
_FORMATTED = (".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf", ".epub", ".htm", ".html")


def read_document(path: Path) -> str:
    advice = "save it as plain text, in UTF-8"
    if path.suffix.lower() in _FORMATTED:
        raise StapesError(f"{path} is a formatted document: {advice}")
    text = read_text(path, "document", MOST_BYTES, MOST_BYTES)
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        raise StapesError(f"{path} is not plain text: {advice}")
    return text


def read_documents(paths: Sequence[Path], warn: Callable[[str], object] = print) -> Iterator[str]:
    """Yield the text of each file, and of the plain text files at any depth in each folder."""
    named = (file for path in paths for file in (_below(path, warn) if path.is_dir() else [path]))
    files = {file.resolve(): file for file in named}.values()
    if sum(file.stat().st_size for file in files if file.exists()) > MOST_BYTES:
        raise StapesError(f"the documents have more than {MOST_BYTES:,} bytes: give fewer")
    return map(read_document, files)


def _below(folder: Path, warn: Callable[[str], object]) -> list[Path]:
    shown = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    ]
    if formatted := [path for path in shown if path.suffix.lower() in _FORMATTED]:
        warn(
            f"left out {len(formatted)} formatted document(s), such as {formatted[0]}: save them "
            "as plain text to use them"
        )
    if not (plain := [path for path in shown if path.suffix.lower() in _PLAIN]):
        raise StapesError(f"{folder} holds no plain text files ({', '.join(_PLAIN)})")
    return plain
