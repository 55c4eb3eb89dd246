"""A recogniser behind one interface: fast on the PC, or as Thumb code in a guarded emulator."""

from stapes.chip.base import Chip, Event
from stapes.errors import StapesError
from stapes.rom import Rom

__all__ = ["PLACES", "Chip", "Event", "open_chip"]

PLACES = ("pc", "emulator")


def open_chip(rom: Rom, on: str = "pc") -> Chip:
    """A chip that holds `rom` and runs in one of PLACES. Use it in a `with` block."""
    # Each has a slow import that the others can do without.
    if on == "pc":
        from stapes.chip.pc import PcChip

        return PcChip(rom)
    if on == "emulator":
        from stapes.chip.emulator import EmulatorChip

        return EmulatorChip(rom)
    raise StapesError(f"a ROM cannot run on {on!r}: choose from {', '.join(PLACES)}")
