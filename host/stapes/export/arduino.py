"""Exports a ROM as a ZIP library, which the Arduino IDE and PlatformIO install."""

import io
import zipfile
from importlib.metadata import version
from pathlib import Path

from stapes.errors import StapesError
from stapes.export.c import c_files
from stapes.export.folder import Files, library
from stapes.rom import Rom
from stapes.storage import FileKind, require_replaceable, write_whole

_TOP = "Stapes"
_PROPERTIES = "library.properties"
_ZIP_FILE = FileKind(
    "an Arduino library from Stapes", "Stapes.zip", b"PK\3\4", f"{_TOP}/{_PROPERTIES}".encode()
)
_UNIX = 3
_READABLE_FILE = 0o100644 << 16


def export_arduino(rom: Rom, path: Path) -> None:
    """Write the library. One that holds a password is readable by its owner alone."""
    require_replaceable(path, _ZIP_FILE)
    if path.suffix.lower() != ".zip":
        raise StapesError(f"the Arduino IDE installs only a .zip file: name one, as in {path}.zip")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, own in arduino_files(rom).items():
            entry = zipfile.ZipInfo(f"{_TOP}/{name}")  # with no date, so a ROM gives one archive
            entry.create_system, entry.external_attr = _UNIX, _READABLE_FILE
            archive.writestr(entry, own, zipfile.ZIP_DEFLATED)
    write_whole(path, content.getvalue(), private=bool(rom.passwords))


def arduino_files(rom: Rom) -> Files:
    """Return the library's files. The first is the one by which an earlier export is recognised."""
    files = library("arduino")
    properties = files.pop(_PROPERTIES) + f"version={version('stapes')}\n".encode()
    sources = {
        f"src/{name}": content
        for name, content in c_files(rom).items()
        if name.endswith((".c", ".h")) and "/" not in name
    }
    return {_PROPERTIES: properties, **files, **sources}
