"""Runs stock MicroPython on a whole emulated RP2040, with a sound file for its microphone."""

from stapes.board.emulated.board import EmulatedBoard
from stapes.board.emulated.start import start_board

__all__ = ["EmulatedBoard", "start_board"]
