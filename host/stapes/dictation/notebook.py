"""The text file that live dictation adds to."""

from pathlib import Path

from stapes.dictation.editing import Edit
from stapes.errors import StapesError
from stapes.storage import FileKind, locked, require_replaceable, write_whole

_TEXT = FileKind("a text file", "notes.txt", b"")


class Notebook:
    """Each phrase is on the disk before the next is heard. What the file already held is kept.

    The file is read again for every phrase, so changes that an editor saves meanwhile are kept too.
    """

    def __init__(self, path: Path) -> None:
        require_replaceable(path, _TEXT)
        self._path = path
        self._read()
        self._own = ""  # what this has added, and may therefore erase

    def apply(self, edit: Edit) -> None:
        with locked(self._path):
            before = self._read()
            newline = "\r\n" if "\r\n" in before else "\n"
            text = before
            # The line break after the last phrase is there only until the next.
            if self._own and before.endswith(self._closed(self._own, newline)):
                text = before[: -len(self._closed(self._own, newline))]
                own = (f" {self._own}".removesuffix(edit.erased) + edit.added).lstrip(" ")
            else:
                text += newline * bool(text.lstrip("\ufeff") and not text.endswith("\n"))
                own = edit.added.lstrip(" ")
            text += self._closed(own, newline)
            if text != before:
                write_whole(self._path, text.encode())
            self._own = own

    @staticmethod
    def _closed(own: str, newline: str) -> str:
        return (own + "\n" * bool(own and not own.endswith("\n"))).replace("\n", newline)

    def _read(self) -> str:
        try:
            text = self._path.read_bytes().decode()
        except FileNotFoundError:
            return ""
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
            raise StapesError(
                f"{self._path} exists and is not plain UTF-8 text, so it was left as it is: name "
                "another file"
            )
        return text
