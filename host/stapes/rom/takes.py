"""Reads and writes kept takes on the PC, and makes their templates, using the firmware's code."""

import io
import unicodedata
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from stapes.errors import StapesError
from stapes.names import name_problem
from stapes.rom.link import Linked
from stapes.storage import FileKind
from stapes.toolchain.source import abi, portable

# Each is an `Entry` of firmware/stapes/kept.py, which has a name, a set, a password flag and takes.
Entries = list[Any]

# This is several times the size of a file with the most takes, each of the greatest length.
_MAX_FILE_BYTES = 4 * 1024 * 1024
_MARK: bytes = portable("kept").MARK

BACKUP_FILE = FileKind("a backup", "words.takes", _MARK)


def encode(entries: Entries) -> bytes:
    file = io.BytesIO()
    portable("kept").write(entries, file.write)
    return file.getvalue()


def decode(kept: bytes) -> tuple[Entries, list[str]]:
    """Return the undamaged entries, and a description of each piece of damage."""
    return portable("kept").read(io.BytesIO(kept)) if kept else ([], [])


def read_parts(path: Path) -> tuple[bytes, bytes]:
    """Split a ROM file into its image and what follows it. Any other file has an empty image."""
    with path.open("rb") as file:
        content = file.read(_MAX_FILE_BYTES)
    if not content.startswith(abi.MAGIC):
        return b"", content
    crc, size = (int.from_bytes(content[at : at + 4], "little") for at in (abi.H_CRC, abi.H_SIZE))
    if zlib.crc32(content[abi.H_SIZE : size]) != crc and (first := content.find(_MARK)) >= 0:
        size = first  # the damage may be in the size itself, and the takes can still be saved
    size = max(size, abi.HEADER_BYTES)
    return content[:size], content[size:]


def require_whole(name: str | Path, kept: bytes) -> Entries:
    """Decode the takes of the file `name`, or raise an error that says how to rescue them."""
    entries, damage = decode(kept)
    if damage:
        raise StapesError(
            f"{name} is damaged: {'; '.join(damage)}. Copy it again, or restore its undamaged "
            f"takes into another ROM with: stapes taught OTHER.rom --restore {name}"
        )
    return entries


def taught(linked: Linked, entries: Entries, table: bytes = b"") -> Any:  # noqa: ANN401
    """Return the firmware's `Taught` for a ROM on this PC. Any `table` must match the entries."""
    header = portable("header").Header(linked.image)
    made = portable("table").Table(table) if table else None
    return portable("taught").Taught(header, _template_maker(linked), entries, made)


def checked_name(name: str) -> str:
    """Normalise a name's spaces and Unicode form, and refuse a name that cannot be stored."""
    if any(unicodedata.category(letter) == "Cs" for letter in name):
        raise StapesError(f"{name!a} cannot be a name, as it is not UTF-8")
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if problem := name_problem(name):
        raise StapesError(problem)
    return name


def _template_maker(linked: Linked) -> Callable[[bytes, bool], bytes]:
    silence = np.zeros(abi.FRAME_SAMPLES, np.int16)

    @cache
    def engine() -> tuple[memoryview, Callable[[int], int]]:
        from stapes.rom.runner import Runner  # slow to import, and most ROMs have no takes

        runner = Runner(linked)
        return runner.arena.data, lambda count: runner.enter(silence[:count])

    return lambda energies, password: portable("table").remake(*engine(), energies, password)
