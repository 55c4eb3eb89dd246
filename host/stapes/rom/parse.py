"""Parses a ROM's bytes into a model, and checks that the model is safe to run.

The engine makes no checks of its own, so anything that could make it read out of bounds or overflow
is refused here.
"""

import struct
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from stapes.frontend.identity import identity
from stapes.rom import weights
from stapes.rom.graph import MAX_ARCS, MAX_CHAIN_STATES, MAX_NODES, Arc, Graph, Node, Sums
from stapes.rom.link import unit_type
from stapes.rom.migrate import in_current_format
from stapes.rom.model import (
    MAX_LINKS,
    MAX_PAUSE_STEPS,
    MAX_RAM_BYTES,
    MAX_ROM_BYTES,
    MAX_SETS,
    MAX_TABLE_BYTES,
    MAX_TIMEOUT_STEPS,
    MAX_TOKENS,
    MAX_WORDS,
    MODES,
    SET_FIELDS,
    Block,
    Budget,
    Model,
    Teaching,
    Word,
    WordSet,
)
from stapes.rom.story import COST_FIELDS, MAX_STORY_BLOCKS, Costs, Story, StoryWord
from stapes.toolchain.source import abi, layout

_MAX_BLOCKS = 16
_MAX_CONTEXT_FRAMES = 15
_MAX_SUMS = 256
_AGAIN = "copy or train it again"


class BadRomError(Exception):
    """A ROM cannot be used. The message completes a sentence that starts with the file's name."""


