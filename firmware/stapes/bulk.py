"""Reads a known number of bytes from USB at once, and gives up if they do not come.

That is several times as fast as polling for each byte, but reading standard input has no
time-out. It does take bytes from a duplicate terminal, so a timer installs one that ends it.
"""

import io
import os
import sys

import micropython
from machine import Timer
from micropython import const

_PATIENCE_MS = const(250)


class BulkReader(io.IOBase):
    def __init__(self) -> None:
        self._timer = Timer(-1)
        self._reading = self._gave_up = False
        self._terminal = None

    def read_all(self, buffer: memoryview) -> bool:
        """Fill the buffer. Returns whether its content came from USB."""
        try:
            self._reading = True
            self._timer.init(period=_PATIENCE_MS, callback=self._give_up)
            sys.stdin.buffer.readinto(buffer)  # pyright: ignore[reportAttributeAccessIssue]
        finally:
            self._reading = False
            self._timer.deinit()
            gave_up, self._gave_up = self._gave_up, False
            if gave_up:
                os.dupterm(self._terminal)
        return not gave_up

    # Machine code, which cannot swallow a Ctrl-C.

    @micropython.native
    def _give_up(self, _: Timer) -> None:
        if self._reading and not self._gave_up:
            self._gave_up = True
            self._terminal = os.dupterm(self)

    @micropython.native
    def readinto(self, buffer: bytearray) -> int:
        buffer[0] = 0
        return 1

    @micropython.native
    def write(self, buffer: bytes) -> int:
        return len(buffer)
