"""The arguments and prompts that are shared by the commands that talk to a board."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from rich.prompt import Confirm, Prompt
from rich.text import Text

from stapes.board.connect import EMULATOR, SEARCH, Connection, connect
from stapes.board.profile import DEFAULT_BOARD
from stapes.chip.wire.port import UART_BAUD
from stapes.cli.output import err
from stapes.errors import StapesError
from stapes.rom import Rom


def add_port_argument(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--port",
        nargs="?",
        const=SEARCH,
        help=f"a device (COM3, /dev/ttyACM0), a pyserial URL, or {EMULATOR} for an emulated "
        "board; without a name, search USB",
    )


def add_port_arguments(parser: argparse.ArgumentParser, microphone: bool = True) -> None:
    """Add --port and --baud, and with `microphone` the options for an emulated board's sound."""
    group = parser.add_argument_group("the board")
    add_port_argument(group)
    group.add_argument(
        "--baud", type=int, default=UART_BAUD, help="for a port wired to the board's UART"
    )
    parser.set_defaults(sound=None, board=None)
    if microphone:
        group.add_argument(
            "--sound", metavar="FILE", type=Path, help="what an emulated board's microphone hears"
        )
        group.add_argument(
            "--board", metavar="NAME", help=f"an emulated board's wiring (default {DEFAULT_BOARD})"
        )


def connection_from(args: argparse.Namespace, rom: Rom | None = None) -> Connection:
    """Connect to the board that the arguments of `add_port_arguments` ask for."""
    return connect(
        args.port,
        baud=args.baud,
        choose=choose if can_ask() else None,
        rom=rom or "commands",
        board=args.board,
        sound=args.sound,
    )


def can_ask() -> bool:
    """Return whether standard input is a terminal at which a user could answer a question."""
    return sys.stdin is not None and sys.stdin.isatty()


def choose(question: str, choices: Sequence[str]) -> str:
    numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
    for number, choice in numbered.items():
        err.print(f"  {number}  {choice}")
    try:
        return numbered[Prompt.ask(Text(question), console=err, choices=list(numbered))]
    except EOFError as error:
        raise StapesError("no board was chosen") from error


def confirm(question: str) -> bool:
    try:
        return Confirm.ask(Text(question), console=err, default=False)
    except EOFError:
        return False
