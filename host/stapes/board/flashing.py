"""Puts the firmware, a ROM and their settings on a board, and leaves the rest of it alone."""

from contextlib import closing
from dataclasses import dataclass

from stapes.board.disk import Disk, check_layout, list_files
from stapes.board.locks import Earlier, Lock
from stapes.board.merging import Merged, merged
from stapes.board.payload import (
    FOLDER,
    MAIN,
    MAIN_FILE,
    SETTINGS_FILE,
    TAKES_FILE,
    Payload,
    firmware_files,
    layout,
    slots,
)
from stapes.board.prepare import Prepared, User, backup_folder, prepare
from stapes.board.sounds import sectors_for
from stapes.board.usb import Usb
from stapes.errors import StapesError
from stapes.storage import write_whole

_SPARE_SECTORS = 4  # for the settings, main.py, and a file while it replaces another
# The user's boot.py may have imported the firmware that was there before.
_FORGET_FIRMWARE = """
import sys
for name in [name for name in sys.modules if name.split('.')[0] == 'stapes']:
    del sys.modules[name]
"""


@dataclass(frozen=True)
class Flashed:
    """The outcome of flashing a board."""

    port: str
    module_starts: bool  # False if the user's own main.py runs instead
    taught: Merged
    lock: Lock
    answers: dict[str, str]  # the name of the sound for each word


def flash(
    payload: Payload, place: str | None = None, user: User | None = None, usb: Usb | None = None
) -> Flashed:
    """Flash the board at `place`, which is a port or a boot drive. By default, search for it."""
    user = user or User()
    firmware_files()
    board = prepare(usb or Usb(), place, payload.profile.model, user)
    with closing(board.repl.port):
        flashed = _write(payload, board, user)
        board.repl.restart()
    return flashed


def _write(payload: Payload, board: Prepared, user: User) -> Flashed:
    repl = board.repl
    check_layout(repl, board.model)
    disk = Disk(repl)
    for path, content in board.earlier_files.items():
        if not path.startswith(f"{FOLDER}/") and not disk.exists(path):
            disk.write(path, content)

    before = disk.read(TAKES_FILE)
    taught = merged(payload.rom, before)
    old_settings = disk.read(SETTINGS_FILE) or board.earlier_files.get(SETTINGS_FILE, b"")
    earlier = Earlier.read(old_settings, before)
    settings = payload.settings(board.model, taught.rom, earlier)
    new_takes = taught.new_takes

    files = payload.files(taught.rom, earlier)
    stale = set(list_files(repl, FOLDER)) - set(files)
    changed = {path: content for path, content in files.items() if not disk.holds(path, content)}
    needed = _SPARE_SECTORS - sum(disk.size(path) // layout.SECTOR_BYTES for path in stale)
    needed += sum(sectors_for(len(own)) for path, own in changed.items() if not disk.exists(path))
    # The takes need room beside the old ones now, and beside a copy at each later change.
    takes = len(new_takes or (before if payload.say else b""))
    needed += max(takes, 2 * takes - len(before)) // layout.SECTOR_BYTES
    if (short := needed - disk.free_sectors()) > 0:
        what, cure = (" and the sounds", ", or leave some sounds out") if payload.say else ("", "")
        raise StapesError(
            f"the board's file system is too full for the firmware{what}: remove "
            f"{short * layout.SECTOR_BYTES // 1024} KB of files{cure}, and run this again"
        )

    # Without its settings the firmware refuses to start, so a mix of old and new never runs.
    user.say(f"Writing the firmware{' and the sounds' if payload.say else ''}.")
    disk.remove(SETTINGS_FILE)
    for path in stale:
        disk.remove(path)
    for path, content in changed.items():
        disk.write(path, content)

    user.say(f"Writing the ROM {payload.rom.name} ({payload.rom.rom_bytes:,} bytes).")
    repl.run(_FORGET_FIRMWARE)
    for offset, content in slots(taught.rom).items():
        disk.write_slot(offset, content)
    if new_takes:
        if before:
            copy = backup_folder() / "taught.takes"
            write_whole(copy, before)
            user.say(f"Copied what the board had been taught to {copy}.")
        disk.write(TAKES_FILE, new_takes)

    if not disk.exists(MAIN_FILE):
        disk.write(MAIN_FILE, MAIN.encode())
    disk.write(SETTINGS_FILE, settings)
    user.say("Read everything back.")
    module_starts = _starts_module(repl.read_file(MAIN_FILE))
    lock, answers = payload.lock(taught.rom, earlier), payload.answers(taught.rom, earlier)
    return Flashed(repl.port.name, module_starts, taught, lock, answers)


def _starts_module(main: bytes) -> bool:
    code = [line.partition(b"#")[0] for line in main.splitlines()]
    return any(b"module.run(" in line for line in code) and any(b"stapes" in line for line in code)
