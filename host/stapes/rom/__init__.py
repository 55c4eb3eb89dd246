"""ROM files: reading, checking and writing them."""

from stapes.rom.files import Rom, load, save, shipped

__all__ = ["Rom", "load", "save", "shipped"]
