"""Checks the ROM in flash once, and then runs it in place."""

import binascii
import json
import struct
from typing import Any

import micropython
import uctypes
from engine.abi import (
    A_ENTER,
    A_MODE,
    A_PATIENCE,
    A_PLACE,
    A_READ_FROM,
    A_SENSITIVITY,
    A_SET,
    ABI_VERSION,
    H_ABI,
    H_ARENA_BYTES,
    H_CRC,
    H_SIZE,
    H_STORY,
    H_SYMBOLS,
    HEADER_BYTES,
    MAGIC,
    MAX_SLOTS,
    P_SLOTS,
    PATIENCE_UNIT_MS,
    USUAL_PATIENCE,
)
from machine import mem32
from micropython import const

from stapes import chips, tuning
from stapes.assembler import enter
from stapes.chips import ROM_SLOT_BYTES
from stapes.errors import StapesError
from stapes.header import Header
from stapes.tuning import STRICT

SENTENCE_BYTES = const(P_SLOTS + 4 * MAX_SLOTS)  # the length of a sentence's payload

_SILENCE = bytearray(16)


class Recogniser:
    """The flashed ROM together with one arena. It processes whatever samples it is given.

    If the ROM can be taught, a `Store` must check the table of templates before any are given.
    """

    def __init__(self) -> None:
        self.address = chips.rom_address
        size = mem32[self.address + H_SIZE]
        rom = memoryview(uctypes.bytearray_at(self.address, ROM_SLOT_BYTES))
        if (
            bytes(rom[: len(MAGIC)]) != MAGIC
            or not HEADER_BYTES <= size <= ROM_SLOT_BYTES
            or binascii.crc32(rom[H_SIZE:size]) != struct.unpack_from("<I", rom, H_CRC)[0]
        ):
            raise StapesError("the ROM in flash is missing or damaged: run stapes flash again")
        if struct.unpack_from("<H", rom, H_ABI)[0] != ABI_VERSION:
            raise StapesError("the ROM and the firmware differ in version: run stapes flash again")
        self.arena = bytearray(struct.unpack_from("<H", rom, H_ARENA_BYTES)[0])
        self.header = Header(rom)
        self.sets = self.header.sets
        self.symbols: dict = {}  # empty unless the ROM has a grammar
        if at := mem32[self.address + H_SYMBOLS]:
            length = struct.unpack_from("<H", rom, at)[0]
            self.symbols = json.loads(bytes(rom[at + 2 : at + 2 + length]))  # pyright: ignore[reportArgumentType]
        self.story: Any = None
        if rom[H_STORY]:
            from stapes.story import Story  # imported only if there is a story, to save RAM

            self.story = Story(rom)
        self._patience = USUAL_PATIENCE
        self.names: list[str] = []
        self.chosen_mode: str | None = None
        self.verifies = False  # whether it listens for its passwords even if it knows words
        self.sensitivity, self.strictness = 0, STRICT
        self.know([], [])

    def know(self, words: list[str], passwords: list[str]) -> None:
        """Set the names of the taught words and passwords, and reset."""
        self.words, self.passwords = self.header.words + words, passwords
        self.names = self.words + passwords  # in the order of the engine's indexes
        self.reset()

    @property
    def mode(self) -> str:
        return self.chosen_mode or self.usual_mode

    @property
    def usual_mode(self) -> str:
        words = 0 if self.verifies else len(self.words)
        return tuning.usual_mode(self.header.mode, words, len(self.passwords))

    @property
    def active_set(self) -> str:
        """The name of the active set, or of the set that is about to become active."""
        entering = self.arena[A_ENTER]
        return self.sets[entering - 1 if entering else self.arena[A_SET]]

    def enter(self, name: str) -> None:
        if name not in self.sets:
            raise StapesError("the ROM has no such set: choose from " + ", ".join(self.sets))
        self.arena[A_ENTER] = self.sets.index(name) + 1

    @property
    def place(self) -> int:
        """The index of the word of the story that the reader is at, or is about to start from."""
        self._need_story()
        wanted = struct.unpack_from("<H", self.arena, A_READ_FROM)[0]
        return wanted - 1 if wanted else struct.unpack_from("<H", self.arena, A_PLACE)[0]

    def read_from(self, index: int) -> None:
        self._need_story()
        from stapes.story import request_for

        self.arena[A_READ_FROM : A_READ_FROM + 2] = request_for(index, len(self.story))

    @property
    def patience(self) -> float:
        self._need_story()
        return self._patience * PATIENCE_UNIT_MS / 1000

    def set_patience(self, seconds: float) -> None:
        self._need_story()
        from stapes.story import patience_units

        self.arena[A_PATIENCE] = self._patience = patience_units(seconds)

    def _need_story(self) -> None:
        if not self.story:
            raise StapesError("this ROM holds no story: use one made by stapes train --story")

    def tune(
        self, mode: str | None = None, sensitivity: int | None = None, strictness: str | None = None
    ) -> None:
        tuning.check(mode, sensitivity, strictness, self.header.most_passwords > 0)
        self.chosen_mode = mode or self.chosen_mode
        self.sensitivity = self.sensitivity if sensitivity is None else sensitivity
        self.strictness = strictness or self.strictness
        tuned = tuning.arena_bytes(self.mode, self.sensitivity, self.strictness)
        self.arena[A_MODE], self.arena[A_SENSITIVITY] = tuned

    def reset(self, active: str | None = None) -> None:
        """Clear the arena and enter the set `active`, or else the first. The tuning is kept.

        If a set is given, so is the reader's place in a story.
        """
        place = self.place if active and self.story else 0
        self.arena[:] = bytes(len(self.arena))
        self.tune()
        if self.story:
            self.arena[A_PATIENCE] = self._patience
            self.read_from(place)
        if active and active != self.active_set:
            self.enter(active)

    def hush(self, count: int) -> None:
        """Process up to 8 samples of silence."""
        self.hear(uctypes.addressof(_SILENCE), count)

    @micropython.native
    def hear(self, address: int, count: int) -> int:
        """Process the samples at `address` up to the first event, and return how many were used."""
        return enter(self.arena, self.address, address, count)  # pyright: ignore[reportReturnType]
