"""The linker, which lays out a model and this release's engine as one ROM image."""

import struct
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from stapes.errors import StapesError
from stapes.frontend import filterbank
from stapes.frontend.identity import identity
from stapes.rom import weights
from stapes.rom.graph import MAX_ARCS, MAX_NODES, Sums, branching, joined
from stapes.rom.model import MODES, Block, Model, Teaching, Word
from stapes.rom.story import COST_FIELDS, Story
from stapes.toolchain import thumb
from stapes.toolchain.engine import (
    ACOUSTIC_MODULES,
    CORE_MODULES,
    GRAMMAR_MODULES,
    STAGES,
    STORY_MODULES,
    STORY_STAGES,
    TEACHING_MODULES,
    WILDCARD_MODULES,
)
from stapes.toolchain.source import abi, layout

TEMPLATES_AT: int = abi.MAX_ROM_BYTES
EMPTY_TABLE = b"\xff" * 4

_ARC_ZERO = layout.ARC_BYTES * layout.FIRST_ARC


@dataclass(frozen=True)
class Linked:
    """A ROM image, with maps of what is in the image and in its arena."""

    image: bytes
    rom_map: dict[str, int]  # the size in bytes of each part
    ram_map: dict[str, int]
    code: dict[str, range]  # each function's place in the image

    @property
    def arena_bytes(self) -> int:
        return sum(self.ram_map.values())


def unit_type(features: int) -> np.dtype:
    """Return the layout of one output unit in a ROM."""
    return np.dtype([("bias", "<i4"), ("weights", "i1", features)])


def ram_map(
    context_frames: int, tokens: int, links: int, teaches: bool, has_story: bool = False
) -> dict[str, int]:
    """Return the size in bytes of each part of the arena. The total is a multiple of 4."""
    paths = 4 * tokens + layout.LINK_FIELDS_BYTES * bool(links)
    if has_story:
        paths = layout.A_READERS - layout.A_PATHS + layout.READER_BYTES * tokens
        paths += -paths % 4
    return {
        "event, levels and counters": layout.A_SCRATCH,
        "scratch": layout.A_POLES - layout.A_SCRATCH,
        "filter states": layout.A_HISTORY - layout.A_POLES,
        "network history": context_frames * layout.KERNEL_WIDTH,
        "paths": max(paths, layout.UTTERANCE_BYTES * teaches),
    }


class _Image(bytearray):
    """An image that is being built, which counts the bytes that each part takes."""

    def __init__(self, start: bytes) -> None:
        super().__init__(start)
        self.parts = {"header and tables": len(self)}

    def add(self, part: str, content: bytes) -> int:
        start = len(self)
        self.extend(content + bytes(-len(content) % 4))
        self.parts[part] = self.parts.get(part, 0) + len(self) - start
        return start

    def put(self, at: int, fields: dict[int, int], form: str = "<i") -> None:
        for index, value in fields.items():
            struct.pack_into(form, self, at + struct.calcsize(form) * index, value)


