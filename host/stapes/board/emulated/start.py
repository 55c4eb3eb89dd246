"""Starts an emulated board that has already been flashed."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from stapes.board.emulated.board import EmulatedBoard
from stapes.board.interpreter import PINNED
from stapes.board.payload import MAIN_FILE, Payload
from stapes.board.profile import DEFAULT_BOARD, Profile, load_profile, parse_pin
from stapes.board.uf2 import whole_board
from stapes.chip.base import closing_samples
from stapes.errors import StapesError
from stapes.rom import Rom, load
from stapes.sound.files import RATE

_BOOT_SECONDS = 1.0


def start_board(
    rom: Rom | str | Path = "commands",
    board: Profile | str | Path = DEFAULT_BOARD,
    *,
    main: str | Path | None = None,
    files: Mapping[str, bytes] | Sequence[str | Path] = (),
    pins: Sequence[str] = (),
    mode: str | None = None,
    sensitivity: int | None = None,
    strictness: str | None = None,
    button: int | str | None = None,
    uart_passwords: bool = False,
    say: Sequence[str] = (),
    volume: int = 100,
    micropython: str = PINNED,
    usb: bool = True,
    pin_level: bool = False,
    fault: str | None = None,
) -> EmulatedBoard:
    """Return a flashed, emulated board that has run for one second since power-up.

    It runs the file `main` as its main.py, or by default the voice module, with `pins` as its pin
    rules. `files` are put on the board too, and are either paths on the PC or a mapping from paths
    on the board to contents. `micropython` is the release to install. `usb`, `pin_level` and
    `fault` are passed to `EmulatedBoard`, and the other options to `Payload`.
    """
    profile = board if isinstance(board, Profile) else load_profile(board)
    rom = rom if isinstance(rom, Rom) else load(rom)
    tuning = mode, sensitivity, strictness
    payload = Payload(rom, profile, pins, *tuning, button, uart_passwords, say, volume)
    if isinstance(files, Mapping):
        contents = dict(files)
    else:
        contents = {Path(path).name: _read(path) for path in files}
    if main is not None:
        contents[MAIN_FILE] = _read(main)
    emulated = EmulatedBoard(payload.profile, usb=usb, pin_level=pin_level, fault=fault)
    emulated.answer_seconds = closing_samples(rom) / RATE
    if button is not None:
        emulated.set_pin(parse_pin("the button", button), True)
    emulated.install(whole_board(payload, micropython, contents))
    emulated.run(_BOOT_SECONDS)
    return emulated


def _read(path: str | Path) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise StapesError(f"cannot read {path}: {error.strerror}") from error
