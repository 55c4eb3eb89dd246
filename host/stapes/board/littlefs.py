"""Lays files out as a new littlefs file system, in version 2.0 of its disk format.

littlefs-python does this with littlefs's own C code, but it has no wheel for the newest Python, and
installing Stapes must need no compiler. The tests mount what this module makes with that library,
and with MicroPython. The format is specified in SPEC.md of littlefs.
"""

import struct
import zlib
from collections.abc import Mapping
from itertools import count
from pathlib import PurePosixPath

from stapes.errors import StapesError

_VERSION = 0x0002_0000
_MAX_NAME_BYTES, _MAX_FILE_BYTES, _MAX_ATTRIBUTE_BYTES = 255, 2**31 - 1, 1022
_MAX_INLINE_BYTES = 256  # A file this small is stored in its directory, and takes no block.
_NO_ID = 0x3FF

# The types of metadata tags.
_FILE_NAME, _DIRECTORY_NAME, _SUPERBLOCK = 0x001, 0x002, 0x0FF
_DIRECTORY, _INLINE_FILE, _SKIP_LIST = 0x200, 0x201, 0x202
_CHECKSUM, _SOFT_TAIL, _HARD_TAIL = 0x500, 0x600, 0x601

_Tree = dict[bytes, "bytes | _Tree"]
# A directory entry is two tags, each a type and its data: one for the name and one for the content.
_Entry = tuple[tuple[int, bytes], tuple[int, bytes]]


def blocks_of(
    files: Mapping[str, bytes], block_bytes: int, block_count: int, page_bytes: int
) -> list[bytes]:
    """Return the first blocks of a file system that holds `files`.

    The remaining blocks may hold anything, so they need not be written.
    """
    disk = _Disk(block_bytes, page_bytes)
    limits = _MAX_NAME_BYTES, _MAX_FILE_BYTES, _MAX_ATTRIBUTE_BYTES
    superblock = struct.pack("<6I", _VERSION, block_bytes, block_count, *limits)
    disk.add_directory(_tree(files), [((_SUPERBLOCK, b"littlefs"), (_INLINE_FILE, superblock))])
    if len(disk.blocks) > block_count:
        raise StapesError(
            f"the files take {len(disk.blocks) * block_bytes // 1024:,} KB, and the board's file "
            f"system has {block_count * block_bytes // 1024:,} KB: leave some out"
        )
    return disk.finished()


def _tree(files: Mapping[str, bytes]) -> _Tree:
    root: _Tree = {}
    for path, content in files.items():
        names = [part.encode(errors="replace") for part in PurePosixPath("/", path).parts[1:]]
        if not names or b".." in names or max(map(len, names)) > _MAX_NAME_BYTES:
            raise StapesError(f"cannot put {path} on the board: give it a plain, shorter name")
        folder = root
        for name in names[:-1]:
            folder = folder.setdefault(name, {}) if isinstance(folder, dict) else folder
        if not isinstance(folder, dict) or isinstance(folder.get(names[-1]), dict):
            raise StapesError(f"cannot put {path} on the board: a file and a folder share a name")
        folder[names[-1]] = content
    return root


class _Disk:
    def __init__(self, block_bytes: int, page_bytes: int) -> None:
        self.blocks: list[bytes] = []
        self._block_bytes, self._page_bytes = block_bytes, page_bytes
        # littlefs threads every metadata pair into one list. Each item is a pair's first block,
        # its entries, and whether the same directory goes on in the next pair.
        self._pairs: list[tuple[int, list[_Entry], bool]] = []

    def add_directory(self, tree: _Tree, entries: list[_Entry]) -> int:
        """Add a directory and its contents, and return the first block of its metadata."""
        first, place = self._new_pair(), len(self._pairs)
        # littlefs sorts names by their bytes, but puts a name after those that start with it.
        for name, content in sorted(tree.items(), key=lambda item: item[0] + b"\xff"):
            if isinstance(content, dict):
                pair = _pair(self.add_directory(content, []))
                entries.append(((_DIRECTORY_NAME, name), (_DIRECTORY, pair)))
            elif len(content) <= _MAX_INLINE_BYTES:
                entries.append(((_FILE_NAME, name), (_INLINE_FILE, content)))
            else:
                entries.append(((_FILE_NAME, name), (_SKIP_LIST, self._add_file(content))))
        groups = self._grouped(entries)
        starts = [first, *(self._new_pair() for _ in groups[1:])]
        self._pairs[place:place] = [
            (start, group, start != starts[-1]) for start, group in zip(starts, groups, strict=True)
        ]
        return first

    def finished(self) -> list[bytes]:
        following = [start for start, _, _ in self._pairs[1:]]
        for (start, entries, goes_on), tail in zip(self._pairs, [*following, None], strict=True):
            tags = [(kind, at, data) for at, entry in enumerate(entries) for kind, data in entry]
            if tail is not None:
                tags.append((_HARD_TAIL if goes_on else _SOFT_TAIL, _NO_ID, _pair(tail)))
            self.blocks[start] = self._commit(tags)
        return [block.ljust(self._block_bytes, b"\xff") for block in self.blocks]

    def _new_pair(self) -> int:
        """Allocate a metadata pair, and return its first block.

        The second block is written as erased, because old content in it could pass for a newer
        commit.
        """
        self.blocks += [b"", b""]
        return len(self.blocks) - 2

    def _grouped(self, entries: list[_Entry]) -> list[list[_Entry]]:
        """Split a directory's entries among metadata pairs.

        A pair is filled no more than half, which leaves the board room to append changes.
        """
        groups: list[list[_Entry]] = [[]]
        used = 0
        for entry in entries:
            size = sum(4 + len(data) for _, data in entry)
            if used + size > self._block_bytes // 2 - self._page_bytes:
                groups.append([])
                used = 0
            groups[-1].append(entry)
            used += size
        return groups

    def _add_file(self, content: bytes) -> bytes:
        """Store a file as a skip list, and return its last block and its size, packed.

        Block n of a file starts with the addresses of blocks n - 2^k, for each 2^k that divides n.
        """
        first, done = len(self.blocks), 0
        for number in count():
            skips = (number & -number).bit_length()
            pointers = b"".join(struct.pack("<I", first + number - 2**k) for k in range(skips))
            room = self._block_bytes - len(pointers)
            self.blocks.append(pointers + content[done : done + room])
            done += room
            if done >= len(content):
                break
        return struct.pack("<2I", len(self.blocks) - 1, len(content))

    def _commit(self, tags: list[tuple[int, int, bytes]]) -> bytes:
        """Encode a commit: a revision count, tags that are each XORed with the last, and a CRC."""
        log, previous = struct.pack("<I", 1), 0xFFFF_FFFF
        for kind, number, data in tags:
            tag = kind << 20 | number << 10 | len(data)
            log, previous = log + struct.pack(">I", tag ^ previous) + data, tag
        padding = -(len(log) + 8) % self._page_bytes
        log += struct.pack(">I", (_CHECKSUM << 20 | _NO_ID << 10 | 4 + padding) ^ previous)
        return log + struct.pack("<I", zlib.crc32(log) ^ 0xFFFF_FFFF)


def _pair(start: int) -> bytes:
    return struct.pack("<2I", start, start + 1)
