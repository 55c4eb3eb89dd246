"""The ROM in flash: checked once, then run in place."""

import binascii
import struct

import micropython
import uctypes
from engine.abi import (
    A_ENTER,
    A_MODE,
    A_SENSITIVITY,
    A_SET,
    ABI_VERSION,
    H_ABI,
    H_ARENA_BYTES,
    H_CRC,
    H_MODE,
    H_NAMES,
    H_SETS,
    H_SIZE,
    H_WORDS,
    HEADER_BYTES,
    MAGIC,
    MAX_SENSITIVITY,
    MODE_SPOT,
    MODE_WORD,
)
from machine import mem32

from stapes import flash
from stapes.assembler import enter
from stapes.errors import StapesError
from stapes.flash import ROM_SLOT_BYTES

_MODES = {"word": MODE_WORD, "spot": MODE_SPOT}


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
        words, sets = (struct.unpack_from("<H", rom, count)[0] for count in (H_WORDS, H_SETS))
        names: list[str] = []
        at = mem32[self.address + H_NAMES]
        for _ in range(words + sets):
            names.append(bytes(rom[at + 1 : at + 1 + rom[at]]).decode())
            at += 1 + rom[at]
        self.words, self.sets = names[:words], names[words:]
        self.mode = next(name for name in _MODES if _MODES[name] == rom[H_MODE])
        self.sensitivity = 0
        self.reset()

    @property
    def active_set(self) -> str:
        """Or the set that is about to be."""
        entering = self.arena[A_ENTER]
        return self.sets[entering - 1 if entering else self.arena[A_SET]]

    def enter(self, name: str) -> None:
        if name not in self.sets:
            raise StapesError("the ROM has no such set: choose from " + ", ".join(self.sets))
        self.arena[A_ENTER] = self.sets.index(name) + 1

    def tune(self, mode: str | None = None, sensitivity: int | None = None) -> None:
        if mode is not None and mode not in _MODES:
            raise StapesError("there is no such mode: choose word or spot")
        if sensitivity is not None and not (
            isinstance(sensitivity, int) and abs(sensitivity) <= MAX_SENSITIVITY
        ):
            most = MAX_SENSITIVITY
            raise StapesError(f"sensitivity is a whole number from -{most} to {most}")
        self.mode = mode or self.mode
        self.sensitivity = self.sensitivity if sensitivity is None else sensitivity
        self.arena[A_MODE] = _MODES[self.mode]
        self.arena[A_SENSITIVITY] = self.sensitivity & 0xFF

    def reset(self) -> None:
        """Forget all sound, and go back to the first set. Tuning stays."""
        self.arena[:] = bytes(len(self.arena))
        self.tune()

    @micropython.native
    def hear(self, address: int, count: int) -> int:
        """Hear the samples at `address` up to the first event. Returns how many that took."""
        return enter(self.arena, self.address, address, count)  # pyright: ignore[reportReturnType]
