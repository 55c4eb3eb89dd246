"""Reads a known number of bytes from USB in one call, and gives up if they do not arrive.

That is several times as fast as polling for each byte, but a read of standard input has no
time-out. It does accept bytes from a duplicate terminal, so when the time is up, a timer installs
one that supplies zeros until the read ends.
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
        """Fill the buffer. Return True if its content came from USB, and False after a time-out."""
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

    # These callbacks are compiled to machine code, because bytecode could swallow a Ctrl-C.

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
