"""Writes an export into a folder that may also hold the user's own files.

The folder keeps a record of what was written, so a later export knows which files it may replace.
"""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from stapes.errors import StapesError
from stapes.paths import LIBRARIES
from stapes.storage import locked, write_whole

Files = dict[str, bytes]  # by their paths within the export, with `/` between the parts

RECORD = ".stapes-export.json"


def library(name: str) -> Files:
    """Return the files of one of the libraries that come with Stapes."""
    top = LIBRARIES / name
    paths = sorted(path for path in top.rglob("[!.]*") if path.is_file())
    return {path.relative_to(top).as_posix(): path.read_bytes() for path in paths}


def write_folder(folder: Path, files: Files, private: Collection[str] = ()) -> list[str]:
    """Write all of the files, or none. No file is replaced unless an export left it as it is.

    Returns the files that were kept because the user has edited them, and there is nothing newer.
    """
    with locked(folder / RECORD):
        before = {name: _read(folder, name) for name in (*files, RECORD)}
        record = _parsed(before[RECORD])
        digests = {name: _digest(content) for name, content in files.items()}
        edited = [
            name
            for name in files
            if (found := before[name]) and _digest(found) not in (record.get(name), digests[name])
        ]
        if theirs := [name for name in edited if record.get(name) != digests[name]]:
            raise StapesError(
                f"{folder} holds files that you wrote or changed, and the export would replace "
                f"them, so nothing was written: {', '.join(theirs)}. Move them away, or name "
                "another folder"
            )
        wanted = {name: content for name, content in files.items() if name not in edited}
        wanted[RECORD] = json.dumps(record | digests, indent=1, sort_keys=True).encode() + b"\n"
        _write_all(folder, wanted, before, private)
    return edited


def _digest(content: bytes) -> str:
    # Git on Windows changes the ends of lines, and that is not an edit.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _parsed(record: bytes | None) -> dict[str, str]:
    """Return the digest of each file that was written. A damaged record vouches for none."""
    with suppress(ValueError):
        if isinstance(found := json.loads(record or b""), dict):
            return found
    return {}


def _read(folder: Path, name: str) -> bytes | None:
    path = folder / name
    if blocker := next((own for own in path.parents if own.exists() and not own.is_dir()), None):
        raise StapesError(f"{blocker} is a file, where the export needs a folder: name another")
    if path.exists() and not path.is_file():
        raise StapesError(f"{path} is not an ordinary file, so nothing was written: move it away")
    return path.read_bytes() if path.exists() else None


def _write_all(
    folder: Path, files: Files, before: dict[str, bytes | None], private: Collection[str]
) -> None:
    """Write the files that differ. If that fails, put the folder back as it was."""
    folders: list[Path] = []
    done: list[str] = []
    try:
        for name, content in files.items():
            for parent in reversed((folder / name).parents):
                if not parent.exists():
                    _make_folder(parent)
                    folders.append(parent)
            if content != before[name]:  # an untouched file spares the user's build some work
                write_whole(folder / name, content, private=name in private)
                done.append(name)
    except BaseException:
        for name in done:
            with suppress(OSError, StapesError):
                if (earlier := before[name]) is None:
                    (folder / name).unlink()
                else:
                    write_whole(folder / name, earlier)
        for made in reversed(folders):
            with suppress(OSError):
                made.rmdir()
        raise


def _make_folder(path: Path) -> None:
    try:
        path.mkdir()
    except OSError as error:
        raise StapesError(f"cannot make the folder {path}: {error.strerror}") from error
