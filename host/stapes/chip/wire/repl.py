"""Runs code on a board through MicroPython's raw REPL, using mpremote."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from mpremote.transport import TransportError, TransportExecError
from mpremote.transport_serial import SerialTransport

from stapes.chip.wire.port import Port, now, watching
from stapes.errors import StapesError

_ATTEMPTS = 3
_ENTER_SECONDS = 2
_BOOT_SECONDS = 5  # how long the user's boot.py may run before it is interrupted
_ANSWER_SECONDS = 10

_INTERRUPT = b"\r\x03"
_TO_RAW_REPL = b"\r\x01"
_SOFT_RESET = b"\x04"
_BANNER = b"raw REPL; CTRL-B to exit\r\n"
_REBOOTING = b"soft reboot\r\n"


class BoardError(StapesError):
    """Code that was run on the board raised an exception."""


class _WaitingPort:
    """A port whose reads wait for all of their bytes, as mpremote expects.

    Raising the port's own time-out would do the same, but on Windows pyserial then reconfigures
    the port, which can lose bytes that were just written.
    """

    def __init__(self, port: Port) -> None:
        self._port = port

    def inWaiting(self) -> int:
        return self._port.in_waiting

    def write(self, data: bytes) -> None:
        self._port.write(data)

    def read(self, size: int) -> bytes:
        deadline = now(self._port) + _ANSWER_SECONDS
        data = b""
        while len(data) < size and now(self._port) < deadline:
            data += self._port.read(size - len(data))
        return data


class Repl:
    """Stops whatever the board is running, and runs code there."""

    def __init__(self, port: Port) -> None:
        self.port = port
        # Kept between waits, because a wait may time out in the middle of a banner.
        self._last_read = b""
        # Given a real port's name, mpremote would open it itself and hide the cause of a failure.
        self._transport = SerialTransport("loop://")
        self._transport.serial = _WaitingPort(port)  # pyright: ignore[reportAttributeAccessIssue]

    def enter(self, soft_reset: bool = True) -> None:
        """Reach the raw REPL. A soft reset runs the user's boot.py again, but not main.py."""
        with watching(self.port):
            self._stop_program()
            if soft_reset:
                self._soft_reset()

    def run(self, code: str) -> str:
        """Run statements, and return what they print."""
        with self._talking():
            return self._transport.exec(code).decode(errors="replace")

    def evaluate(self, expression: str) -> Any:  # noqa: ANN401 (any Python literal)
        with self._talking():
            return self._transport.eval(expression)

    def start(self, code: str) -> None:
        """Start running code without waiting for it to end."""
        with self._talking():
            self._transport.exec_raw_no_follow(code)

    def read_file(self, path: str) -> bytes:
        with self._talking():
            return bytes(self._transport.fs_readfile(path, chunk_size=2048))

    def restart(self) -> None:
        """Soft-reset the board, so that it runs main.py again."""
        with watching(self.port):
            self.port.write(b"\r\x03\x03\r\x02\x04")

    def _stop_program(self) -> None:
        for attempt in range(_ATTEMPTS):  # A program may catch a Ctrl-C or two.
            self.port.write(_INTERRUPT + _INTERRUPT)
            self._skip_output()
            self.port.write(_TO_RAW_REPL)
            if not self._wait_for(_BANNER, _ENTER_SECONDS):
                continue
            if attempt:  # a board that was busy may still answer the earlier attempts
                self._skip_output()
                self.port.write(_TO_RAW_REPL)
                self._wait_for(_BANNER, _ENTER_SECONDS)
            return
        raise StapesError(
            f"nothing on {self.port.name} answers as MicroPython. Check the port (and --baud, for "
            "a UART), or hold BOOTSEL while you plug the board in and run stapes flash"
        )

    def _soft_reset(self) -> None:
        self.port.write(_SOFT_RESET)
        if not self._wait_for(_REBOOTING, _ANSWER_SECONDS):
            raise self._stopped_answering()
        if self._wait_for(_BANNER, _BOOT_SECONDS):
            return
        for _ in range(_ATTEMPTS):
            self.port.write(_INTERRUPT + _INTERRUPT)
            if self._wait_for(_BANNER, _ENTER_SECONDS):
                return
        raise StapesError(
            f"the boot.py on {self.port.name} does not end, and Ctrl-C does not stop it: move its "
            "long work into main.py, and try again"
        )

    def _wait_for(self, ending: bytes, seconds: float) -> bool:
        """Read until `ending`, and return whether it came in time.

        The time limit holds even while a program prints without pause.
        """
        deadline = now(self.port) + seconds
        while not self._last_read.endswith(ending):
            if now(self.port) >= deadline:
                return False
            self._last_read = self._last_read[-len(ending) :] + self.port.read(1)
        self._last_read = b""
        return True

    def _skip_output(self) -> None:
        """Discard output until the board falls silent or the time limit passes."""
        deadline = now(self.port) + _ENTER_SECONDS
        while self.port.read(4096) and now(self.port) < deadline:
            pass
        self._last_read = b""

    def _stopped_answering(self) -> StapesError:
        return StapesError(
            f"the board on {self.port.name} stopped answering: reset it and try again. If its "
            "boot.py starts a timer or a thread that prints, move that into main.py"
        )

    @contextmanager
    def _talking(self) -> Iterator[None]:
        # mpremote prints any bytes that it did not expect, so its output is discarded.
        with watching(self.port), redirect_stdout(io.StringIO()):
            try:
                yield
            except TransportExecError as error:
                last_line = error.error_output.strip().splitlines()[-1]
                raise BoardError(f"the board says: {last_line}") from error
            except (TransportError, struct.error, SyntaxError, ValueError) as error:
                raise self._stopped_answering() from error
