"""Checks a ROM, and reads its header and names. The PC runs this file too."""

import binascii
import struct

from engine.abi import (
    ABI_VERSION,
    H_ABI,
    H_ARENA_BYTES,
    H_CRC,
    H_FILTERBANK,
    H_MODE,
    H_NAMES,
    H_PASSWORDS,
    H_SETS,
    H_SIZE,
    H_SYMBOLS,
    H_TABLE_BYTES,
    H_TAUGHT_WORDS,
    H_TEMPLATES,
    H_WORDS,
    HEADER_BYTES,
    MAGIC,
)

from stapes.errors import StapesError


def check(slot: memoryview) -> None:
    """Raise an error unless the flash that is set aside for a ROM holds one that can be run."""
    size = struct.unpack_from("<I", slot, H_SIZE)[0]
    if (
        bytes(slot[: len(MAGIC)]) != MAGIC
        or not HEADER_BYTES <= size <= len(slot)
        or binascii.crc32(slot[H_SIZE:size]) != struct.unpack_from("<I", slot, H_CRC)[0]
    ):
        raise StapesError("the ROM in flash is missing or damaged: run stapes flash again")
    if struct.unpack_from("<H", slot, H_ABI)[0] != ABI_VERSION:
        raise StapesError("the ROM and the firmware differ in version: run stapes flash again")


class Header:
    """The fields of a ROM's header that the firmware needs.

    `words` are the names of the trained words. `table_bytes` is 0 if nothing can be taught.
    """

    def __init__(self, rom: bytes | memoryview) -> None:
        def number(form: str, at: int) -> int:
            return struct.unpack_from(form, rom, at)[0]

        self.crc = number("<I", H_CRC)
        self.filterbank = number("<I", H_FILTERBANK)
        self.mode = rom[H_MODE]
        self.arena_bytes = number("<H", H_ARENA_BYTES)
        at = number("<I", H_SYMBOLS)
        self.symbols = rom[at + 2 : at + 2 + number("<H", at)] if at else b""
        self.table_bytes = number("<H", H_TABLE_BYTES) if number("<I", H_TEMPLATES) else 0
        self.most_words, self.most_passwords = rom[H_TAUGHT_WORDS], rom[H_PASSWORDS]
        words, at = number("<H", H_WORDS), number("<I", H_NAMES)
        names: list[str] = []
        for _ in range(words + number("<H", H_SETS)):
            names.append(bytes(rom[at + 1 : at + 1 + rom[at]]).decode())
            at += 1 + rom[at]
        self.words, self.sets = names[:words], names[words:]

    def set_number(self, name: str) -> int:
        """Return a set's index, or 0 for a taught word's set that this ROM does not have."""
        return self.sets.index(name) if name in self.sets else 0
