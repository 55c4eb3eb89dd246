"""Reads and writes a board's files, and its flash slots for the ROM and templates, by the REPL."""

import base64
import hashlib
from pathlib import PurePosixPath
from textwrap import indent

from stapes.board.parts import Model
from stapes.board.payload import FOLDER, layout
from stapes.chip.wire.repl import Repl
from stapes.errors import StapesError
from stapes.toolchain.source import folded

_CHUNK_BYTES = 4096
_PARTIAL = f"{FOLDER}/partial"

# This code must also run on CircuitPython and on old releases of MicroPython. It does not descend
# into other mounted file systems, such as an SD card.
_WALK = """
import os
def walk(folder):
    for name in os.listdir(folder):
        path = folder.rstrip('/') + '/' + name
        if not os.stat(path)[0] & 0x4000:
            yield path
        elif os.statvfs(path)[:3] == os.statvfs('/')[:3]:
            yield from walk(path)
"""
_TOOLS = """
import binascii, hashlib, os, uctypes
from binascii import a2b_base64
def exists(path):
    try:
        os.stat(path)
        return True
    except OSError:
        return False
def make(folders):
    for folder in folders:
        if not exists(folder):
            os.mkdir(folder)
def digest(path):
    total = hashlib.sha256()
    with open(path, 'rb') as file:
        while chunk := file.read(1024):
            total.update(chunk)
    return total.digest()
"""


def list_files(repl: Repl, folder: str = "/") -> list[str]:
    repl.run(_WALK)
    return repl.evaluate(f"list(walk({folder!r}))")


def check_layout(repl: Repl, model: Model) -> None:
    """Have the board check that its flash is laid out as Stapes expects, and write nothing.

    It runs the firmware's own check, which is sent as source because it is not installed yet.
    """
    lines = [line for line in folded("flash").splitlines() if not line.startswith("from stapes")]
    repl.run(f"{folded('errors')}class chips:\n{indent(folded('chips'), '    ')}")
    repl.run("\n".join(lines))
    found = repl.evaluate("chips.rom_address") + layout.ROM_BELOW_FILES
    if found != model.files_address:
        raise StapesError(
            f"this MicroPython keeps its files at {found:#x}, and a stock {model.title}'s are at "
            f"{model.files_address:#x}: copy your files off the board, hold BOOTSEL while you plug "
            "it in, and run this again"
        )
    repl.run("check_layout()")


class Disk:
    """A board's storage. Every write is read back, and a file is replaced whole or not at all."""

    def __init__(self, repl: Repl) -> None:
        self._repl = repl
        repl.run(_TOOLS)
        self._make_folder_of(_PARTIAL)

    def exists(self, path: str) -> bool:
        return self._repl.evaluate(f"exists({path!r})")

    def holds(self, path: str, content: bytes) -> bool:
        found = self._repl.evaluate(f"exists({path!r}) and digest({path!r})")
        return found == hashlib.sha256(content).digest()

    def read(self, path: str) -> bytes:
        """Return a file's content, which is empty if the file does not exist."""
        return self._repl.read_file(path) if self.exists(path) else b""

    def size(self, path: str) -> int:
        return self._repl.evaluate(f"os.stat({path!r})[6]")

    def free_sectors(self) -> int:
        return self._repl.evaluate("os.statvfs('/')[3]")

    def remove(self, path: str) -> None:
        self._repl.run(f"exists({path!r}) and os.remove({path!r})")

    def write(self, path: str, content: bytes) -> None:
        self._make_folder_of(path)
        self._repl.run(f"file = open({_PARTIAL!r}, 'wb')")
        for at in range(0, len(content), _CHUNK_BYTES):
            self._repl.run(f"file.write({_literal(content[at : at + _CHUNK_BYTES])})")
        self._repl.run("file.close()")
        if not self.holds(_PARTIAL, content):
            raise _misread(path)
        self._repl.run(f"os.rename({_PARTIAL!r}, {path!r})")

    def write_slot(self, offset: int, content: bytes) -> None:
        """Write `content` at `offset` in the ROM's area of flash, unless it is there already.

        The firmware must have been installed first.
        """
        self._repl.run("from stapes import chips, flash")
        size = layout.SECTOR_BYTES
        if not self._slot_holds(offset, content):
            for at in range(0, len(content), size):
                sector = _literal(content[at : at + size])
                self._repl.run(f"flash.write_sector({(offset + at) // size}, {sector})")
            if not self._slot_holds(offset, content):
                raise _misread("the table of templates" if offset else "the ROM")

    def _slot_holds(self, offset: int, content: bytes) -> bool:
        in_flash = f"uctypes.bytearray_at(chips.rom_address + {offset}, {len(content)})"
        found = self._repl.evaluate(f"hashlib.sha256({in_flash}).digest()")
        return found == hashlib.sha256(content).digest()

    def _make_folder_of(self, path: str) -> None:
        folders = [str(folder) for folder in reversed(PurePosixPath(path).parents)]
        self._repl.run(f"make({folders[1:]!r})")


def _literal(content: bytes) -> str:
    return f"a2b_base64({base64.b64encode(content)!r})"


def _misread(what: str) -> StapesError:
    return StapesError(
        f"{what} reads back differently from what was written: run stapes flash again, and if "
        "this comes back, try another cable or board"
    )
