"""Add a person's spoken password to a ROM.

A password is one to four words, recorded three times. Anyone who plays back a recording of that
person saying it will also be accepted.
"""

import argparse
from pathlib import Path

from stapes.cli.options import add_output_arguments
from stapes.cli.output import out, warn
from stapes.cli.taught import holdings
from stapes.sound.files import require_sounds
from stapes.teaching.recordings import enroll
from stapes.teaching.roms import change_file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the person")
    parser.add_argument(
        "paths",
        metavar="FILE",
        nargs="+",
        type=Path,
        help="a recording of the whole password; three replace any password that NAME had",
    )
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    files = [file for path in args.paths for file in require_sounds(path)]
    rom = change_file(args.output, lambda rom: enroll(rom, args.name, files, warn), args.base)
    out.print(holdings(rom))
    return 0
