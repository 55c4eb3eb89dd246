"""List the words and passwords that have been taught to a ROM file, or with --port to a board.

Any change that you ask for is made before the list is printed.
"""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stapes.board.connect import EMULATOR, open_usb
from stapes.cli.options import add_rom_argument
from stapes.cli.output import err, out, print_json, table, warn
from stapes.cli.ports import add_port_argument, can_ask, choose
from stapes.errors import StapesError
from stapes.names import spelling
from stapes.rom import Rom, load, save, shipped
from stapes.rom.takes import checked_name
from stapes.storage import locked
from stapes.teaching.roms import BLANK_ROM, starting_rom, upgraded
from stapes.teaching.stores import BoardStore, FileStore, Listed, Store


def configure(parser: argparse.ArgumentParser) -> None:
    add_rom_argument(parser, optional=True)
    add_port_argument(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object for each")
    parser.add_argument(
        "--backup", metavar="FILE", type=Path, help="write every take here, before any change"
    )
    change = parser.add_mutually_exclusive_group()
    change.add_argument(
        "--rename", metavar=("NAME", "NEW"), nargs=2, help="rename one; pin rules follow it"
    )
    change.add_argument(
        "--forget", metavar="NAME", action="append", help="remove one; may be repeated"
    )
    change.add_argument("--forget-all", action="store_true", help="remove every word and password")
    change.add_argument(
        "--restore", metavar="FILE", type=Path, help="add the words of a backup or of a ROM file"
    )
    change.add_argument(
        "--upgrade", action="store_true", help="move a ROM file to this release's network"
    )


def run(args: argparse.Namespace) -> int:
    if args.backup and args.restore and args.backup.resolve() == args.restore.resolve():
        raise StapesError("--backup would replace the file that --restore reads: name two files")
    with _open(args) as store:
        if args.backup:
            earlier = store.back_up(args.backup)
            kept = f" The earlier backup is now {earlier}." if earlier else ""
            err.print(f"Wrote {args.backup}.{kept}")
        names = [one.name for one in store.listing()]
        if args.rename:
            store.rename(_meant(args.rename[0], names), checked_name(args.rename[1]))
        elif args.forget or args.forget_all:
            store.forget([_meant(name, names) for name in args.forget or ()] or names)
        for text in (store.restore(args.restore) if args.restore else []) + store.warnings():
            warn(text)
        _show(store.listing(), args.json)
    return 0


def holdings(rom: Rom) -> str:
    """Return a sentence that says how many taught words and passwords a newly written ROM has."""
    taught = rom.taught()
    header, held = taught.header, taught.table
    passwords = f", {len(held.passwords)} of {header.most_passwords} passwords"
    return (
        f"Wrote {rom.name}: {len(held.words)} of {header.most_words} taught words"
        f"{passwords * bool(header.most_passwords)}, and {len(rom.table):,} of "
        f"{header.table_bytes:,} bytes of templates."
    )


@contextmanager
def _open(args: argparse.Namespace) -> Iterator[Store]:
    if args.port:
        if args.upgrade:
            raise StapesError(f"a board gets a new network from: stapes flash {BLANK_ROM}")
        if args.rom and args.port != EMULATOR:
            raise StapesError("name a ROM file or give --port, but not both")
        rom = load(args.rom or BLANK_ROM) if args.port == EMULATOR else BLANK_ROM
        with BoardStore(open_usb(args.port, choose if can_ask() else None, rom)) as store:
            yield store
        return
    if not args.rom:
        raise StapesError("name a ROM file, or give --port for a board")
    path = Path(args.rom)
    with locked(path):
        if args.upgrade and path.is_file():
            rom = upgraded(load(path))
            save(rom.model, path, rom.kept)
        new = args.restore and not path.exists() and args.rom not in shipped()
        yield FileStore(starting_rom(path) if new else load(args.rom))


def _meant(typed: str, names: list[str]) -> str:
    """Return the one name that matches `typed` apart from case and separators, or else `typed`."""
    name = checked_name(typed)
    alike = [other for other in names if spelling(other) == spelling(name)]
    return alike[0] if len(alike) == 1 else name


def _show(listed: list[Listed], as_json: bool) -> None:
    if as_json:
        for one in listed:
            print_json(one._asdict())
    elif not listed:
        out.print("Nothing has been taught.")
    else:
        rows = table("name", "set", "takes kept", "in use", numbers=range(2, 4))
        for one in listed:
            rows.add_row(one.name, one.set or "(password)", str(one.kept), str(one.used))
        out.print(rows)
