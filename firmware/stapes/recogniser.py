"""The ROM in flash: checked once, then run in place."""

import binascii
import struct

import micropython
import uctypes
from engine.abi import (
    ABI_VERSION,
    H_ABI,
    H_ARENA_BYTES,
    H_CRC,
    H_NAMES,
    H_SIZE,
    H_WORDS,
    HEADER_BYTES,
    MAGIC,
)
from machine import mem32

from stapes import flash
from stapes.assembler import enter
from stapes.errors import StapesError
from stapes.flash import ROM_SLOT_BYTES


class Recogniser:
    """The flashed ROM and one arena. It hears whatever samples it is given."""

    def __init__(self) -> None:
        self.address = flash.rom_address()
        size = mem32[self.address + H_SIZE]
        rom = memoryview(uctypes.bytearray_at(self.address, ROM_SLOT_BYTES))
        self.crc: int = struct.unpack_from("<I", rom, H_CRC)[0]
        if (
            bytes(rom[: len(MAGIC)]) != MAGIC
            or not HEADER_BYTES <= size <= ROM_SLOT_BYTES
            or binascii.crc32(rom[H_SIZE:size]) != self.crc
        ):
            raise StapesError("the ROM in flash is missing or damaged: run stapes flash again")
        if struct.unpack_from("<H", rom, H_ABI)[0] != ABI_VERSION:
            raise StapesError("the ROM and the firmware differ in version: run stapes flash again")
        self.arena = bytearray(struct.unpack_from("<H", rom, H_ARENA_BYTES)[0])
        self.words: list[str] = []
        at = mem32[self.address + H_NAMES]
        for _ in range(struct.unpack_from("<H", rom, H_WORDS)[0]):
            self.words.append(bytes(rom[at + 1 : at + 1 + rom[at]]).decode())
            at += 1 + rom[at]

    def reset(self) -> None:
        self.arena[:] = bytes(len(self.arena))

    @micropython.native
    def hear(self, address: int, count: int) -> int:
        """Hear the samples at `address` up to the first event. Returns how many that took."""
        return enter(self.arena, self.address, address, count)  # pyright: ignore[reportReturnType]
