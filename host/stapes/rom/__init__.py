"""Reads, checks and writes ROM files."""

from stapes.rom.files import Rom, load, save, shipped

__all__ = ["Rom", "load", "save", "shipped"]
