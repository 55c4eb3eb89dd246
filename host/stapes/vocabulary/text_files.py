"""What vocabulary files and grammars have in common."""

import difflib
import unicodedata
from collections.abc import Collection
from pathlib import Path

from stapes.errors import StapesError
from stapes.paths import PACKAGE


def read_text(path: Path, kind: str, most_bytes: int, most_lines: int) -> str:
    """A file's text, with plain line endings and spaces."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
        if len(content) > most_bytes or len(content.splitlines()) > most_lines:
            raise StapesError(
                f"{path} is too large for a {kind}, which may have "
                f"{most_bytes:,} bytes and {most_lines:,} lines"
            )
        # Text that is pasted from a web page has spaces that do not break.
        lines = content.decode("utf-8-sig").replace("\xa0", " ").splitlines()
    except OSError as error:
        raise StapesError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise StapesError(f"{path}, line {line}: not UTF-8 text. Save it again as UTF-8") from error
    return unicodedata.normalize("NFC", "\n".join(lines))


def ready_grammars() -> dict[str, Path]:
    """The grammars that come with Stapes, by name."""
    return {path.stem: path for path in sorted(PACKAGE.glob("grammar/ready/*.jsgf"))}


def hint(name: str, choices: Collection[str]) -> str:
    """The end of a message about a name that is none of the choices."""
    if close := difflib.get_close_matches(name, choices, 1):
        return f'. Is it "{close[0]}"?'
    return f". There are: {', '.join(list(choices)[:20])}"
