"""Reads a ROM's header and names. The PC runs this file too."""

import struct

from engine.abi import (
    H_CRC,
    H_FILTERBANK,
    H_MODE,
    H_NAMES,
    H_PASSWORDS,
    H_SETS,
    H_TABLE_BYTES,
    H_TAUGHT_WORDS,
    H_TEMPLATES,
    H_WORDS,
)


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
