"""Lays a model and today's code out as one ROM image."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np

from stapes.engine import filters, thumb, weights
from stapes.engine.model import MODES, Model, Word, WordSet
from stapes.engine.source import STAGES, abi, layout


@dataclass(frozen=True)
class Linked:
    """An image, and where everything is in it and in its arena."""

    image: bytes
    arena_bytes: int
    rom_map: dict[str, int]  # bytes for each part
    ram_map: dict[str, int]
    code: dict[str, range]  # each function's place in the image


def unit_type(features: int) -> np.dtype:
    return np.dtype([("bias", "<i4"), ("weights", "i1", features)])


STATE_TYPE = np.dtype([("unit", "<u2"), ("word", "u1"), ("flags", "u1")])


def ram_map(kept_frames: int, states: int) -> dict[str, int]:
    """The arena's parts, in order. They add up to a multiple of 4."""
    return {
        "event, levels and counters": layout.A_SCRATCH,
        "scratch": layout.A_POLES - layout.A_SCRATCH,
        "filter states": layout.A_HISTORY - layout.A_POLES,
        "network history": kept_frames * layout.BANDS,
        "path scores": states + -states % 4,
    }


def link(model: Model) -> Linked:
    blocks_end = layout.TABLES_END + layout.BLOCK_BYTES * len(model.blocks)
    image = bytearray(layout.T_FILTERS) + filters.tables()
    image += bytes(blocks_end - len(image))
    rom_map = {"header and tables": len(image)}

    def add(part: str, content: bytes) -> int:
        start = len(image)
        image.extend(content + bytes(-len(content) % 4))
        rom_map[part] = rom_map.get(part, 0) + len(image) - start
        return start

    def put(at: int, fields: dict[int, int]) -> None:
        for index, value in fields.items():
            struct.pack_into("<i", image, at + 4 * index, value)

    code = {}
    for name, machine_code in thumb.engine_code().items():
        code[name] = range(add("code", machine_code), len(image))
    put(0, {layout.R_STAGES + number: code[name].start | 1 for number, name in STAGES.items()})

    history = layout.A_HISTORY
    for number, block in enumerate(model.blocks, 1):
        at = layout.TABLES_END + layout.BLOCK_BYTES * (number - 1)
        following = at + layout.BLOCK_BYTES
        then = layout.S_MIX + (following << layout.STAGE_BITS)
        fields = {
            layout.B_WEIGHTS: add(f"block {number} weights", weights.pack_weights(block)),
            layout.B_GROUPS: len(block.wide) // weights.GROUP,
            layout.B_HISTORY: history,
            layout.B_KEPT: block.kept_frames,
            layout.B_OUTPUTS: block.narrow.shape[1],
            layout.B_GAIN: block.gain_q16,
            layout.B_SCALES: add(f"block {number} weights", weights.pack_scales(block)),
            layout.B_THEN: then if following < blocks_end else layout.S_LISTEN,
        }
        put(at, fields)
        history += block.kept_frames * layout.BANDS

    count, features = model.unit_weights.shape
    units = np.zeros(count, unit_type(features))
    units["bias"], units["weights"] = model.unit_bias, model.unit_weights
    sets_at = add("words", bytes(layout.SET_BYTES * len(model.sets)))
    most_states = 0
    for number, word_set in enumerate(model.sets):
        states = _states(model, word_set)
        most_states = max(most_states, len(states))
        fields = {
            layout.SET_STATES: add("words", states.tobytes()),
            layout.SET_STATE_COUNT: len(states),
            layout.SET_WAIT: word_set.wait_steps,
            layout.SET_TIMEOUT: word_set.timeout_steps,
            layout.SET_THEN: word_set.then,
        }
        put(sets_at + layout.SET_BYTES * number, fields)
    fields = {
        layout.R_ROM_LIMIT: model.budget.rom_bytes,
        layout.R_RAM_LIMIT: model.budget.ram_bytes,
        layout.R_BLOCKS: layout.TABLES_END,
        layout.R_BLOCK_COUNT: len(model.blocks),
        layout.R_REST: add("header and tables", model.resting_history()),
        layout.R_PATHS: history,
        layout.R_UNITS: add("output units", units.tobytes()),
        layout.R_UNIT_COUNT: count,
        layout.R_FEATURES: features,
        layout.R_SCORE_SHIFT: model.score_shift,
        layout.R_SETS: sets_at,
        layout.R_WORDS: add("words", b"".join(map(_rule, model.words))),
        layout.R_PAUSE: model.pause_steps,
        layout.R_CONFIDENCE: add("header and tables", bytes(model.confidence.tolist())),
    }
    put(0, fields)
    names = [named.name.encode() for named in (*model.words, *model.sets)]
    names_at = add("words", b"".join(bytes([len(name)]) + name for name in names))

    arena = ram_map(sum(block.kept_frames for block in model.blocks), most_states)
    image[: len(abi.MAGIC)] = abi.MAGIC
    for form, at, value in [
        ("<I", abi.H_SIZE, len(image)),
        ("<H", abi.H_FORMAT, layout.FORMAT_VERSION),
        ("<H", abi.H_ABI, abi.ABI_VERSION),
        ("<I", abi.H_ENTRY, code["entry"].start | 1),
        ("<I", abi.H_NAMES, names_at),
        ("<H", abi.H_ARENA_BYTES, sum(arena.values())),
        ("<H", abi.H_WORDS, len(model.words)),
        ("<H", abi.H_SETS, len(model.sets)),
        ("<H", abi.H_MODE, MODES[model.mode]),
    ]:
        struct.pack_into(form, image, at, value)
    struct.pack_into("<I", image, abi.H_CRC, zlib.crc32(image[abi.H_SIZE :]))
    return Linked(bytes(image), sum(arena.values()), rom_map, arena, code)


def _states(model: Model, word_set: WordSet) -> np.ndarray:
    rows = []
    for word, following in word_set.leads.items():
        units = model.words[word].units
        for place, unit in enumerate(units, 1):
            flags = layout.STATE_FIRST * (place == 1) | layout.STATE_LAST * (place == len(units))
            rows.append((unit, word, following << layout.STATE_FLAG_BITS | flags))
    return np.array(rows, STATE_TYPE)


def _rule(word: Word) -> bytes:
    rule = bytearray(layout.WORD_BYTES)
    rule[layout.W_THRESHOLD] = word.threshold + layout.THRESHOLD_ZERO
    rule[layout.W_SPOT_THRESHOLD] = word.spot_threshold + layout.THRESHOLD_ZERO
    rule[layout.W_LONGEST] = word.longest_steps
    return bytes(rule)