def link(model: Model, replaced: Mapping[str, bytes] | None = None) -> Linked:
    """Link a model with the engine's modules that it needs.

    `replaced` gives other machine code for some of the stages, by name.
    """
    teaching, story = model.teaching, model.story
    fields_bytes = layout.BLOCK_BYTES * (len(model.blocks) + bool(teaching))
    image = _Image(bytes(layout.T_FILTERS) + filterbank.tables() + bytes(fields_bytes))
    story_at = image.add("header and tables", bytes(layout.STORY_BYTES)) if story else 0
    context_frames = sum(block.context_frames for block in model.blocks)
    arena = ram_map(context_frames, model.tokens, model.links, bool(teaching), bool(story))

    modules = CORE_MODULES + GRAMMAR_MODULES * bool(model.links) + TEACHING_MODULES * bool(teaching)
    modules += WILDCARD_MODULES * any(own.wildcard_unit for own in model.sets)
    modules = ACOUSTIC_MODULES + STORY_MODULES if story else modules
    code = {}
    for name, machine_code in (thumb.engine_code(modules) | dict(replaced or {})).items():
        code[name] = range(image.add("code", machine_code), len(image))
    # A stage that is not linked points at `next_frame`, so that requesting a mode which the ROM
    # lacks cannot make the driver jump into the header.
    named = STAGES | STORY_STAGES if story else STAGES
    stages = {number: code.get(name, code["next_frame"]) for number, name in named.items()}
    image.put(layout.T_STAGES, {number: place.start | 1 for number, place in stages.items()}, "<H")
    _add_sets(image, model)

    at, history = layout.T_BLOCKS, layout.A_PATHS + arena["paths"]
    image.put(0, {layout.R_HISTORY: history})
    for number, block in enumerate(model.blocks, 1):
        following = layout.S_TDNN_HIDDEN + ((at + layout.BLOCK_BYTES) << layout.STAGE_BITS)
        then = following if number < len(model.blocks) else layout.S_START_STEP
        own = history if number > 1 else layout.A_HISTORY
        _add_block(image, f"block {number} weights", at, block, own, then)
        history += block.context_frames * block.frame_width * (number > 1)
        at += layout.BLOCK_BYTES
    if teaching:
        _add_teaching(image, teaching, at)
    if story:
        _add_story(image, story, story_at)

    count, features = model.unit_weights.shape
    units = np.zeros(count, unit_type(features))
    units["bias"], units["weights"] = model.unit_bias, model.unit_weights
    ruled = (*model.words, teaching) if teaching else model.words
    fields = {
        layout.R_ROM_LIMIT: model.budget.rom_bytes,
        layout.R_RAM_LIMIT: model.budget.ram_bytes,
        layout.R_BLOCKS: layout.T_BLOCKS,
        layout.R_BLOCK_COUNT: len(model.blocks),
        layout.R_SILENT_HISTORY: image.add("header and tables", model.silent_history()),
        layout.R_UNITS: image.add("output units", units.tobytes()),
        layout.R_UNIT_COUNT: count,
        layout.R_UNIT_INPUTS: features,
        layout.R_SCORE_SHIFT: model.score_shift,
        layout.R_WORDS: image.add("words", b"".join(map(_rule, ruled))),
        layout.R_CONFIDENCE: image.add("header and tables", bytes(model.confidence.tolist())),
        layout.R_TOKENS: model.tokens,
        layout.R_LINKS: model.links,
    }
    image.put(0, fields)
    names = [named.name.encode() for named in (*model.words, *model.sets)]
    names_at = image.add("words", b"".join(bytes([len(name)]) + name for name in names))
    symbols = model.symbols.encode()
    symbols_at = image.add("words", struct.pack("<H", len(symbols)) + symbols) if symbols else 0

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
        ("B", abi.H_MODE, MODES[model.mode]),
        ("B", abi.H_STORY, story_at // 4),
        ("<I", abi.H_SYMBOLS, symbols_at),
        ("<I", abi.H_FRONT_END, identity().front_end),
        ("<I", abi.H_FILTERBANK, identity().filterbank),
    ]:
        struct.pack_into(form, image, at, value)
    struct.pack_into("<I", image, abi.H_CRC, zlib.crc32(image[abi.H_SIZE :]))
    return Linked(bytes(image), image.parts, arena, code)


def _add_block(image: _Image, part: str, at: int, block: Block, history: int, then: int) -> None:
    if block.frame_width != layout.KERNEL_WIDTH:
        raise ValueError(
            f"{part}: a frame has {block.frame_width} inputs, and the kernels read "
            f"{layout.KERNEL_WIDTH}"
        )
    fields = {
        layout.B_WEIGHTS: image.add(part, weights.pack_weights(block)),
        layout.B_GROUPS: len(block.hidden) // weights.GROUP,
        layout.B_HISTORY: history,
        layout.B_CONTEXT: block.context_frames,
        layout.B_OUTPUTS: block.bottleneck.shape[1],
        layout.B_GAIN: block.gain_q16,
        layout.B_SCALES: image.add(part, weights.pack_scales(block)),
        layout.B_THEN: then,
    }
    image.put(at, fields)


