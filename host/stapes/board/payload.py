"""Everything that Stapes puts on a board, checked before any of it is written."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from stapes.board.outputs import parse_rule
from stapes.board.parts import Model
from stapes.board.profile import Profile
from stapes.chip.base import check_tuning
from stapes.chip.wire.module import START_MODULE
from stapes.chip.wire.source import constants, folded
from stapes.engine.thumb import cross_compile
from stapes.errors import StapesError
from stapes.paths import FIRMWARE
from stapes.rom import Rom

layout = constants("flash")
FOLDER: str = constants("settings").FOLDER
SETTINGS_FILE: str = constants("settings").SETTINGS_FILE
MAIN_FILE = "/main.py"
MAIN = f"# Starts the Stapes voice module. Replace this file with your own.\n{START_MODULE}"


@dataclass(frozen=True)
class Payload:
    """A ROM, a board's wiring, pin rules such as "yes=GP15:set", and the tuning to start with."""

    rom: Rom
    profile: Profile
    rules: Sequence[str] = ()
    mode: str | None = None
    sensitivity: int | None = None

    def __post_init__(self) -> None:
        check_tuning(self.mode, self.sensitivity)
        if len(self.rom.image) > layout.ROM_SLOT_BYTES:
            raise StapesError(
                f"{self.rom.name} is {len(self.rom.image):,} bytes and a board has room for "
                f"{layout.ROM_SLOT_BYTES:,}: train it with a smaller --rom"
            )
        self.settings(self.profile.model)

    def rom_sectors(self) -> list[bytes]:
        size = layout.SECTOR_BYTES
        image = self.rom.image
        return [image[at : at + size].ljust(size, b"\xff") for at in range(0, len(image), size)]

    def settings(self, model: Model) -> bytes:
        """The settings file, for the model that the board turned out to be."""
        profile, uart = self.profile, self.profile.uart
        settings = {
            "firmware": firmware_name(),
            "mode": self.mode,
            "sensitivity": self.sensitivity,
            "microphone": {
                "part": profile.part.name,
                "right": profile.right_channel,
                "gain_steps": profile.gain_steps,
                "quiet_supply": not model.has_radio,  # with a radio, GP23 is its power switch
                **profile.pins,
            },
            "uart": uart and {"id": uart.number, "tx": uart.tx, "rx": uart.rx, "baud": uart.baud},
            "outputs": [parse_rule(rule, self.rom.words, profile) for rule in self.rules],
        }
        return json.dumps(settings).encode()


@cache
def firmware_files() -> dict[str, bytes]:
    """The compiled firmware, by its paths on the board."""
    modules = sorted(path.stem for path in (FIRMWARE / "stapes").glob("*.py"))
    return {
        f"{FOLDER}/{name}.mpy": cross_compile(f"{name}.py", folded(name), "-s", f"stapes/{name}.py")
        for name in modules
    }


def firmware_name() -> str:
    """Tells this build of the firmware from any other."""
    return hashlib.sha256(b"".join(firmware_files().values())).hexdigest()[:8]
