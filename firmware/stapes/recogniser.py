"""Checks the ROM in flash once, and then runs it in place."""

from typing import Any

import micropython
import uctypes
from engine.abi import (
    A_ENTER,
    A_MODE,
    A_SENSITIVITY,
    A_SET,
    H_ENTRY,
    H_STORY,
    MAX_SLOTS,
    P_SLOTS,
)
from micropython import const

from stapes import chips, tuning
from stapes.chips import ROM_SLOT_BYTES
from stapes.errors import StapesError
from stapes.header import Header, check
from stapes.tuning import STRICT

SENTENCE_BYTES = const(P_SLOTS + 4 * MAX_SLOTS)  # the length of a sentence's payload

_SILENCE = const(b"\0" * 16)


@micropython.asm_thumb
def _enter(r0, r1, r2, r3):  # noqa: ANN001, ANN202
    """Call a ROM in flash with (arena, rom, samples, count), and return the samples it used."""
    ldr(r4, [r1, H_ENTRY])  # noqa: F821  # pyright: ignore
    add(r4, r4, r1)  # noqa: F821  # pyright: ignore
    data(2, 0x47A0)  # blx r4  # noqa: F821  # pyright: ignore


class Recogniser:
    """The flashed ROM together with one arena. It processes whatever samples it is given.

    If the ROM can be taught, a `Store` must check the table of templates before any are given.
    What the ROM holds is looked up there when it is needed, so a large vocabulary takes no RAM.
    """

    def __init__(self) -> None:
        self._rom = memoryview(uctypes.bytearray_at(chips.rom_address, ROM_SLOT_BYTES))
        check(self._rom)
        header = self.header
        self.arena = bytearray(header.arena_bytes)
        self.sets = header.sets
        self.symbols = header.symbols  # a grammar's symbol table as JSON, or else empty
        self._reading: Any = None
        self.story: Any = None
        if self._rom[H_STORY]:
            from stapes.reading import Reading

            self._reading = Reading(self._rom, self.arena)
            self.story = self._reading.story
        self.chosen_mode: str | None = None
        self.verifies = False  # whether it listens for its passwords even if it knows words
        self.sensitivity, self.strictness = 0, STRICT
        self.know([], [])

    def know(self, words: list[str], passwords: list[str]) -> None:
        """Set the names of the taught words and passwords, and reset."""
        # One string takes far less RAM than a list of them.
        self.taught_names = "".join([name + "\n" for name in words + passwords])
        self.passwords = passwords
        self.tune()
        self.reset()

    @property
    def header(self) -> Header:
        return Header(self._rom)

    @property
    def names(self) -> list[str]:
        """The words and then the passwords, in the order of the engine's indexes."""
        return self.header.words + self.taught_names.split("\n")[:-1]

    @property
    def words(self) -> list[str]:
        return self.names[: -len(self.passwords) or None]

    @property
    def reading(self) -> Any:  # noqa: ANN401
        if not self._reading:
            raise StapesError("this ROM holds no story: use one made by stapes train --story")
        return self._reading

    @property
    def active_set(self) -> str:
        """The name of the active set, or of the set that is about to become active."""
        entering = self.arena[A_ENTER]
        return self.sets[entering - 1 if entering else self.arena[A_SET]]

    def enter(self, name: str) -> None:
        if name not in self.sets:
            raise StapesError("the ROM has no such set: choose from " + ", ".join(self.sets))
        self.arena[A_ENTER] = self.sets.index(name) + 1

    def tune(
        self, mode: str | None = None, sensitivity: int | None = None, strictness: str | None = None
    ) -> None:
        header, passwords = self.header, len(self.passwords)
        tuning.check(mode, sensitivity, strictness, header.most_passwords > 0)
        words = 0 if self.verifies else len(self.words)
        self.usual_mode = tuning.usual_mode(header.mode, words, passwords)
        self.chosen_mode = mode or self.chosen_mode
        self.mode = self.chosen_mode or self.usual_mode
        self.sensitivity = self.sensitivity if sensitivity is None else sensitivity
        self.strictness = strictness or self.strictness
        self._tuned = tuning.arena_bytes(self.mode, self.sensitivity, self.strictness)
        self.arena[A_MODE], self.arena[A_SENSITIVITY] = self._tuned

    def reset(self, active: str | None = None) -> None:
        """Clear the arena and enter the set `active`, or else the first. The tuning is kept.

        If a set is given, so is the reader's place in a story.
        """
        place = self._reading.place if active and self.story else 0
        self.arena[:] = bytes(len(self.arena))
        self.arena[A_MODE], self.arena[A_SENSITIVITY] = self._tuned
        if self.story:
            self._reading.restart(place)
        if active and active != self.active_set:
            self.enter(active)

    def hush(self, count: int) -> None:
        """Process up to 8 samples of silence."""
        self.hear(uctypes.addressof(_SILENCE), count)

    def hear(self, address: int, count: int) -> int:
        """Process the samples at `address` up to the first event, and return how many were used."""
        return _enter(self.arena, chips.rom_address, address, count)  # pyright: ignore[reportReturnType]
