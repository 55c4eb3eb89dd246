"""Write a ROM as a library that needs no MicroPython: for C, for Arduino or for a web page.

Any taught words and passwords come along.
"""

import argparse
from pathlib import Path
from urllib.parse import quote

from stapes.cli.options import add_rom_argument
from stapes.cli.output import out, warn
from stapes.export.arduino import export_arduino
from stapes.export.c import export_c
from stapes.export.web import export_web, page_of
from stapes.rom import Rom, load


def configure(parser: argparse.ArgumentParser) -> None:
    add_rom_argument(parser)
    kinds = parser.add_mutually_exclusive_group(required=True)
    kinds.add_argument(
        "--c", metavar="DIR", type=Path, help="C99 sources, with a CMake and ESP-IDF project"
    )
    kinds.add_argument(
        "--arduino",
        metavar="FILE.zip",
        type=Path,
        help="a library for the Arduino IDE and PlatformIO, with sketches",
    )
    kinds.add_argument(
        "--web", metavar="DIR", type=Path, help="WebAssembly and a JavaScript module"
    )


def run(args: argparse.Namespace) -> int:
    rom, kept = load(args.rom), []
    if args.arduino:
        export_arduino(rom, args.arduino)
        advice = (
            "In the Arduino IDE, choose Sketch > Include Library > Add .ZIP Library, and then "
            "File > Examples > Stapes."
        )
    elif args.c:
        kept = export_c(rom, args.c)
        advice = (
            "Compile the .c files at its top with your program, and include stapes_rom.h. "
            f"{args.c / 'examples' / ('story.c' if rom.model.story else 'stdin.c')} shows how."
        )
    else:
        kept = export_web(rom, args.web)
        advice = (
            "Put the folder on a web server, and import stapes.js. "
            f"{page_of(rom)} is a whole example."
        )
        if rom.model.form:
            script = f"{quote(args.web.resolve().name)}/stapes-form.js"
            advice = (
                "Put the folder on your web server, and add this tag to the form's page, with the "
                f'folder\'s address:\n<script type="module" src="{script}"></script>'
            )
        if rom.passwords:
            warn("this ROM holds passwords, and anyone who can open the page can copy them")
    for name in kept:
        warn(f"you have changed {name}, so it was kept: delete it to get the original again")
    warn_if_empty(rom)
    out.print(
        f"Wrote {args.arduino or args.c or args.web}. The ROM takes {rom.rom_bytes:,} bytes, and "
        f"its arena {rom.arena_bytes:,} bytes of RAM.\n{advice}"
    )
    return 0


def warn_if_empty(rom: Rom) -> None:
    if not (rom.words or rom.passwords or rom.model.story):
        warn(f"{rom.name} knows no words, so it will hear none: add some with `stapes teach`")
