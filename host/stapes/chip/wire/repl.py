"""MicroPython's raw REPL, through mpremote."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from mpremote.transport import TransportError, TransportExecError
from mpremote.transport_serial import SerialTransport

from stapes.chip.wire.port import READ_SECONDS, Port, watching
from stapes.errors import StapesError

_ATTEMPTS = 3
_ENTER_SECONDS = 2
_ANSWER_SECONDS = 10


class BoardError(StapesError):
    """Code that was run on the board raised an exception."""


class Repl:
    """Stops whatever the board is running, and runs code there."""

    def __init__(self, port: Port) -> None:
        self.port = port
        # mpremote would open the port itself, and hide why it could not.
        self._transport = SerialTransport("loop://")
        self._transport.serial = port

    def enter(self, soft_reset: bool = True) -> None:
        for _ in range(_ATTEMPTS):  # a program may catch the first Ctrl-C
            with self._talking():
                try:
                    self.port.write(b"\r\x03")
                    self._transport.enter_raw_repl(soft_reset, _ENTER_SECONDS)
                    return
                except TransportError:
                    continue
        raise StapesError(
            f"nothing on {self.port.name} answers as MicroPython. Check the port (and --baud, for "
            "a UART), or hold BOOTSEL while you plug the board in and run stapes flash"
        )

    def run(self, code: str) -> str:
        """Run statements, and return what they print."""
        with self._talking():
            return self._transport.exec(code).decode(errors="replace")

    def evaluate(self, expression: str) -> Any:  # noqa: ANN401 (any Python literal)
        with self._talking():
            return self._transport.eval(expression)

    def start(self, code: str) -> None:
        """Start code that does not end."""
        with self._talking():
            self._transport.exec_raw_no_follow(code)

    def read_file(self, path: str) -> bytes:
        with self._talking():
            return bytes(self._transport.fs_readfile(path, chunk_size=2048))

    def restart(self) -> None:
        """Soft-reset into main.py."""
        with watching(self.port):
            self.port.write(b"\r\x03\x03\r\x02\x04")

    @contextmanager
    def _talking(self) -> Iterator[None]:
        # mpremote prints what it did not expect, and trusts a read to wait for its bytes.
        with watching(self.port), redirect_stdout(io.StringIO()):
            self.port.timeout = _ANSWER_SECONDS
            try:
                yield
            except TransportExecError as error:
                last_line = error.error_output.strip().splitlines()[-1]
                raise BoardError(f"the board says: {last_line}") from error
            except (TransportError, struct.error, SyntaxError, ValueError) as error:
                raise StapesError(
                    f"the board on {self.port.name} stopped answering: reset it and try again"
                ) from error
            finally:
                self.port.timeout = READ_SECONDS
