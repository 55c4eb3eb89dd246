"""Makes the image that is exported, which needs nothing outside itself, and its facts."""

import json
import struct
import zlib

from stapes.chip.base import PASSWORD_CLOSING_SAMPLES, closing_samples
from stapes.rom import Rom
from stapes.toolchain.source import abi, layout


def self_contained(rom: Rom) -> bytes:
    """Return the ROM's image with its table of templates inside it, and under its checksum.

    On a board the table has flash sectors of its own, far beyond the image, so that teaching can
    rewrite it. An exported ROM is a constant, and its caller knows only the one array.
    """
    image = bytearray(rom.image + rom.table)
    struct.pack_into("<I", image, abi.H_TEMPLATES, len(rom.image) if rom.table else 0)
    struct.pack_into("<H", image, abi.H_TABLE_BYTES, len(rom.table))
    struct.pack_into("<I", image, abi.H_SIZE, len(image))
    struct.pack_into("<I", image, abi.H_CRC, zlib.crc32(image[abi.H_SIZE :]))
    return bytes(image)


def silence_samples(rom: Rom) -> int:
    """Return how much silence is sure to end a recording's last utterance, in any mode."""
    return max(closing_samples(rom), PASSWORD_CLOSING_SAMPLES * bool(rom.passwords))


def layout_id() -> int:
    """Return a checksum of the engine's offsets and stage numbers.

    The portable engine is not inside the ROM, so it checks that the two were exported together.
    """
    numbers = {name: value for name, value in vars(layout).items() if type(value) is int}
    return zlib.crc32(json.dumps(numbers, sort_keys=True).encode())
