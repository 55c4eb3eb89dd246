"""Counts the cycles of a `GuardedCore` from the Cortex-M0+'s instruction timings.

Flash wait states are not included.
"""

import struct
from collections import Counter
from functools import cache

import unicorn as uc

from stapes.chip.core import ROM_AT, GuardedCore


class CycleCounter:
    """Counts cycles for each basic block. Create it before the core's first call."""

    def __init__(self, core: GuardedCore, image: bytes) -> None:
        self._image = image
        self._runs: Counter[tuple[int, int, bool]] = Counter()
        self._last: tuple[int, int] | None = None
        core.cpu.hook_add(uc.UC_HOOK_BLOCK, self._on_block, begin=ROM_AT, end=ROM_AT + len(image))

    def take(self) -> Counter[int]:
        """Return the cycles since the last call, keyed by the ROM offset of each basic block."""
        self._on_block(None, 0, 0, None)
        cycles: Counter[int] = Counter()
        for (start, size, jumped), count in self._runs.items():
            cycles[start] += count * _cycles(self._image[start : start + size], jumped)
        self._runs.clear()
        self._last = None
        return cycles

    def _on_block(self, _: object, address: int, size: int, __: object) -> None:
        start = address - ROM_AT
        if last := self._last:
            self._runs[last[0], last[1], start != last[0] + last[1]] += 1
        self._last = start, size


@cache
def _cycles(code: bytes, jumped: bool) -> int:
    """Return the cycles of one basic block. `jumped` says whether its last branch was taken."""
    total = 0
    halfwords = struct.iter_unpack("<H", code)
    for (op,) in halfwords:
        if op >= 0xE800:  # bl, the only 32-bit instruction in use
            next(halfwords)
            total += 3
        elif op >= 0xE000 or op & 0xFF00 == 0x4700 or op & 0xFD87 == 0x4487:  # b, bx, blx
            total += 2  # the last test is for an add or a move to pc, as in a compiled `switch`
        elif op >= 0xD000:  # a conditional branch, which ends the block
            total += 1 + jumped
        elif op >= 0xC000:  # ldm, stm
            total += 1 + (op & 0xFF).bit_count()
        elif op & 0xF600 == 0xB400:  # push, pop; popping pc is a branch as well
            total += 1 + (op & 0x1FF).bit_count() + 2 * (op & 0xFF00 == 0xBD00)
        elif 0x4800 <= op < 0xA000:  # any other load or store
            total += 2
        else:
            total += 1
    return total