def parse(image: bytes) -> Model:
    """Return the model in a ROM of this release's format or of any earlier one."""
    _check_whole(image)
    image = in_current_format(image)
    fields = _array(image, 0, "<i4", layout.R_BLOCKS + 1).tolist()
    _check_front_end(image)
    _require(1 <= fields[layout.R_BLOCK_COUNT] <= _MAX_BLOCKS, "number of blocks")
    blocks = tuple(
        _block(
            image,
            fields[layout.R_BLOCKS] + layout.BLOCK_BYTES * number,
            layout.BOTTLENECK_WIDTH if number else layout.BANDS,
        )
        for number in range(fields[layout.R_BLOCK_COUNT])
    )
    features = blocks[-1].bottleneck.shape[1]
    _require(blocks[0].context_frames == layout.WINDOW_FRAMES - 1, "first block")
    _require(
        all(block.bottleneck.shape[1] == layout.BOTTLENECK_WIDTH for block in blocks[:-1]),
        "block widths",
    )
    units = _array(image, fields[layout.R_UNITS], unit_type(features), fields[layout.R_UNIT_COUNT])
    # A score has to fit the 26 bits that are passed along with a stage's number.
    _require(np.abs(units["bias"].astype(np.int64)).max() < 2**24, "output units")
    _require(0 <= fields[layout.R_SCORE_SHIFT] < 32, "score scale")
    _require(1 <= fields[layout.R_TOKENS] <= MAX_TOKENS, "number of paths")
    most_links = min(MAX_LINKS, 2 * (fields[layout.R_TOKENS] - 1))
    _require(0 <= fields[layout.R_LINKS] <= most_links, "number of links")
    confidence = _array(image, fields[layout.R_CONFIDENCE], "u1", layout.CONFIDENCE_STEPS)
    budget = Budget(fields[layout.R_ROM_LIMIT], fields[layout.R_RAM_LIMIT])
    _require(
        0 < budget.rom_bytes <= MAX_ROM_BYTES and 0 < budget.ram_bytes <= MAX_RAM_BYTES, "budget"
    )
    word_count, set_count = _u16(image, abi.H_WORDS), _u16(image, abi.H_SETS)
    _require(word_count <= MAX_WORDS and 1 <= set_count <= MAX_SETS, "number of words")
    names = _names(image, word_count + set_count)
    words = tuple(Word(names[n], *_rule(image, fields, n)) for n in range(word_count))
    sets = _sets(image, fields, names[word_count:])
    _require({w for own in sets for w in own.leads} == set(range(word_count)), "words")
    teaching = _teaching(image, fields) if fields[abi.H_TEMPLATES // 4] else None
    story = _story(image, fields) if image[abi.H_STORY] else None
    _require(not (story and (words or teaching or fields[layout.R_LINKS])), "story")
    _require(teaching or story or all(own.leads for own in sets), "sets")
    _require(not (teaching and fields[layout.R_LINKS]), "number of links")
    _require(fields[layout.R_LINKS] or not any(own.sentences for own in sets), "sets")
    modes = [name for name, number in MODES.items() if number == image[abi.H_MODE]]
    _require(modes, "mode")
    return Model(
        blocks=blocks,
        unit_weights=units["weights"].astype(np.int64),
        unit_bias=units["bias"].astype(np.int64),
        score_shift=fields[layout.R_SCORE_SHIFT],
        words=words,
        sets=sets,
        mode=modes[0],
        confidence=confidence.astype(np.int64),
        budget=budget,
        tokens=fields[layout.R_TOKENS],
        links=fields[layout.R_LINKS],
        symbols=_symbols(image, fields[abi.H_SYMBOLS // 4]),
        teaching=teaching,
        story=story,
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
    if not 1 <= (version := _u16(image, abi.H_FORMAT)) <= layout.FORMAT_VERSION:
        raise BadRomError(
            f"has format {version}, and this release reads formats up to {layout.FORMAT_VERSION}: "
            "upgrade Stapes"
        )


def _check_front_end(image: bytes) -> None:
    (found,) = struct.unpack_from("<I", image, abi.H_FRONT_END)
    if found != identity().front_end:
        raise BadRomError(
            f"was trained for the front end {found:08x}, and this release has "
            f"{identity().front_end:08x}, so its network would mishear: use the release that made "
            "it, or train it again"
        )


def _require(holds: object, what: str) -> None:
    if not holds:
        raise BadRomError(f"is damaged, with an impossible value in its {what}: {_AGAIN}")


def _array(image: bytes, at: int, kind: DTypeLike, count: int) -> np.ndarray:
    _require(count > 0 and 0 <= at <= len(image) - count * np.dtype(kind).itemsize, "tables")
    return np.frombuffer(image, kind, count, at)


def _block(image: bytes, at: int, frame_width: int) -> Block:
    fields = _array(image, at, "<i4", layout.BLOCK_BYTES // 4).tolist()
    context, outputs = fields[layout.B_CONTEXT], fields[layout.B_OUTPUTS]
    _require(0 <= context <= _MAX_CONTEXT_FRAMES, "block's history")
    _require(
        outputs in range(weights.GROUP, layout.MAX_OUTPUTS + 1, weights.GROUP), "block's width"
    )
    group = weights.group_type((context + 1) * frame_width, outputs)
    block = weights.unpack_block(
        _array(image, fields[layout.B_WEIGHTS], group, fields[layout.B_GROUPS]),
        _array(image, fields[layout.B_SCALES], weights.SCALES, outputs),
        fields[layout.B_GAIN],
        frame_width,
    )
    _require(weights.overflow(block) is None, "weights")
    return block


def _u16(image: bytes, at: int) -> int:
    return struct.unpack_from("<H", image, at)[0]


def _names(image: bytes, count: int) -> list[str]:
    (at,) = struct.unpack_from("<I", image, abi.H_NAMES)
    names = []
    for _ in range(count):
        length = int(_array(image, at, "u1", 1)[0])
        names.append(_text(image, at + 1, length))
        at += 1 + length
    return names


def _text(image: bytes, at: int, length: int) -> str:
    stored = _array(image, at, "u1", length).tobytes()
    text = stored.decode(errors="replace")
    _require(text.encode() == stored, "names")
    return text


def _symbols(image: bytes, at: int) -> str:
    return _text(image, at + 2, int(_array(image, at, "<u2", 1)[0])) if at else ""


def _rule(image: bytes, fields: list[int], number: int) -> tuple[int, int, int, int]:
    at = fields[layout.R_WORDS] + layout.WORD_BYTES * number
    rule = _array(image, at, "u1", layout.WORD_BYTES).tolist()
    return (
        rule[layout.W_THRESHOLD] - layout.THRESHOLD_ZERO,
        rule[layout.W_SPOT_THRESHOLD] - layout.THRESHOLD_ZERO,
        rule[layout.W_LONGEST],
        rule[layout.W_WORST_PART],
    )


def _teaching(image: bytes, fields: list[int]) -> Teaching:
    words, passwords = image[abi.H_TAUGHT_WORDS], image[abi.H_PASSWORDS]
    trained, table_bytes = _u16(image, abi.H_WORDS), _u16(image, abi.H_TABLE_BYTES)
    _require(trained + words + passwords <= abi.NO_WORD, "number of words")
    _require(table_bytes <= MAX_TABLE_BYTES, "room for templates")
    units = layout.EMBEDDING_UNITS + (layout.EMBEDDING_UNITS + layout.SPEAKER_UNITS) * bool(
        passwords
    )
    _require(fields[layout.R_UNIT_COUNT] > units, "output units")
    _require(not passwords or fields[layout.R_TOKENS] <= layout.PASSWORD_TOKENS, "number of paths")
    matcher = _block(image, fields[layout.R_MATCHER], layout.MATCHER_INPUTS)
    _require(not matcher.context_frames, "match network")
    unlike, unlike_password, alike, verified = image[layout.L_UNLIKE : layout.L_VERIFIED + 1]
    limits = unlike, unlike_password, alike, verified
    threshold, spotting, longest, worst_part = _rule(image, fields, trained)
    return Teaching(
        matcher, threshold, spotting, longest, *limits, table_bytes, words, passwords, worst_part
    )


def _story(image: bytes, fields: list[int]) -> Story:
    own = _array(image, 4 * image[abi.H_STORY], "<i4", layout.STORY_BYTES // 4).tolist()
    count, units = own[abi.Y_WORDS], fields[layout.R_UNIT_COUNT]
    _require(count <= abi.MAX_STORY_WORDS and units >= layout.PLAIN_UNITS, "story")
    _require(fields[layout.R_BLOCK_COUNT] <= MAX_STORY_BLOCKS, "number of blocks")
    costs = {name: own[index] for name, index in COST_FIELDS.items()}
    _require(all(0 <= cost <= 255 for cost in costs.values()), "story")
    _require(max(costs["other_speech"], costs["worst_step"]) < layout.BEST_READER, "story")
    starts = _array(image, own[abi.Y_STARTS], "<u2", count + 1).tolist()
    flags = _array(image, own[abi.Y_FLAGS], "u1", count).tolist()
    entries = _array(image, own[layout.Y_ENTRIES], "<u2", count).tolist()
    words = []
    for (start, end), flag, entry in zip(pairwise(starts), flags, entries, strict=True):
        written = _text(image, own[abi.Y_TEXT] + start, end - start - 1)
        stored = image[max(own[layout.Y_CHAINS] + entry, 0) :][: layout.MAX_ENTRY_BYTES]
        joined, ended, _ = stored.partition(b"\0\0")
        chains = tuple(map(tuple, joined.split(b"\0")))
        _require(ended and all(chains) and max(joined) < units, "story")
        _require(written.removesuffix("\n").isprintable(), "story")
        ends, small = bool(flag & abi.ENDS_SENTENCE), bool(flag & abi.SMALL_WORD)
        words.append(StoryWord(written, chains, ends, small))
    story = Story(tuple(words), Costs(**costs))
    _require(words[-1].ends_sentence and story.largest_table_bytes <= MAX_TABLE_BYTES, "story")
    return story


def _sets(image: bytes, fields: list[int], names: list[str]) -> tuple[WordSet, ...]:
    halfwords: list[int] = np.frombuffer(image, "<u2", len(image) // 2).tolist()

    def row(table: int, size: int, number: int) -> list[int]:
        return _array(image, fields[table] + size * number, "<u2", size // 2).tolist()

    def run(at: int, most: int, ends: Callable[[int], object]) -> list[int]:
        lengths = (n for n, halfword in enumerate(halfwords[at : at + most], 1) if ends(halfword))
        _require(length := next(lengths, 0), "words")
        return halfwords[at : at + length]

    def sums(at: int) -> Sums:
        steps = run(at, _MAX_SUMS, lambda halfword: not halfword)[:-1]
        return tuple(divmod(step, 1 << layout.SUM_BITS) for step in steps)

    nodes = range(1, row(layout.R_SETS, layout.SET_BYTES, len(names))[layout.SET_NODE])
    _require(nodes.stop <= MAX_NODES + 1, "sets")

    @cache
    def arc(number: int) -> Arc:
        at, to, packed, sums_at = row(layout.R_ARCS, layout.ARC_BYTES, number)
        states = run(at, MAX_CHAIN_STATES, lambda halfword: halfword & layout.STATE_LAST)
        to &= layout.NODE_MASK
        highest = max(state & layout.STATE_UNIT for state in states)
        _require(highest < fields[layout.R_UNIT_COUNT] and to in nodes, "words")
        chain = tuple(state & ~layout.STATE_LAST for state in states)
        own = sums(sums_at) if sums_at else ()
        return Arc(chain, to, packed & 255, packed >> 8, own, bool(sums_at))

    @cache
    def node(number: int) -> Node:
        first, ending, sums_at = row(layout.R_NODES, layout.NODE_BYTES, number)
        end = row(layout.R_NODES, layout.NODE_BYTES, number + 1)[layout.NODE_ARC]
        _require(first <= end <= layout.FIRST_ARC + MAX_ARCS and ending >> 8 < len(names), "words")
        arcs = tuple(map(arc, range(max(first, layout.FIRST_ARC), end)))
        word = None if ending & 255 == abi.NO_WORD else ending & 255
        return Node(arcs, word, ending >> 8, sums(sums_at))

    sets = []
    for number, name in enumerate(names):
        own_row = row(layout.R_SETS, layout.SET_BYTES, number)
        _require(own_row[layout.SET_NODE] in nodes, "sets")
        graph = _reached(own_row[layout.SET_NODE], node)
        stored: dict[str, Any] = {field: own_row[index] for field, index in SET_FIELDS.items()}
        found = WordSet(name, graph, **stored | {"sentences": bool(stored["sentences"])})
        _require(max(found.wait_steps, found.stray_cost) <= 255, "sets")
        _require(1 <= found.pause_steps <= found.longest_pause_steps <= MAX_PAUSE_STEPS, "sets")
        _require(found.sentences or not found.wildcard_unit, "sets")
        _require(found.timeout_steps <= MAX_TIMEOUT_STEPS, "sets")
        _require(max(found.then, found.taught_next) < len(names), "sets")
        sets.append(found)
    return tuple(sets)


def _reached(first: int, node: Callable[[int], Node]) -> Graph:
    """Return the graph that starts at a node of the ROM. Other sets may share some of its nodes."""
    found, fresh = {first}, {first}
    while fresh := {arc.to for at in fresh for arc in node(at).arcs} - found:
        found |= fresh
    places = {old: new for new, old in enumerate([first, *sorted(found - {first})])}
    return tuple(
        replace(node(old), arcs=tuple(replace(arc, to=places[arc.to]) for arc in node(old).arcs))
        for old in places
    )
