"""Sends and receives lines over USB or a UART, without ever blocking for long."""

import select
import sys
import time

import micropython
from machine import UART, Pin
from micropython import const

from stapes.protocol import DROPPED, LENGTH, LINE_BYTES, fitted, seal

_PATIENCE_MS = const(100)
_UART_BUFFER_BYTES = const(512)


@micropython.viper
def _collect(ready, read, line, length: int) -> int:  # noqa: ANN001
    """Add what has arrived to `line`, and return its length, negated if the line has ended.

    Standard input has no read that takes just what is waiting, so this polls for every byte. A line
    must start with printable ASCII, so that noise before it does no harm, and may continue in
    UTF-8.
    """
    text = ptr8(line)
    arrived = bytearray(1)
    byte = ptr8(arrived)
    for _ in range(LINE_BYTES):
        waiting = False
        for _stream in ready(0):
            waiting = True
        if not waiting:
            break
        read(arrived)
        if byte[0] == 10 or byte[0] == 13:
            if length:
                return 0 - length
        elif byte[0] == 8 or byte[0] == 127:  # backspace
            if length:
                length -= 1
        elif byte[0] >= 32 and (byte[0] < 127 or length > 0) and length < LINE_BYTES:
            text[length] = byte[0]
            length += 1
    return length


def printable(word: str) -> str:
    """Replace the control characters in a name with spaces, so that it cannot end a line."""
    return "".join([" " if letter < " " else letter for letter in word])


class Link:
    """One serial port, with the options that the program at its other end has turned on.

    While `sealed` is set, lines carry a checksum. While `metering` is set, peak levels are sent.
    """

    def __init__(self, uart: dict | None = None) -> None:
        self.is_usb = uart is None
        if uart is None:
            self.source, self._sink = sys.stdin.buffer, sys.stdout.buffer
        else:
            self.source = self._sink = UART(
                uart["id"],
                uart["baud"],
                tx=Pin(uart["tx"]),
                rx=Pin(uart["rx"], Pin.IN, Pin.PULL_UP),  # unconnected, it would pick up noise
                txbuf=_UART_BUFFER_BYTES,
                timeout=_PATIENCE_MS,
                timeout_char=_PATIENCE_MS,
            )
        self._bulk = None
        self.sealed = False
        self.metering = False
        self.command_ms = time.ticks_ms()
        self._readable = select.poll()
        self._readable.register(self.source, select.POLLIN)
        self._writable = select.poll()
        self._writable.register(self._sink, select.POLLOUT)
        self._line = bytearray(LINE_BYTES)
        self._length = 0
        self._dropped = 0

    def receive(self) -> bytes | None:
        """Return the next complete line, or None if it has not arrived yet."""
        length = _collect(self._readable.ipoll, self.source.readinto, self._line, self._length)
        self._length = max(length, 0)
        if length >= 0:
            return None
        line = bytes(self._line[:-length])
        if self.is_usb and line[:1] == LENGTH and line[1:].isdigit():
            from stapes.bulk import BulkReader  # imported only if a PC sends sound, to save RAM

            self._bulk = self._bulk or BulkReader()
            announced = memoryview(self._line)[: min(int(line[1:6]), LINE_BYTES)]
            return bytes(announced) if self._bulk.read_all(announced) else None
        return line

    def send(self, *fields: object) -> None:
        """Send a line. If nobody is reading, drop it, and report the number dropped later."""
        if not self._writable.poll(0 if self._dropped else _PATIENCE_MS):
            self._dropped += 1
            return
        if self._dropped:
            self._write(b"\r\n" + self._format((DROPPED, self._dropped)))
            self._dropped = 0
        self._write(self._format(fields))

    def _format(self, fields: tuple) -> bytes:
        line = fitted(b" ".join([f if isinstance(f, bytes) else str(f).encode() for f in fields]))
        return (seal(line) if self.sealed else line) + b"\r\n"

    def _write(self, text: bytes) -> None:
        self._sink.write(text)
