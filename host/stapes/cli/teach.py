"""Teach a ROM words in any language, from two recordings (takes) of each. No training is needed."""

import argparse
from pathlib import Path

from stapes.cli.options import add_output_arguments
from stapes.cli.output import out, warn
from stapes.cli.taught import holdings
from stapes.rom import Rom
from stapes.teaching.recordings import teach
from stapes.teaching.roms import change_file, woken_by
from stapes.teaching.teacher import RomTeacher


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", type=Path, help="holds a folder of takes for each word"
    )
    add_output_arguments(parser)
    parser.add_argument("--set", metavar="NAME", help="the set of words that they join")
    parser.add_argument(
        "--wake",
        metavar="WORD",
        action="append",
        default=[],
        help="a taught word that must come before any other; may be repeated",
    )


def run(args: argparse.Namespace) -> int:
    def change(rom: Rom) -> Rom:
        rom = teach(rom, args.folder, warn, args.set)
        for word in args.wake:
            rom = woken_by(rom, RomTeacher(rom).name(word))
        return rom

    out.print(holdings(change_file(args.output, change, args.base)))
    return 0
