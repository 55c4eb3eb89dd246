"""Exports a ROM as a C library: the fixed sources, the ROM as an array, and its names."""

import json
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path

from stapes.errors import StapesError
from stapes.export.c_text import identifiers, literal, remark
from stapes.export.folder import Files, library, write_folder
from stapes.export.image import layout_id, self_contained, silence_samples
from stapes.rom import Rom
from stapes.rom.symbols import JOINER, WILDCARD
from stapes.toolchain.source import abi

ROM_SOURCE = "stapes_rom.c"

_NOTICE = "// Written by `stapes export`. To change the words, export another ROM."
_OPTIONS = "stapes_options.h"
_U32S_A_LINE = 8
_NUMBER_BYTES = len(f"{1 << abi.NUMBER_BITS}.")


def export_c(rom: Rom, folder: Path) -> list[str]:
    """Write the library as `write_folder` does. Only the owner may read a password's template."""
    return write_folder(folder, c_files(rom), private=[ROM_SOURCE] * bool(rom.passwords))


def c_files(rom: Rom) -> Files:
    if rom.model.form:
        raise StapesError(f"{rom.name} holds a web form: export it with --web, or flash it")
    texts = {"stapes_rom.h": _header(rom), ROM_SOURCE: _source(rom)}
    files = library("c")
    if rom.model.story:
        files |= library("story")
        files[_OPTIONS] = files[_OPTIONS].replace(b"STAPES_STORIES 0", b"STAPES_STORIES 1")
    return files | {name: "\n".join([*text, ""]).encode() for name, text in texts.items()}


def slot_names(rom: Rom) -> list[str]:
    """Return the names of the slots in a ROM's grammars, in the order of their enum."""
    return list(dict.fromkeys(place.strip(".+") for place in _places(rom)))


def _places(rom: Rom) -> list[str]:
    return rom.symbols.get("names", "").split()


def _names(rom: Rom) -> dict[str, Sequence[str]]:
    return {"word": (*rom.words, *rom.passwords), "set": rom.sets, "slot": slot_names(rom)}


def _symbols(rom: Rom) -> list[str]:
    words = rom.symbols["words"].split(" ") if rom.symbols else []
    return ["" if word == WILDCARD else word.replace(JOINER, " ") for word in words]


def _constants(rom: Rom) -> list[tuple[str, int, str]]:
    """Return each constant's type, number and text. A number that C cannot hold is only text."""
    found = []
    for value in rom.symbols.get("constants", ()):
        kind = {bool: "BOOLEAN", int: "NUMBER", float: "DECIMAL"}.get(type(value), "TEXT")
        number = 0 if kind == "TEXT" else round(value * 100 if kind == "DECIMAL" else value)
        text = value if isinstance(value, str) else json.dumps(value)
        found.append((kind, number, text) if abs(number) < 2**31 else ("TEXT", 0, text))
    return found


def _text_bytes(rom: Rom) -> int:
    """Return a size of buffer that holds any name, sentence or value, with its final 0."""

    def room(texts: Iterable[str]) -> int:
        return 1 + max((len(text.encode()) for text in texts), default=0)

    name = room(_names(rom)["word"])
    if not rom.symbols:
        return name
    piece = room([*_symbols(rom), *(text for _, _, text in _constants(rom))])
    sentence = abi.MAX_SENTENCE_WORDS * room(_symbols(rom))
    return max(name, sentence, abi.MAX_SLOTS * piece, 1 + _NUMBER_BYTES)


def _header(rom: Rom) -> list[str]:
    lines = [
        _NOTICE,
        "",
        "#ifndef STAPES_ROM_H",
        "#define STAPES_ROM_H",
        "",
        f'#include "{"stapes_story.h" if rom.model.story else "stapes.h"}"',
        "",
        f"#define STAPES_ROM_BYTES {rom.rom_bytes}",
        f"#define STAPES_ARENA_BYTES {rom.arena_bytes}  // the RAM that stapes_init needs",
        f"#define STAPES_TEXT_BYTES {_text_bytes(rom)}  // holds any word, sentence or value",
        "// This much silence is sure to end the last word or sentence of a recording.",
        f"#define STAPES_CLOSING_SAMPLES {silence_samples(rom)}",
    ]
    if story := rom.model.story:
        lines += ["", f"#define STAPES_STORY_WORDS {len(story.words)}"]
    for kind, names in _names(rom).items():
        prefix = f"STAPES_{kind.upper()}"
        members = zip(identifiers(prefix, names), names, strict=True)
        lines += ["", f"#define {prefix}S {len(names)}"]
        if names:
            rows = (f"    {member},  {remark(name)}" for member, name in members)
            lines += ["typedef enum {", *rows, f"}} stapes_{kind}_t;"]
    declaration = ["#ifdef __cplusplus", 'extern "C" {', "#endif"]
    declaration += ["extern const stapes_rom_t stapes_rom;", "#ifdef __cplusplus", "}", "#endif"]
    return [*lines, "", *declaration, "", "#endif"]


def _source(rom: Rom) -> list[str]:
    image, names, slots = self_contained(rom), _names(rom), slot_names(rom)
    u32s = [f"0x{number:08x}" for (number,) in struct.iter_unpack("<I", image)]
    grammars = range(len(rom.words) if rom.symbols else 0)
    text = "char *const"
    arrays = {
        **{f"{kind}s": (text, [*map(literal, own)]) for kind, own in names.items()},
        "is_grammar": ("bool", [json.dumps(n in rom.symbols["grammars"]) for n in grammars]),
        "symbols": (text, [*map(literal, _symbols(rom))]),
        "places": ("stapes_place_t", [_place(own, slots) for own in _places(rom)]),
        "constants": (
            "stapes_constant_t",
            [f"{{STAPES_TYPE_{kind}, {n}, {literal(own)}}}" for kind, n, own in _constants(rom)],
        ),
        "image": (
            "uint32_t",
            [", ".join(u32s[at : at + _U32S_A_LINE]) for at in range(0, len(u32s), _U32S_A_LINE)],
        ),
    }
    fields = {
        "bytes": "sizeof image",
        "layout": f"{layout_id():#x}u",
        "mode": f"STAPES_MODE_{rom.mode.upper()}",
        **{f"{kind}_count": f"STAPES_{kind.upper()}S" for kind in names},
    }
    lines = [_NOTICE, "", '#include "stapes_rom.h"', ""]
    for name, (element, rows) in arrays.items():
        if rows:  # C has no empty arrays
            fields[name] = name
            lines += [f"static const {element} {name}[] = {{", *(f"    {row}," for row in rows)]
            lines += ["};", ""]
    rows = (f"    .{field} = {value}," for field, value in fields.items())
    return [*lines, "const stapes_rom_t stapes_rom = {", *rows, "};"]


def _place(marked: str, slots: list[str]) -> str:
    is_list = json.dumps(marked.endswith("+"))
    return f"{{{slots.index(marked.strip('.+'))}, {marked.count('.')}, {is_list}}}"
