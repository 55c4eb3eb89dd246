"""Finds boards on this PC: as serial ports, and as boot drives."""

import os
import string
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from serial.tools import list_ports

from stapes.board.parts import PROCESSORS
from stapes.chip.wire.port import Port, open_port
from stapes.errors import StapesError

_RASPBERRY_PI = 0x2E8A
_DEBUG_PROBES = (0x0004, 0x000C)
_CIRCUITPYTHON = ((0x239A, 0x80F4), (0x239A, 0x8120), (0x239A, 0x8162))  # Pico, Pico W, Pico 2 W
_MOUNTS = ("Volumes/*", "media/*", "media/*/*", "run/media/*/*", "mnt/*")
_BOARD_IDS = [processor.drive for processor in PROCESSORS]

# A callback that is given a question and its choices, and returns the user's choice.
Choose = Callable[[str, Sequence[str]], str]


class Usb:
    """This PC's USB bus. `EmulatedUsb` replaces it for an emulated board."""

    def __init__(self, root: Path = Path("/")) -> None:
        self._root = root

    def ports(self) -> list[str]:
        return sorted(
            port.device
            for port in list_ports.comports()
            if (port.vid == _RASPBERRY_PI and port.pid not in _DEBUG_PROBES)
            or (port.vid, port.pid) in _CIRCUITPYTHON
        )

    def drives(self) -> list[Path]:
        if os.name == "nt":
            mounts = [Path(f"{letter}:/") for letter in string.ascii_uppercase[2:]]
        else:
            mounts = [path for pattern in _MOUNTS for path in self._root.glob(pattern)]
        return sorted(path for path in mounts if board_id(path) in _BOARD_IDS)

    def is_blank(self, drive: Path) -> bool:
        """Return whether the board is known to be empty, which a real boot drive cannot show."""
        return False

    def open(self, name: str) -> Port:
        return open_port(name)

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)


def board_id(drive: Path) -> str | None:
    """Return the Board-ID of a UF2 boot drive, or None for any other folder."""
    try:
        lines = (drive / "INFO_UF2.TXT").read_text(encoding="ascii", errors="replace").splitlines()
    except OSError:
        return None
    facts = {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
    return facts.get("Board-ID")


def pick(boards: Sequence[str], choose: Choose | None) -> str:
    """Return the only board, or ask the user which of several. It never just takes the first."""
    if len(boards) == 1:
        return boards[0]
    if choose is None:
        raise StapesError(f"there are several boards ({', '.join(boards)}): name one with --port")
    return choose("There are several boards. Which one?", boards)
