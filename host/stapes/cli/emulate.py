"""Run an emulated Pico until you press Ctrl-C, with a sound file in place of its microphone.

Other commands, and mpremote, can connect to the URL that it prints.
"""

import argparse
import codecs
import math
from pathlib import Path

from rich.text import Text

from stapes.board.emulated import start_board
from stapes.board.emulated.microphones import FAULTS
from stapes.board.emulated.server import Server
from stapes.board.interpreter import PINNED
from stapes.board.profile import DEFAULT_BOARD
from stapes.cli.flash import add_payload_arguments, payload_from
from stapes.cli.output import err, out


def configure(parser: argparse.ArgumentParser) -> None:
    add_payload_arguments(parser, DEFAULT_BOARD)
    parser.add_argument(
        "--sound", metavar="FILE", type=Path, help="played to the microphone over and over"
    )
    parser.add_argument(
        "--main", metavar="FILE", type=Path, help="your program, in place of the voice module"
    )
    parser.add_argument(
        "--file", type=Path, action="append", default=[], help="another file to put on the board"
    )
    parser.add_argument("--seconds", type=float, help="stop after this much of the board's time")
    parser.add_argument(
        "--tcp", metavar="PORT", type=int, default=0, help="for USB; the UART takes the next"
    )
    parser.add_argument("--micropython", metavar="RELEASE", default=PINNED, help="1.25 or 1.28")
    parser.add_argument("--fault", choices=FAULTS, help="miswire the microphone")
    parser.add_argument(
        "--pin-level", action="store_true", help="shift I2S or PDM bit by bit, slowly"
    )


def run(args: argparse.Namespace) -> int:
    payload = payload_from(args)
    board = start_board(
        payload.rom,
        payload.profile,
        main=args.main,
        files=args.file,
        pins=payload.rules,
        mode=payload.mode,
        sensitivity=payload.sensitivity,
        strictness=payload.strictness,
        button=payload.button,
        uart_passwords=payload.uart_passwords,
        say=payload.say,
        volume=payload.volume,
        micropython=args.micropython,
        pin_level=args.pin_level,
        fault=args.fault,
    )
    decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def show_console(data: bytes) -> None:
        out.print(decoder.decode(data).replace("\r", ""), end="")

    def show_news(seconds: float, text: str) -> None:
        out.print(Text(f"[{seconds:.2f} s: {text}]", "cyan"))

    with Server(board, args.tcp, args.sound) as server:
        err.print(f"An emulated {payload.profile.name} is running. USB: --port {server.usb_url}")
        if server.uart_url:
            err.print(f"UART: --port {server.uart_url}")
        end = math.inf if args.seconds is None else board.seconds + args.seconds
        server.serve(show_console, show_news, lambda: board.seconds >= end)
    return 0
