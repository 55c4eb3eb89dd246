"""One interface to the recogniser, run natively on the PC or as Thumb code in an emulator."""

from stapes.chip.base import Chip, Event
from stapes.errors import StapesError
from stapes.rom import Rom

__all__ = ["PLACES", "Chip", "Event", "open_chip"]

PLACES = ("pc", "emulator")


def open_chip(rom: Rom, on: str = "pc") -> Chip:
    """Open a chip that runs `rom` in one of PLACES. Use it in a `with` block."""
    # Each back end has a slow import that the other does not need.
    if on == "pc":
        from stapes.chip.pc import PcChip

        return PcChip(rom)
    if on == "emulator":
        from stapes.chip.emulator import EmulatorChip

        return EmulatorChip(rom)
    raise StapesError(f"a ROM cannot run on {on!r}: choose from {', '.join(PLACES)}")
