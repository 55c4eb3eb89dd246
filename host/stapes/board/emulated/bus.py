"""A USB bus with one emulated board on it, on which flashing can run from the boot drive on."""

from pathlib import Path

from stapes.board.emulated.board import EmulatedBoard
from stapes.board.usb import Usb
from stapes.chip.wire.port import Port

PORT_NAME = "emulator"


class EmulatedUsb(Usb):
    """The folder `drive` stands in for the boot drive. The boot ROM's USB code is not run."""

    def __init__(self, board: EmulatedBoard, drive: Path) -> None:
        super().__init__()
        self._board = board
        self._drive = drive

    def ports(self) -> list[str]:
        return [PORT_NAME] if self._board.usb.connected else []

    def drives(self) -> list[Path]:
        if not self._board.in_boot_loader:
            return []
        self._drive.mkdir(exist_ok=True)
        (self._drive / "INFO_UF2.TXT").write_text("Model: Raspberry Pi RP2\nBoard-ID: RPI-RP2\n")
        return [self._drive]

    def is_blank(self, drive: Path) -> bool:
        return not bytes(self._board.chip.flash).strip(b"\xff")

    def open(self, name: str) -> Port:
        return self._board.open_usb()

    def wait(self, seconds: float) -> None:
        if self._board.in_boot_loader:
            for dropped in list(self._drive.glob("*.uf2")):
                self._board.install(dropped.read_bytes())
                for path in list(self._drive.iterdir()):
                    path.unlink()
        self._board.run(seconds)
