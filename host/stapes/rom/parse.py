"""From a ROM's bytes to a model that is safe to run: no read out of bounds, and no overflow."""

import struct
import zlib

import numpy as np
from numpy.typing import DTypeLike

from stapes.engine import weights
from stapes.engine.link import STATE_TYPE, unit_type
from stapes.engine.model import MAX_RAM_BYTES, MAX_ROM_BYTES, MAX_WORDS, Block, Budget, Model, Word
from stapes.engine.source import abi, layout

_MAX_BLOCKS = 16
_MAX_KEPT_FRAMES = 15
_AGAIN = "copy or train it again"


class BadRomError(Exception):
    """Finishes a sentence that starts with the file's name."""


def parse(image: bytes) -> Model:
    _check_whole(image)
    fields = _array(image, 0, "<i4", layout.R_STAGES).tolist()
    _require(1 <= fields[layout.R_BLOCK_COUNT] <= _MAX_BLOCKS, "number of blocks")
    blocks = tuple(
        _block(image, fields[layout.R_BLOCKS] + layout.BLOCK_BYTES * number)
        for number in range(fields[layout.R_BLOCK_COUNT])
    )
    features = blocks[-1].narrow.shape[1]
    _require(blocks[0].kept_frames == layout.WINDOW_FRAMES - 1, "first block")
    _require(all(block.narrow.shape[1] == layout.BANDS for block in blocks[:-1]), "block widths")
    units = _array(image, fields[layout.R_UNITS], unit_type(features), fields[layout.R_UNIT_COUNT])
    # A score travels in the 27 bits beside a stage's number.
    _require(np.abs(units["bias"].astype(np.int64)).max() < 2**25, "output units")
    _require(0 <= fields[layout.R_SCORE_SHIFT] < 32, "score scale")
    _require(1 <= fields[layout.R_PAUSE] <= 255, "pause")
    confidence = _array(image, fields[layout.R_CONFIDENCE], "u1", layout.CONFIDENCE_STEPS)
    budget = Budget(fields[layout.R_ROM_LIMIT], fields[layout.R_RAM_LIMIT])
    _require(
        0 < budget.rom_bytes <= MAX_ROM_BYTES and 0 < budget.ram_bytes <= MAX_RAM_BYTES, "budget"
    )
    return Model(
        blocks=blocks,
        unit_weights=units["weights"].astype(np.int64),
        unit_bias=units["bias"].astype(np.int64),
        score_shift=fields[layout.R_SCORE_SHIFT],
        words=_words(image, fields),
        pause_steps=fields[layout.R_PAUSE],
        confidence=confidence.astype(np.int64),
        budget=budget,
    )


def _check_whole(image: bytes) -> None:
    if not image:
        raise BadRomError(f"is empty: {_AGAIN}")
    if not abi.MAGIC.startswith(image[: len(abi.MAGIC)]):
        raise BadRomError("is not a Stapes ROM: name a file made by `stapes train`")
    if len(image) < abi.HEADER_BYTES:
        raise BadRomError(f"is truncated, at {len(image)} bytes: {_AGAIN}")
    (size,) = struct.unpack_from("<I", image, abi.H_SIZE)
    if len(image) < size:
        raise BadRomError(f"is truncated, at {len(image):,} of {size:,} bytes: {_AGAIN}")
    (crc,) = struct.unpack_from("<I", image, abi.H_CRC)
    if size != len(image) or crc != zlib.crc32(image[abi.H_SIZE :]):
        raise BadRomError(f"is damaged, as its checksum does not match: {_AGAIN}")
    (version,) = struct.unpack_from("<H", image, abi.H_FORMAT)
    if version != layout.FORMAT_VERSION:
        raise BadRomError(
            f"has format {version}, and this release reads {layout.FORMAT_VERSION}: upgrade Stapes"
        )


def _require(holds: object, what: str) -> None:
    if not holds:
        raise BadRomError(f"is damaged, with an impossible value in its {what}: {_AGAIN}")


def _array(image: bytes, at: int, kind: DTypeLike, count: int) -> np.ndarray:
    _require(count > 0 and 0 <= at <= len(image) - count * np.dtype(kind).itemsize, "tables")
    return np.frombuffer(image, kind, count, at)


def _block(image: bytes, at: int) -> Block:
    fields = _array(image, at, "<i4", layout.BLOCK_BYTES // 4).tolist()
    kept, outputs = fields[layout.B_KEPT], fields[layout.B_OUTPUTS]
    _require(0 <= kept <= _MAX_KEPT_FRAMES, "block's history")
    _require(
        outputs in range(weights.GROUP, layout.MAX_OUTPUTS + 1, weights.GROUP), "block's width"
    )
    group = weights.group_type((kept + 1) * layout.BANDS, outputs)
    block = weights.unpack_block(
        _array(image, fields[layout.B_WEIGHTS], group, fields[layout.B_GROUPS]),
        _array(image, fields[layout.B_SCALES], weights.SCALES, outputs),
        fields[layout.B_GAIN],
    )
    _require(weights.overflow(block) is None, "weights")
    return block


def _words(image: bytes, fields: list[int]) -> tuple[Word, ...]:
    (count,) = struct.unpack_from("<H", image, abi.H_WORDS)
    (at,) = struct.unpack_from("<I", image, abi.H_NAMES)
    _require(
        count <= MAX_WORDS and fields[layout.R_STATE_COUNT] <= MAX_RAM_BYTES, "number of words"
    )
    rules = _array(image, fields[layout.R_WORDS], "u1", layout.WORD_BYTES * count).reshape(
        count, -1
    )
    states = _array(image, fields[layout.R_STATES], STATE_TYPE, fields[layout.R_STATE_COUNT])
    _require(states["unit"].max() < fields[layout.R_UNIT_COUNT], "states")
    words = []
    for number, rule in enumerate(rules.tolist()):
        length = int(_array(image, at, "u1", 1)[0])
        name = _array(image, at + 1, "u1", length).tobytes().decode(errors="replace")
        at += 1 + length
        units = tuple(states["unit"][states["word"] == number].tolist())
        _require(units and len(name.encode()) == length, "words")
        words.append(Word(name, units, rule[layout.W_THRESHOLD], rule[layout.W_LONGEST]))
    return tuple(words)
