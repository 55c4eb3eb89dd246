"""The format in which takes are kept on a board, at the end of a ROM file, and in a backup.

A take is one recording of a taught word or password. It is stored as log filterbank energies, never
as sound. Each take is a record with its own checksums, so that damage costs only the takes that it
touches. A record holds, in order:

    the mark, the version, flags, the lengths of the two names, the energies' length and CRC-32,
    the filterbank's identity, the name, the set's name, a CRC-32 of all that, and the energies

A record with no name ends the file. The PC runs this file too.
"""

import binascii
import io
import struct
from collections import namedtuple
from collections.abc import Callable, Iterator
from typing import Any

from micropython import const

from stapes.errors import StapesError

MARK = const(b"\xffTAK")
MAX_TAKES = const(8)  # the most for one word, because the table has a bit for each in a byte
_VERSION = const(2)
# A record of version 1 does not name its filterbank, and every one was made with this.
VERSION_1_FILTERBANK = const(0x2AF0ADD9)
_FIXED = const("<4sBBBBHI")
_FIXED_BYTES = const(14)
_PASSWORD = const(1)
_FLASHED = const(2)
_PIECE_BYTES = const(256)

# An entry is a taught word or a person's password. Its takes are in order, oldest first.
Entry = namedtuple("Entry", ("name", "set", "password", "takes"))
# A take's energies stay in its file until they are needed. A `flashed` take came with a ROM file.
Take = namedtuple("Take", ("file", "at", "size", "crc", "filterbank", "flashed"))


def new_take(energies: bytes, filterbank: int) -> Take:
    return Take(io.BytesIO(energies), 0, len(energies), binascii.crc32(energies), filterbank, False)


def energies_of(take: Take) -> bytes:
    take.file.seek(take.at)
    return take.file.read(take.size)


def _pieces(take: Take) -> Iterator[memoryview]:
    """Yield a take's energies through one small buffer, because a board has little heap."""
    take.file.seek(take.at)
    piece = memoryview(bytearray(_PIECE_BYTES))
    for at in range(0, take.size, _PIECE_BYTES):
        yield piece[: take.file.readinto(piece[: take.size - at])]


def _is_whole(take: Take) -> bool:
    crc = 0
    for piece in _pieces(take):
        crc = binascii.crc32(piece, crc)
    return crc == take.crc


def marked(takes: list[Take], flashed: bool) -> list[Take]:
    """Return copies of the takes with their `flashed` flag set as given."""
    return [
        Take(take.file, take.at, take.size, take.crc, take.filterbank, flashed) for take in takes
    ]


def with_takes(entry: Entry, takes: list[Take]) -> Entry:
    return Entry(entry.name, entry.set, entry.password, takes)


def heads(entries: list[Entry]) -> Iterator[tuple[bytes, Take]]:
    """Yield the part of each take's record that comes before its energies, and the take."""
    for entry in entries:
        for take in entry.takes:
            flags = _PASSWORD * entry.password + _FLASHED * take.flashed
            yield _head(flags, entry.name.encode(), entry.set.encode(), take), take


def write(entries: list[Entry], put: Callable[[Any], object]) -> None:
    """Encode the entries, and pass the bytes to `put` piece by piece."""
    for head, take in heads(entries):
        put(head)
        for piece in _pieces(take):
            put(piece)
    put(_head(0, b"", b"", new_take(b"", 0)))


def read(file: Any) -> tuple[list[Entry], list[str]]:  # noqa: ANN401 (the stubs have no BinaryIO)
    """Read from the file's position on. Return the undamaged entries, and messages about damage."""
    entries: list[Entry] = []
    damage = []
    at, end = file.tell(), file.seek(0, 2)
    where = "at the start"
    while at < end:
        record = _record(file, at)
        if record is None:
            damage.append(f"a take {where} is damaged, with its name")
            at = _next_mark(file, at + 1, end)
            continue
        name, set_name, password, take = record
        at = take.at + take.size
        if not name:
            return entries, damage + ["there are stray bytes after the last take"] * (at < end)
        where = f'after one of "{name}"'
        if not _is_whole(take):
            damage.append(f'a take of "{name}" is damaged')
        elif not entries or entries[-1].name != name:
            entries.append(Entry(name, set_name, password, [take]))
        elif len(entries[-1].takes) < MAX_TAKES:
            entries[-1].takes.append(take)
    return entries, damage or [f"the takes are cut short {where}"]


def _head(flags: int, name: bytes, set_name: bytes, take: Take) -> bytes:
    head = struct.pack(_FIXED, MARK, _VERSION, flags, len(name), len(set_name), take.size, take.crc)
    head += struct.pack("<I", take.filterbank) + name + set_name
    return head + struct.pack("<I", binascii.crc32(head))


def _record(file: Any, at: int) -> tuple[str, str, bool, Take] | None:  # noqa: ANN401
    file.seek(at)
    fixed = file.read(_FIXED_BYTES)
    if len(fixed) < _FIXED_BYTES:
        return None
    mark, version, flags, name_bytes, set_bytes, size, crc = struct.unpack(_FIXED, fixed)
    identity = b"" if version == 1 else file.read(4)
    names = file.read(name_bytes + set_bytes)
    if mark != MARK or file.read(4) != struct.pack("<I", binascii.crc32(fixed + identity + names)):
        return None
    if version > _VERSION:
        raise StapesError(
            f"the taught words have format {version}, and this release reads formats up to "
            f"{_VERSION}: upgrade Stapes"
        )
    filterbank = struct.unpack("<I", identity)[0] if identity else VERSION_1_FILTERBANK
    take = Take(file, file.tell(), size, crc, filterbank, bool(flags & _FLASHED))
    try:
        name, set_name = names[:name_bytes].decode(), names[name_bytes:].decode()
    except UnicodeError:
        return None
    return name, set_name, bool(flags & _PASSWORD), take


def _next_mark(file: Any, at: int, end: int) -> int:  # noqa: ANN401
    while at < end:
        file.seek(at)
        found = file.read(_PIECE_BYTES + len(MARK)).find(MARK)
        if found >= 0:
            return at + found
        at += _PIECE_BYTES
    return end
