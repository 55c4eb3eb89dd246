"""The arguments that are shared by the commands that run a ROM."""

import argparse
from pathlib import Path

from stapes.board.connect import BOARD
from stapes.chip import PLACES, Chip, open_chip
from stapes.chip.base import check_tuning, tuning
from stapes.chip.wire.chip import BoardChip
from stapes.cli.ports import add_port_arguments, connection_from
from stapes.errors import StapesError
from stapes.rom import load, shipped
from stapes.teaching.roms import BLANK_ROM
from stapes.toolchain.source import abi


def add_chip_arguments(parser: argparse.ArgumentParser, microphone: bool = False) -> None:
    """Add ROM, as the first positional argument, and the options that say how to run it.

    With `microphone`, the command can listen to a board's microphone, so ROM is optional.
    """
    add_rom_argument(parser, optional=microphone)
    add_place_argument(parser)
    add_tuning_arguments(parser)
    add_port_arguments(parser, microphone)


def add_place_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--on",
        choices=(*PLACES, BOARD),
        help="pc (the default) is fast; emulator runs the Thumb code and enforces the budget; "
        "board, which --port implies, is a flashed board",
    )


def add_rom_argument(parser: argparse.ArgumentParser, optional: bool = False) -> None:
    parser.add_argument(
        "rom",
        metavar="ROM",
        nargs="?" if optional else None,
        help=f"a ROM file, or a shipped ROM: {', '.join(shipped())}",
    )


def add_tuning_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mode",
        choices=tuning.MODES,
        help="word answers each utterance between pauses, spot finds words in running speech, and "
        "verify listens for passwords "
        "(default: the ROM's own, which is word unless it was trained otherwise)",
    )
    parser.add_argument(
        "--sensitivity",
        metavar="N",
        type=int,
        help=f"from -{abi.MAX_SENSITIVITY} (strict) to {abi.MAX_SENSITIVITY} (keen); 0 by default",
    )
    add_strictness_argument(parser)


def add_strictness_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--strictness",
        choices=tuning.STRICTNESS,
        help=f"how close a password must be (default {tuning.STRICT})",
    )


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that name the ROM file to add to, and the ROM that a new file starts as."""
    parser.add_argument(
        "-o", "--output", metavar="ROM", type=Path, required=True, help="added to, if it exists"
    )
    parser.add_argument(
        "--from",
        dest="base",
        metavar="ROM",
        help=f"what a new file starts as (default {BLANK_ROM}, which has no trained words)",
    )


def place_from(args: argparse.Namespace) -> str:
    """Return where the ROM is to run, from --on and --port."""
    if args.port and args.on not in (None, BOARD):
        raise StapesError(f"--port names a board, and --on {args.on} uses none: leave one out")
    return args.on or (BOARD if args.port else "pc")


def chip_from(args: argparse.Namespace) -> Chip:
    """Open and tune the chip that the arguments of `add_chip_arguments` ask for."""
    rom = load(args.rom).for_words()
    place = place_from(args)
    wanted = args.mode, args.sensitivity, args.strictness
    check_tuning(*wanted, rom)
    chip = (
        BoardChip(rom, connection_from(args, rom).module)
        if place == BOARD
        else open_chip(rom, place)
    )
    if wanted != (None, None, None):
        chip.tune(*wanted)
    return chip
