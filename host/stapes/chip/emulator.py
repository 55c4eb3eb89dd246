"""A chip that runs the ROM's own Thumb code in an emulator that enforces the budget."""

from stapes.chip.base import ArenaChip, Samples
from stapes.chip.core import MAX_SAMPLE_BYTES, GuardedCore, GuardError
from stapes.rom import Rom
from stapes.rom.link import EMPTY_TABLE


class EmulatorChip(ArenaChip):
    def __init__(self, rom: Rom) -> None:
        super().__init__(rom)
        budget = rom.model.budget
        if rom.rom_bytes > budget.rom_bytes or rom.arena_bytes > budget.ram_bytes:
            raise GuardError(
                f"{rom.name} needs {rom.rom_bytes:,} bytes of ROM and {rom.arena_bytes:,} of RAM, "
                f"and its budget has {budget.rom_bytes:,} and {budget.ram_bytes:,}: train it again"
            )
        self.core = GuardedCore(rom.image, rom.arena_bytes, rom.table or EMPTY_TABLE)
        self.tune()

    @property
    def arena(self) -> bytes:
        return self.core.arena

    def _clear(self) -> None:
        self.core.arena = bytes(self.rom.arena_bytes)

    def _poke(self, offset: int, value: int) -> None:
        arena = bytearray(self.core.arena)
        arena[offset] = value
        self.core.arena = bytes(arena)

    def _enter(self, samples: Samples) -> int:
        block = samples[: MAX_SAMPLE_BYTES // 2].astype("<i2").tobytes()
        return self.core.call(self.rom.linked.code["entry"].start, block)
