"""Connects to the voice module of a real or an emulated board, given the name of its port."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from stapes.board.profile import DEFAULT_BOARD
from stapes.board.usb import Choose, Usb, pick
from stapes.chip.wire.module import VoiceModule
from stapes.chip.wire.port import UART_BAUD, Port, open_port
from stapes.errors import StapesError
from stapes.rom import Rom

if TYPE_CHECKING:
    from stapes.board.emulated import EmulatedBoard

BOARD = "board"  # the value of --on that runs a ROM on a board
EMULATOR = "emulator"
SEARCH = "auto"


@dataclass
class Connection:
    """An open voice module, together with the board behind it if that board is emulated."""

    module: VoiceModule
    emulated: "EmulatedBoard | None" = None
    _silent_since: float | None = None

    def sound_has_ended(self) -> bool:
        """Return whether an emulated board has played all its sound and had time to answer."""
        if self.emulated is None or self.emulated.microphone.room.playing:
            return False
        self._silent_since = self._silent_since or self.emulated.seconds
        return self.emulated.seconds - self._silent_since > self.emulated.answer_seconds


def connect(
    port: str | None = None,
    *,
    baud: int = UART_BAUD,
    choose: Choose | None = None,
    rom: Rom | str = "commands",
    board: str | None = None,
    sound: Path | None = None,
) -> Connection:
    """Connect to a board's voice module.

    The caller must close the connection's `module`. `port` is a device, a URL, EMULATOR, or None to
    search USB. An emulated board holds `rom`, is wired as `board`, and has the file `sound` played
    to it.
    """
    if port == EMULATOR:
        from stapes.board.emulated import start_board  # slow to import

        emulated = start_board(rom, board or DEFAULT_BOARD)
        module = VoiceModule(emulated.open_usb())
        if sound is not None:
            emulated.play(sound)
        return Connection(module, emulated)
    if sound or board:
        raise StapesError(f"--sound and --board describe an emulated board: add --port {EMULATOR}")
    return Connection(VoiceModule(open_port(_named(port, choose), baud)))


def open_usb(port: str | None, choose: Choose | None = None, rom: Rom | str = "teach") -> Port:
    """Open a board's port without talking to the voice module, in order to use its REPL."""
    if port == EMULATOR:
        from stapes.board.emulated import start_board  # slow to import

        return start_board(rom).open_usb()
    return open_port(_named(port, choose))


def _named(port: str | None, choose: Choose | None) -> str:
    if port not in (None, SEARCH):
        return port
    usb = Usb()
    if ports := usb.ports():
        return pick(ports, choose)
    if usb.drives():
        raise StapesError("the board is in its boot loader: run stapes flash")
    raise StapesError(
        f"found no board: plug one in with a cable that carries data, or try --port {EMULATOR}"
    )
