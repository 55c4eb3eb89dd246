"""Teach a ROM words in any language, from two takes of each. There is no training run."""

import argparse
from pathlib import Path

from stapes.cli.options import add_output_arguments
from stapes.cli.output import out, warn
from stapes.cli.taught import holdings
from stapes.rom import save
from stapes.teaching.classroom import Classroom
from stapes.teaching.recordings import teach
from stapes.teaching.roms import starting_rom, woken_by


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", type=Path, help="holds a folder of takes for each word"
    )
    add_output_arguments(parser)
    parser.add_argument("--set", metavar="NAME", help="the set of words that they join")
    parser.add_argument(
        "--wake", metavar="WORD", help="a taught word that must come before any other"
    )


def run(args: argparse.Namespace) -> int:
    rom = teach(starting_rom(args.output, args.base), args.folder, warn, args.set)
    if args.wake is not None:
        rom = woken_by(rom, Classroom(rom).name(args.wake))
    out.print(holdings(save(rom.model, args.output, rom.kept)))
    return 0
