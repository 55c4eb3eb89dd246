"""From a ROM's bytes to a model that is safe to run: no read out of bounds, and no overflow."""

import struct
import zlib

import numpy as np
from numpy.typing import DTypeLike

from stapes.engine import weights
from stapes.engine.link import STATE_TYPE, unit_type
from stapes.engine.model import (
    MAX_RAM_BYTES,
    MAX_ROM_BYTES,
    MAX_SETS,
    MAX_TIMEOUT_STEPS,
    MAX_WORDS,
    MODES,
    Block,
    Budget,
    Model,
    Word,
    WordSet,
)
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
    words, sets = _vocabulary(image, fields)
    modes = [name for name, number in MODES.items() if number == _half(image, abi.H_MODE)]
    _require(modes, "mode")
    return Model(
        blocks=blocks,
        unit_weights=units["weights"].astype(np.int64),
        unit_bias=units["bias"].astype(np.int64),
        score_shift=fields[layout.R_SCORE_SHIFT],
        words=words,
        sets=sets,
        mode=modes[0],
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
    if (version := _half(image, abi.H_FORMAT)) != layout.FORMAT_VERSION:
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


def _half(image: bytes, at: int) -> int:
    return struct.unpack_from("<H", image, at)[0]


def _names(image: bytes, count: int) -> list[str]:
    (at,) = struct.unpack_from("<I", image, abi.H_NAMES)
    names = []
    for _ in range(count):
        length = int(_array(image, at, "u1", 1)[0])
        stored = _array(image, at + 1, "u1", length).tobytes()
        names.append(stored.decode(errors="replace"))
        _require(names[-1].encode() == stored, "names")
        at += 1 + length
    return names


def _vocabulary(image: bytes, fields: list[int]) -> tuple[tuple[Word, ...], tuple[WordSet, ...]]:
    word_count, set_count = _half(image, abi.H_WORDS), _half(image, abi.H_SETS)
    _require(word_count <= MAX_WORDS and set_count <= MAX_SETS, "number of words")
    names = _names(image, word_count + set_count)
    chains: dict[int, tuple[int, ...]] = {}
    sets = []
    rows = _array(image, fields[layout.R_SETS], ("<i4", layout.SET_BYTES // 4), set_count).tolist()
    for name, row in zip(names[word_count:], rows, strict=True):
        _require(row[layout.SET_STATE_COUNT] <= MAX_RAM_BYTES, "sets")
        states = _array(image, row[layout.SET_STATES], STATE_TYPE, row[layout.SET_STATE_COUNT])
        _require(states["unit"].max() < fields[layout.R_UNIT_COUNT], "states")
        leads = {word: flags >> layout.STATE_FLAG_BITS for _, word, flags in states.tolist()}
        for word in leads:
            units = tuple(states["unit"][states["word"] == word].tolist())
            _require(chains.setdefault(word, units) == units, "states")
        wait, timeout, then = row[layout.SET_WAIT], row[layout.SET_TIMEOUT], row[layout.SET_THEN]
        _require(0 <= wait <= 255 and 0 <= timeout <= MAX_TIMEOUT_STEPS, "sets")
        _require(then >= 0 and max(then, *leads.values()) < set_count, "sets")
        sets.append(WordSet(name, leads, wait, timeout, then))
    _require(sorted(chains) == list(range(word_count)), "words")
    rules = _array(image, fields[layout.R_WORDS], ("u1", layout.WORD_BYTES), word_count).tolist()
    words = (
        Word(
            names[number],
            chains[number],
            rule[layout.W_THRESHOLD] - layout.THRESHOLD_ZERO,
            rule[layout.W_SPOT_THRESHOLD] - layout.THRESHOLD_ZERO,
            rule[layout.W_LONGEST],
        )
        for number, rule in enumerate(rules)
    )
    return tuple(words), tuple(sets)
