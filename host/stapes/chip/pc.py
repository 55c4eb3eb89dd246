"""A chip that runs the firmware's source compiled for this PC, which is the fastest way."""

from stapes.chip.base import ArenaChip, Samples
from stapes.rom import Rom
from stapes.rom.runner import Runner


class PcChip(ArenaChip):
    def __init__(self, rom: Rom) -> None:
        super().__init__(rom)
        self._runner = Runner(rom.linked, rom.table)
        self.tune()

    @property
    def arena(self) -> bytes:
        return self._runner.arena.tobytes()

    def _clear(self) -> None:
        self._runner.arena[:] = 0

    def _poke(self, offset: int, value: int) -> None:
        self._runner.arena[offset] = value

    def _enter(self, samples: Samples) -> int:
        return self._runner.enter(samples)
