"""Opens serial ports, and says in plain words what went wrong with one."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import serial

from stapes.errors import StapesError

# A pyserial port, or one of an emulated board, which also has a `clock`.
Port = Any

UART_BAUD = 9600
READ_SECONDS = 0.1
_WRITE_SECONDS = 5


def open_port(name: str, baud: int = UART_BAUD) -> Port:
    """Open a device or a pyserial URL. A board's own USB port ignores `baud`.

    Never set a time-out on the open port: on Windows that can lose bytes that were just written.
    """
    try:
        return serial.serial_for_url(
            name, baud, timeout=READ_SECONDS, write_timeout=_WRITE_SECONDS, exclusive=True
        )
    except (OSError, ValueError) as error:
        raise StapesError(f"cannot open {name}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    code = getattr(error, "errno", None)
    # On Windows, pyserial gives no errno, and "access is denied" means that the port is in use.
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return "another program holds it. Close Thonny, mpremote or the serial monitor"
    if code == errno.EACCES:
        return "permission denied. On Linux, join the group that owns it (dialout or uucp)"
    if code == errno.ENOENT or "FileNotFoundError" in str(error):
        return "there is no such port. Plug the board in, or leave out --port to search for it"
    return str(error)


def now(port: Port) -> float:
    """Return the time in seconds, by an emulated board's clock or else by the PC's."""
    return getattr(port, "clock", time.monotonic)()


@contextmanager
def watching(port: Port) -> Iterator[None]:
    """Turn a failure of the port inside the `with` block into a `StapesError`."""
    try:
        yield
    except serial.SerialTimeoutException as error:
        raise StapesError(f"{port.name} takes no input: reset the board and try again") from error
    except OSError as error:
        raise StapesError(
            f"lost {port.name}: the board was unplugged or reset, or another program took the "
            "port. Connect it and try again"
        ) from error
