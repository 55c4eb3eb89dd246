"""Manages the flash between the interpreter and the file system, where the ROM and its table are.

    interpreter | free | ROM | table of templates | file system

`rp2.Flash` reaches that area through negative block numbers and checks no bounds, so every write to
it goes through this module.
"""

import rp2
import uctypes
import vfs
from machine import mem32
from micropython import const

from stapes import chips
from stapes.chips import (
    FLASH_ADDRESS,
    FLASH_TRANSLATION,
    FLASH_TRANSLATION_BASE,
    ROM_BELOW_FILES,
    ROM_SLOT_BYTES,
    TAUGHT_BYTES,
)
from stapes.errors import StapesError

SECTOR_BYTES = const(4096)

# The Pico SDK's "binary info" is a marker near the image's start, followed by the bounds of a table
# of pointers to entries. Each entry has a type and a tag, an identifier and a value.
_INFO_MARKER = const(0x7188EBF2)
_INFO_WITHIN_BYTES = const(1024)
_INFO_BINARY_END = const(0x68F465DE)
_COUNT_ROMFS_PARTITIONS = const(1)


def interpreter_end() -> int:
    """Return the address at which MicroPython's image ends, according to its binary info."""
    for marker in range(FLASH_ADDRESS, FLASH_ADDRESS + _INFO_WITHIN_BYTES, 4):
        if mem32[marker] == _INFO_MARKER:
            for pointer in range(mem32[marker + 4], mem32[marker + 8], 4):
                if mem32[mem32[pointer] + 4] == _INFO_BINARY_END:
                    return mem32[mem32[pointer] + 8]
    raise _unfit("does not say where it ends")


def check_layout() -> None:
    """Check on the board itself that the slots are free, as a version number cannot prove it."""
    # An RP2350 that started from a partition reads one place in flash and writes another.
    translation = FLASH_TRANSLATION[chips.CHIP]
    if translation and mem32[translation] & FLASH_TRANSLATION_BASE[chips.CHIP]:
        raise _unfit("runs from a partition")
    if interpreter_end() > chips.rom_address:
        raise _unfit("leaves no room for a ROM")
    rom_ioctl = getattr(vfs, "rom_ioctl", None)
    if rom_ioctl and rom_ioctl(_COUNT_ROMFS_PARTITIONS) > 0:
        raise _unfit("keeps a ROMFS where the ROM would go")


def _unfit(fault: str) -> StapesError:
    return StapesError(
        "this MicroPython " + fault + ": copy your files off the board, hold BOOTSEL while you "
        "plug it in, and run stapes flash"
    )


def table() -> bytearray:
    """Return the flash that is set aside for the table of templates, without copying it."""
    return uctypes.bytearray_at(chips.rom_address + ROM_SLOT_BYTES, TAUGHT_BYTES)


def write_table(content: memoryview) -> None:
    """Write the table of templates, skipping any sector that already has the right content."""
    for at in range(0, len(content), SECTOR_BYTES):
        part = bytes(content[at : at + SECTOR_BYTES])
        if table()[at : at + len(part)] != part:
            write_sector((ROM_SLOT_BYTES + at) // SECTOR_BYTES, part)


def write_sector(number: int, content: bytes) -> None:
    """Erase and write one sector. Sector 0 is the first of the ROM."""
    if not 0 <= number < ROM_BELOW_FILES // SECTOR_BYTES or len(content) > SECTOR_BYTES:
        raise ValueError("not a sector of the ROM's slot or the table's")
    check_layout()
    # The copy is in RAM: flash cannot be read while it is written.
    sector = content + b"\xff" * (SECTOR_BYTES - len(content))
    rp2.Flash().writeblocks(number - ROM_BELOW_FILES // SECTOR_BYTES, bytearray(sector))