def _add_teaching(image: _Image, teaching: Teaching, at: int) -> None:
    _add_block(image, "match network", at, teaching.matcher, layout.A_HISTORY, layout.S_RANK_WORD)
    reciprocals = (65535 // np.maximum(np.arange(layout.RECIPROCALS), 1)).astype("<u2")
    reciprocals_at = image.add("header and tables", reciprocals.tobytes())
    image.put(0, {layout.R_MATCHER: at, layout.R_RECIPROCALS: reciprocals_at})
    image.put(abi.H_TEMPLATES, {0: TEMPLATES_AT})
    image.put(abi.H_TABLE_BYTES, {0: teaching.table_bytes}, "<H")
    single_bytes = {
        abi.H_TAUGHT_WORDS: teaching.words,
        abi.H_PASSWORDS: teaching.passwords,
        layout.L_UNLIKE: teaching.unlike,
        layout.L_UNLIKE + 1: teaching.unlike_password,
        layout.L_ALIKE: teaching.alike,
        layout.L_VERIFIED: teaching.verified,
    }
    image.put(0, single_bytes, "B")


def _add_story(image: _Image, story: Story, at: int) -> None:
    """Add a story's text and chains to the image. Words that sound the same share their chains."""

    def add(part: str, content: bytes) -> int:
        return image.add(f"the story's {part}", content)

    def offsets(lengths: Iterable[int]) -> NDArray:
        return np.array([0, *accumulate(lengths)]).astype("<u2")

    texts = [word.written.encode() + b"\0" for word in story.words]
    entries = dict.fromkeys(word.entry for word in story.words)
    places = dict(zip(entries, offsets(map(len, entries)), strict=False))
    flags = (abi.ENDS_SENTENCE * w.ends_sentence | abi.SMALL_WORD * w.small for w in story.words)
    fields = {
        abi.Y_WORDS: len(story.words),
        abi.Y_TEXT: add("text", b"".join(texts)),
        abi.Y_STARTS: add("text", offsets(map(len, texts)).tobytes()),
        abi.Y_FLAGS: add("text", bytes(flags)),
        layout.Y_CHAINS: add("sounds", b"".join(entries)),
        layout.Y_ENTRIES: add("sounds", b"".join(places[w.entry].tobytes() for w in story.words)),
    }
    image.put(at, fields | {n: getattr(story.costs, name) for name, n in COST_FIELDS.items()})


def _add_sets(image: _Image, model: Model) -> None:
    """Add the sets and their graphs to the image. Identical chains and sums are stored once.

    So are the nodes that several grammars have in common.
    """
    shares = sum(own.sentences for own in model.sets) > 1
    nodes, starts = joined([own.graph for own in model.sets], shares)
    arc_count = sum(len(node.arcs) for node in nodes)
    if len(nodes) > MAX_NODES or arc_count > MAX_ARCS:
        raise StapesError(
            f"the words need {arc_count:,} arcs between {len(nodes):,} nodes, and no ROM holds "
            f"more than {MAX_ARCS:,} and {MAX_NODES:,}: use fewer words, or shorter ones"
        )
    pool: list[int] = []
    places: dict[tuple[int, ...], int] = {}
    pool_at = len(image) // 2

    def stored(*halfwords: int) -> int:
        if halfwords not in places:
            places[halfwords] = pool_at + len(pool)
            pool.extend(halfwords)
        return places[halfwords]

    def sums_at(sums: Sums) -> int:
        steps = (kind << layout.SUM_BITS | operand for kind, operand in sums)
        return stored(*filter(None, steps), 0)  # "add 0" is left out, as 0 ends the sums

    # In a ROM, nodes are numbered from 1.
    set_rows: list = [own.fields(1 + at) for own, at in zip(model.sets, starts, strict=True)]
    node_rows, arc_rows = [], []
    for node in nodes:
        ending = abi.NO_WORD if node.word is None else node.word | node.next_set << 8
        node_rows.append((layout.FIRST_ARC + len(arc_rows), ending, sums_at(node.sums)))
        for arc, shared in branching(node.arcs):
            chain = stored(*arc.chain[:-1], arc.chain[-1] | layout.STATE_LAST)
            to = 1 + arc.to | shared << layout.NODE_BITS
            sums = sums_at(arc.sums) if arc.linked else 0
            arc_rows.append((chain, to, arc.cost | arc.label << 8, sums))
    node_rows.append((layout.FIRST_ARC + len(arc_rows), abi.NO_WORD, 0))
    set_rows.append((len(node_rows),))
    arc_rows.append((0, 0))  # this sentinel shares no states with the last arc

    def add(rows: list) -> int:
        return image.add("words", np.hstack([[], *rows]).astype("<u2").tobytes())

    add(pool)
    fields = {
        layout.R_SETS: add(set_rows),
        layout.R_NODES: add(node_rows) - layout.NODE_BYTES,
        layout.R_ARCS: add(arc_rows) - _ARC_ZERO,
    }
    image.put(0, fields)


def _rule(word: Word | Teaching) -> bytes:
    rule = bytearray(layout.WORD_BYTES)
    rule[layout.W_THRESHOLD] = word.threshold + layout.THRESHOLD_ZERO
    rule[layout.W_SPOT_THRESHOLD] = word.spot_threshold + layout.THRESHOLD_ZERO
    rule[layout.W_LONGEST] = word.longest_steps
    rule[layout.W_WORST_PART] = word.worst_part
    return bytes(rule)
