"""Open a page on this PC where you can speak to a ROM, and see what it hears.

The ROM runs inside the page, so no sound leaves it. Press Ctrl-C to stop.
"""

import argparse
import threading
import webbrowser

from stapes.cli.export import warn_if_empty
from stapes.cli.options import add_rom_argument
from stapes.cli.output import out
from stapes.export.server import PageServer
from stapes.export.web import page_of, web_files
from stapes.rom import load


def configure(parser: argparse.ArgumentParser) -> None:
    add_rom_argument(parser)
    add_page_arguments(parser)


def add_page_arguments(parser: argparse.ArgumentParser, port: int = 0) -> None:
    parser.add_argument(
        "--tcp",
        metavar="PORT",
        type=int,
        default=port,
        help=f"the port to use (default: {port or 'any free one'})",
    )
    parser.add_argument(
        "--no-browser", action="store_true", help="only print the address of the page"
    )


def run(args: argparse.Namespace) -> int:
    rom = load(args.rom)
    warn_if_empty(rom)
    with PageServer(web_files(rom), page_of(rom), args.tcp) as server:
        announce(f"Speak to {rom.name}", server, args)
        server.serve_forever()
    return 0


def announce(invitation: str, server: PageServer, args: argparse.Namespace) -> None:
    """Print a page's address, and open it unless the options of `add_page_arguments` say not to."""
    out.print(f"{invitation} at {server.url} and press Ctrl-C here to stop.")
    if not args.no_browser:
        # With some browsers, this call lasts until the browser is closed.
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
