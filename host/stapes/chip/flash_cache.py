"""A model of the cache through which an RP2040 reads its flash, since the emulators lack one."""

import unicorn as uc

from stapes.chip.core import ROM_AT, GuardedCore

WORD_BYTES = 4
# A miss fetches one word in 20 clocks of the flash, which runs at half the core's rate.
MISS_CYCLES = 40

_FLASH_BYTES = 2 * 2**20
_LINE_WORDS = 2
_SETS = 1024  # of two lines each, which makes 16 KB


class FlashCache:
    """A two-way set-associative cache whose 8-byte lines are filled one word at a time.

    On a miss, a set evicts its less recently used line.
    """

    def __init__(self) -> None:
        # Each set has its more recent line first. A line is its number and a valid bit per word.
        self._sets = [[[-1, 0], [-1, 0]] for _ in range(_SETS)]
        self._misses = 0

    def watch(self, core: GuardedCore) -> None:
        """Follow the core's instructions and its reads of flash. Call it before the core runs."""
        flash = {"begin": ROM_AT, "end": ROM_AT + _FLASH_BYTES - 1}
        core.cpu.hook_add(uc.UC_HOOK_BLOCK, self._on_block, **flash)
        core.cpu.hook_add(uc.UC_HOOK_MEM_READ, self._on_read, **flash)

    def read(self, address: int, size: int) -> None:
        for word in range(address // WORD_BYTES, (address + size - 1) // WORD_BYTES + 1):
            number, place = divmod(word, _LINE_WORDS)
            lines = self._sets[number % _SETS]
            if lines[0][0] != number:
                lines.reverse()
                if lines[0][0] != number:
                    lines[0] = [number, 0]
            if not lines[0][1] >> place & 1:
                lines[0][1] |= 1 << place
                self._misses += 1

    def take_waits(self) -> int:
        """Return the cycles that cache misses have cost since the last call."""
        misses, self._misses = self._misses, 0
        return misses * MISS_CYCLES

    def _on_block(self, _: object, address: int, size: int, __: object) -> None:
        self.read(address, size)

    def _on_read(self, _: object, __: int, address: int, size: int, *___: object) -> None:
        self.read(address, size)
