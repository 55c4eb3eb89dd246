"""Rewrites a ROM of an earlier format as one of the current format, one format at a time.

Each step spells out its offsets as numbers. It describes two formats that are released and can no
longer change, so it must not follow `layout`, which always describes the newest. A step need not
keep the ROM's code or checksum right: the model is parsed out of the result and linked again.
"""

import struct
from collections.abc import Callable

from stapes.toolchain.source import abi, layout, portable

# Every ROM of format 1 was trained for this front end.
_FORMAT_1_FRONT_END = 0x880657C1


def in_current_format(image: bytes) -> bytes:
    """Migrate an image, which must be undamaged and of a format from 1 to the current one."""
    (version,) = struct.unpack_from("<H", image, abi.H_FORMAT)
    for step in range(version, layout.FORMAT_VERSION):
        image = _STEPS[step](image)
    return image


def _from_format_1(image: bytes) -> bytes:
    """Format 2 adds the front end's identity to the header, and says where the blocks start.

    The longer fields take the place of the table of stages, so the data stays where it is. Each
    word's rule gains a limit on its worst part, and each set three more fields, so new tables of
    those are put at the end.
    """
    image = _with_shared_links(_with_pauses(_with_worst_parts(image)))
    identity = struct.pack("<2I", _FORMAT_1_FRONT_END, portable("kept").VERSION_1_FILTERBANK)
    start = image[:44] + identity + image[44:120] + struct.pack("<I", 508)
    return start + image[len(start) :]


def _with_worst_parts(image: bytes) -> bytes:
    """Only a grammar gets a limit, without which it would obey the end of any long sentence.

    A grammar is the one kind of trained word that may last for 255 steps.
    """
    words, teaches = struct.unpack_from("<H", image, 26)[0], any(image[32:36])
    (at,) = struct.unpack_from("<I", image, 92)
    rules = [image[at + 3 * number :][:3] for number in range(words + teaches)]
    limits = [55 if n < words and own[2:] == b"\xff" else 255 for n, own in enumerate(rules)]
    table = b"".join(own + bytes([limit]) for own, limit in zip(rules, limits, strict=True))
    return image[:92] + struct.pack("<I", len(image)) + image[96:] + table


def _with_pauses(image: bytes) -> bytes:
    """A set's one pause serves for all three, and it has no wildcard. A last row ends the nodes."""
    (sets,), (at,) = struct.unpack_from("<H", image, 28), struct.unpack_from("<I", image, 80)
    rows = (image[at + 16 * number :][:16].ljust(16, b"\0") for number in range(sets + 1))
    table = b"".join(row + 2 * row[4:6] + bytes(2) for row in rows)
    return image[:80] + struct.pack("<I", len(image)) + image[84:] + table


def _with_shared_links(image: bytes) -> bytes:
    """The links' RAM becomes tokens for them to borrow, but for 8 bytes. Link 0 is not counted."""
    tokens, links = struct.unpack_from("<2i", image, 100)
    if not 2 <= links <= 32 or tokens > 255:
        return image
    return image[:100] + struct.pack("<2i", tokens + links // 2 - 2, links - 1) + image[108:]


_STEPS: dict[int, Callable[[bytes], bytes]] = {1: _from_format_1}
