"""Stores the description of a web form in a ROM file, after the image.

Only the page's script reads it, so it is never flashed, and takes nothing from the budget.
"""

import struct
import zlib

_MARK = b"\xffFRM"
_HEADER = struct.Struct("<4sII")  # the mark, and then the text's length and its CRC-32


def encode(description: str) -> bytes:
    text = description.encode()
    return _HEADER.pack(_MARK, len(text), zlib.crc32(text)) + text if text else b""


def split(rest: bytes) -> tuple[str, bytes]:
    """Divide what follows an image into a description and the takes.

    The description is empty if there is none, or if it is damaged.
    """
    if not rest.startswith(_MARK):
        return "", rest
    _, length, crc = _HEADER.unpack_from(rest.ljust(_HEADER.size))
    text, kept = rest[_HEADER.size :][:length], rest[_HEADER.size + length :]
    return (text.decode(errors="replace"), kept) if zlib.crc32(text) == crc else ("", b"")
