"""The arguments of every command that runs a ROM."""

import argparse

from stapes.chip import PLACES, Chip, open_chip
from stapes.rom import load, shipped


def add_chip_arguments(parser: argparse.ArgumentParser) -> None:
    """Add ROM, as the first positional argument, and the options that say how to run it."""
    parser.add_argument(
        "rom", metavar="ROM", help=f"a ROM file, or a shipped ROM: {', '.join(shipped())}"
    )
    parser.add_argument(
        "--on",
        choices=PLACES,
        default="pc",
        help="pc (the default) is fast; emulator runs the Thumb code and enforces the budget",
    )


def chip_from(args: argparse.Namespace) -> Chip:
    """The chip that those arguments ask for."""
    return open_chip(load(args.rom), args.on)
