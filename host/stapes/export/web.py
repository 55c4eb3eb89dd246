"""Exports a ROM for a web page: the WebAssembly, its JavaScript, the ROM and a page to try it."""

import json
import struct
from collections.abc import Mapping
from pathlib import Path

from stapes.export.folder import Files, library, write_folder
from stapes.export.image import layout_id, self_contained, silence_samples
from stapes.rom import Rom
from stapes.toolchain.source import abi

PAGE, COACH_PAGE = "try.html", "coach.html"


def export_web(rom: Rom, folder: Path) -> list[str]:
    """Write the library as `write_folder` does."""
    return write_folder(folder, web_files(rom))


def page_of(rom: Rom) -> str:
    """Return the name of the page at which someone can speak to a ROM."""
    return COACH_PAGE if rom.model.story else PAGE


def web_files(rom: Rom, settings: Mapping[str, object] | None = None) -> Files:
    """Return the library's files. `settings` are for the page, and join the facts of the ROM."""
    image = self_contained(rom)
    sets = [
        {
            "name": name,
            "words": [word for word in rom.words if word in members],
            "isGrammar": name in rom.grammars,
        }
        for name, members in zip(rom.sets, rom.members, strict=True)
    ]
    about = {
        "name": Path(rom.name).name,
        "crc": struct.unpack_from("<I", image, abi.H_CRC)[0],
        "layout": layout_id(),
        "mode": rom.mode,
        "closingSamples": silence_samples(rom),
        "words": rom.words,
        "passwords": rom.passwords,
        "sets": sets,
        "symbols": rom.symbols or None,
        **(settings or {}),
    }
    files = library("web")
    if story := rom.model.story:
        about["story"] = [
            {"text": w.written, "word": w.bare, "endsSentence": w.ends_sentence, "small": w.small}
            for w in story.words
        ]
        files = {name: own for name, own in files.items() if name.startswith("stapes")}
        files |= library("coach") | library("voice")
    if rom.model.form:
        about["form"] = json.loads(rom.model.form)
        files |= library("form") | library("voice")
    described = json.dumps(about, indent=1).encode() + b"\n"
    return files | {"stapes-rom.bin": image, "stapes-rom.json": described}
