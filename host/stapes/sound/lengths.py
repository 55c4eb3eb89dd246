"""Compares the length that a sound file's header states with the bytes that the file has.

FFmpeg reads up to the stated length or the end of the file, whichever comes first, and says
nothing when the two differ.
"""

import re
import struct
from enum import Enum, auto
from pathlib import Path
from typing import BinaryIO, NamedTuple


class Fit(Enum):
    """How a file's real length compares with the length that its header states."""

    WHOLE = auto()  # The lengths agree, or the file states none.
    CUT_SHORT = auto()
    RUNS_ON = auto()  # there is more sound after the stated length
    JOINED = auto()  # another file, with its own header, follows


class _Chunks(NamedTuple):
    """The layout of a format that is a list of chunks, each after its name and its length."""

    first: int  # the offset of the first chunk
    header: struct.Struct
    samples: bytes  # the name of the chunk that holds the sound
    alignment: int
    counted: int = 0  # how many bytes of the header a chunk's length includes


_WAV = _Chunks(12, struct.Struct("<4sI"), b"data", 2)
_CHUNKED = {
    b"RIFF": _WAV,
    b"RF64": _WAV,
    b"BW64": _WAV,
    b"RIFX": _Chunks(12, struct.Struct(">4sI"), b"data", 2),
    b"riff": _Chunks(40, struct.Struct("<4s12xQ"), b"data", 8, 24),  # Wave64
    b"FORM": _Chunks(12, struct.Struct(">4sI"), b"SSND", 2),  # AIFF
    b"caff": _Chunks(8, struct.Struct(">4sQ"), b"data", 1),
}
# A recorder that cannot seek back to its header leaves a length of 0 or of about the maximum.
_OPEN_ENDED = (range(1), range(0x7F00_0000, 0x8001_0000), range(0xFF00_0000, 1 << 32))
_OPEN_ENDED_64 = 1 << 62
# Up to this many bytes after the sound are taken to be padding or a small tag.
_PADDING_BYTES = 512
_TAGS = (b"ID3", b"id3 ", b"LIST", b"APETAGEX")
_OGG_PAGE_BYTES = 27 + 255 + 255 * 255
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


def fit(path: Path) -> Fit:
    """Compare the file's size with what its header states. An unknown format counts as whole."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(32).ljust(32, b"\0")
        magic = head[:4]
        if head[8:12] == b"AVI ":
            short = _lacks(int.from_bytes(head[4:8], "little"), size)
        elif magic in _CHUNKED:
            return _chunks_fit(file, size, head)
        elif magic == b".snd":
            start, length = struct.unpack_from(">II", head, 4)
            if not _open_ended(length) and size - start - length > _PADDING_BYTES:
                return Fit.RUNS_ON
            short = _lacks(length, size)
        elif magic == b"OggS":
            short = _ogg_ends_early(file, size)
        elif magic == b"\x1a\x45\xdf\xa3":
            short = _matroska_ends_early(file, size)
        elif magic == b"\x30\x26\xb2\x75":
            short = _asf_ends_early(file, size)
        else:
            short = head[4:8] == b"ftyp" and _mp4_ends_early(file, size)
    return Fit.CUT_SHORT if short else Fit.WHOLE


def _open_ended(length: int) -> bool:
    return length >= _OPEN_ENDED_64 or any(length in lengths for lengths in _OPEN_ENDED)


def _lacks(length: int, size: int) -> bool:
    """Return whether a file of `size` bytes is too short for the stated `length`.

    Some writers include the header in the length, so anything up to the whole file's size passes.
    """
    return length > size and not _open_ended(length)


def _read_at(file: BinaryIO, at: int, count: int) -> bytes:
    file.seek(at)
    return file.read(count)


def _chunks_fit(file: BinaryIO, size: int, head: bytes) -> Fit:
    chunks = _CHUNKED[head[:4]]
    at = chunks.first
    while at + chunks.header.size <= size:
        name, length = chunks.header.unpack(_read_at(file, at, chunks.header.size))
        length = max(0, length - chunks.counted)
        if name == chunks.samples and head[12:16] == b"ds64":
            length = int.from_bytes(_read_at(file, 28, 8), "little")
        end = at + chunks.header.size + length
        at = end + -end % chunks.alignment
        if name != chunks.samples:
            continue
        if _lacks(length, size):
            return Fit.CUT_SHORT
        if _open_ended(length) or size - end <= _PADDING_BYTES:
            break
        # Not every writer pads a chunk to the alignment.
        following = [_read_at(file, start, chunks.header.size) for start in (at, end)]
        if any(header[:4] == head[:4] for header in following):
            return Fit.JOINED
        if not any(_starts_a_tag(header, chunks, size - end) for header in following):
            return Fit.RUNS_ON
        break
    return Fit.WHOLE


def _starts_a_tag(header: bytes, chunks: _Chunks, room: int) -> bool:
    name, length = chunks.header.unpack(header)
    return header.startswith(_TAGS) or (bool(re.fullmatch(rb"[ -~]{4}", name)) and length <= room)


def _ogg_ends_early(file: BinaryIO, size: int) -> bool:
    tail = _read_at(file, max(0, size - _OGG_PAGE_BYTES), _OGG_PAGE_BYTES)
    page = tail[tail.rfind(b"OggS\0") :]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def _matroska_ends_early(file: BinaryIO, size: int) -> bool:
    """Return whether an element runs past the end of a Matroska or WebM file.

    A browser gives the outer elements of a WebM no length, so the elements inside them are checked.
    """
    at = 0
    while len(header := _read_at(file, at, 12)) == 12:
        # The leading zeros of an element's name, and of its length, say how wide each is.
        name_bytes = 9 - header[0].bit_length()
        length_bytes = 9 - header[name_bytes].bit_length()
        if name_bytes > 4 or length_bytes > 8:
            break
        unknown = (1 << 7 * length_bytes) - 1
        length = int.from_bytes(header[name_bytes : name_bytes + length_bytes]) & unknown
        at += name_bytes + length_bytes + (0 if length == unknown else length)
        if at > size:
            return True
        if header.startswith(b"\x18\x53\x80\x67") and length != unknown:
            break  # This is the segment, which holds all the sound.
    return False


def _mp4_ends_early(file: BinaryIO, size: int) -> bool:
    at = 0
    while at + 16 <= size:
        length, name, long_length = struct.unpack(">I4sQ", _read_at(file, at, 16))
        length = long_length if length == 1 else length
        if length < 8:
            break
        at += length
        if at > size:
            return name in (b"mdat", b"moof")
    return False


def _asf_ends_early(file: BinaryIO, size: int) -> bool:
    properties = _read_at(file, 0, 65536).partition(_ASF_FILE_PROPERTIES)[2]
    return _lacks(int.from_bytes(properties[24:32], "little"), size)
