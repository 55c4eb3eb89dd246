"""Add a person's password to a ROM: one to four words, said three times. A recording of that
person saying it will pass too."""

import argparse
from pathlib import Path

from stapes.cli.options import add_output_arguments
from stapes.cli.output import out, warn
from stapes.cli.taught import holdings
from stapes.rom import save
from stapes.sound.files import require_sounds
from stapes.teaching.recordings import enroll
from stapes.teaching.roms import starting_rom


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the person")
    parser.add_argument(
        "paths",
        metavar="FILE",
        nargs="+",
        type=Path,
        help="one saying of the whole password; three replace any password that NAME had",
    )
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    files = [file for path in args.paths for file in require_sounds(path)]
    rom = enroll(starting_rom(args.output, args.base), args.name, files, warn)
    out.print(holdings(save(rom.model, args.output, rom.kept)))
    return 0
