"""Reads and writes UF2, the format of a Pico's boot drive, and packs a whole board as one image."""

import struct
from collections.abc import Iterator, Mapping

from stapes.board.interpreter import PINNED, stock_image
from stapes.board.littlefs import blocks_of
from stapes.board.merging import merged
from stapes.board.parts import RP2040, Model, Processor
from stapes.board.payload import (
    MAIN,
    MAIN_FILE,
    SETTINGS_FILE,
    TAKES_FILE,
    Payload,
    layout,
    slots,
)
from stapes.errors import StapesError
from stapes.storage import FileKind

_PAGE_BYTES = 256
_SECTOR_BYTES: int = layout.SECTOR_BYTES
_ERASED_PAGE = b"\xff" * _PAGE_BYTES
_BLOCK = struct.Struct("<8I476sI")
_MAGIC = (0x0A324655, 0x9E5D5157)
_MAGIC_END = 0x0AB16F30
_HAS_FAMILY = 0x2000
_ABSOLUTE_FAMILY = 0xE48BFF57

UF2_FILE = FileKind("a UF2 image", "stapes.uf2", struct.pack("<2I", *_MAGIC))


def decode(uf2: bytes) -> dict[int, bytes]:
    """Return the flash pages of a UF2 image, by address."""
    blocks = _BLOCK.iter_unpack(uf2.removeprefix(_preamble(uf2)))
    return {block[3]: block[8][: block[4]] for block in blocks}


def _preamble(uf2: bytes) -> bytes:
    """Return the block that starts an RP2350's image only to get round its erratum E10, if any."""
    return uf2[: _BLOCK.size] if _BLOCK.unpack_from(uf2)[7] == _ABSOLUTE_FAMILY else b""


def encode(pages: Mapping[int, bytes], processor: Processor = RP2040) -> bytes:
    """Return a UF2 image of `pages`, with each sector padded to its full size.

    The boot ROM may leave a partial sector unwritten (erratum RP2040-E14).
    """
    sectors = sorted({address - address % _SECTOR_BYTES for address in pages})
    addresses = [sector + at for sector in sectors for at in range(0, _SECTOR_BYTES, _PAGE_BYTES)]
    return b"".join(
        _BLOCK.pack(
            *(*_MAGIC, _HAS_FAMILY, address, _PAGE_BYTES, number, len(addresses)),
            *(processor.uf2_family, pages.get(address, _ERASED_PAGE), _MAGIC_END),
        )
        for number, address in enumerate(addresses)
    )


def whole_board(
    payload: Payload, release: str = PINNED, files: Mapping[str, bytes] | None = None
) -> bytes:
    """Return a UF2 image of MicroPython, the ROM and a new file system.

    The file system holds the firmware, its settings and the user's `files`.
    """
    model = payload.profile.model
    stock = stock_image(model, release)
    pages = decode(stock)
    rom_address = model.files_address - layout.ROM_BELOW_FILES
    if max(pages) >= rom_address:
        raise StapesError(f"MicroPython {release} leaves no room for a ROM on a {model.title}")
    rom = merged(payload.rom, b"").rom
    for offset, content in slots(rom).items():
        pages.update(paged(rom_address + offset, content))
    ours = {SETTINGS_FILE: payload.settings(model), MAIN_FILE: MAIN.encode(), **payload.files()}
    ours |= {TAKES_FILE: rom.kept} if rom.kept else {}
    theirs = {f"/{path.lstrip('/')}": content for path, content in (files or {}).items()}
    return _preamble(stock) + encode(
        pages | file_system_pages(model, ours | theirs), model.processor
    )


def file_system_pages(model: Model, files: Mapping[str, bytes]) -> dict[int, bytes]:
    """Return the pages of a new file system that holds `files`, by address."""
    sectors = (model.flash_end - model.files_address) // _SECTOR_BYTES
    content = b"".join(blocks_of(files, _SECTOR_BYTES, sectors, _PAGE_BYTES))
    return dict(paged(model.files_address, content))


def paged(address: int, content: bytes) -> Iterator[tuple[int, bytes]]:
    """Split content that starts at `address` into whole pages, and yield each with its address."""
    for at in range(0, len(content), _PAGE_BYTES):
        yield address + at, content[at : at + _PAGE_BYTES].ljust(_PAGE_BYTES, b"\xff")
