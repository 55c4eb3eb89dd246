"""Text reading and error hints that are shared by vocabulary files and grammars."""

import codecs
import difflib
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from stapes.errors import StapesError
from stapes.paths import PACKAGE


def read_text(
    path: Path,
    kind: str,
    most_bytes: int,
    most_lines: int,
    declaration: re.Pattern[bytes] | None = None,
) -> str:
    """Return a file's text, with its line endings, spaces and accents normalised.

    `kind` names the kind of file in an error. `declaration` matches a header whose first group
    names the file's encoding.
    """
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
        if len(content) > most_bytes or len(content.splitlines()) > most_lines:
            raise StapesError(
                f"{path} is too large for a {kind}, which may have "
                f"{most_bytes:,} bytes and {most_lines:,} lines"
            )
        # Text that is pasted from a web page often has no-break spaces.
        lines = _decode(content, declaration).replace("\xa0", " ").splitlines()
    except OSError as error:
        raise StapesError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise StapesError(f"{path}, line {line}: not UTF-8 text. Save it again as UTF-8") from error
    return unicodedata.normalize("NFC", "\n".join(lines))


def _decode(content: bytes, declaration: re.Pattern[bytes] | None) -> str:
    # UTF-8 is tried first. Editors save it whatever a copied header says, and text in another
    # encoding is rarely valid as UTF-8.
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as not_utf8:
        if not (declared := declaration and declaration.match(content)):
            raise
        try:
            encoding = codecs.lookup(declared[1].decode()).name
            # What Windows saves as Latin-1 has curly quotes in the place of control characters.
            return content.decode("cp1252" if encoding == "iso8859-1" else encoding)
        except (LookupError, UnicodeError):
            raise not_utf8 from None


def ready_grammars() -> dict[str, Path]:
    """Return the files of the grammars that come with Stapes, by name."""
    return {path.stem: path for path in sorted(PACKAGE.glob("grammar/ready/*.jsgf"))}


def hint(name: str, choices: Collection[str]) -> str:
    """Return the end of a message about an unknown name: the closest choice, or a list of them."""
    if close := difflib.get_close_matches(name, choices, 1):
        return f'. Is it "{close[0]}"?'
    return f". There are: {', '.join(list(choices)[:20])}"
