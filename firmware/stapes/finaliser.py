"""Runs a function when MicroPython soft-resets.

A soft reset leaves the ADC running, and before 1.27 DMA as well, which goes on writing into the
next program's heap. MicroPython has no hook for that, and calls `__del__` only on its own types.
But it closes open files, and closing a changed file writes to its block device, which may be
written in Python. So this keeps such a file open, on the smallest disk that littlefs accepts.
"""

from collections.abc import Callable

import micropython
import vfs
from micropython import const

_BLOCK_BYTES = const(128)
_BLOCKS = const(2)
_IOCTL_BLOCK_COUNT = const(4)
_IOCTL_BLOCK_SIZE = const(5)


class Finaliser:
    """Calls `action`, which must not allocate, at a soft reset or when this is collected."""

    def __init__(self, action: Callable[[], object]) -> None:
        self._action = None
        self._disk = bytearray(_BLOCKS * _BLOCK_BYTES)
        vfs.VfsLfs2.mkfs(self)  # pyright: ignore[reportArgumentType]
        self._file = vfs.VfsLfs2(self, mtime=False).open("f", "wb")  # pyright: ignore
        self._file.write(b"f")
        self._action = action

    # These methods are compiled to machine code, so that a collection cannot swallow a Ctrl-C. A
    # slice would allocate. Littlefs always passes an offset.

    @micropython.viper
    def readblocks(self, block: int, buffer, offset: int):  # noqa: ANN001, ANN201
        for i in range(int(len(buffer))):  # noqa: RUF046 (viper needs it)
            ptr8(buffer)[i] = ptr8(self._disk)[block * _BLOCK_BYTES + offset + i]

    @micropython.viper
    def writeblocks(self, block: int, buffer, offset: int):  # noqa: ANN001, ANN201
        if self._action:
            self._action()
        for i in range(int(len(buffer))):  # noqa: RUF046
            ptr8(self._disk)[block * _BLOCK_BYTES + offset + i] = ptr8(buffer)[i]

    @micropython.viper
    def ioctl(self, operation: int, argument) -> int:  # noqa: ANN001
        if operation == _IOCTL_BLOCK_COUNT:
            return _BLOCKS
        return _BLOCK_BYTES if operation == _IOCTL_BLOCK_SIZE else 0
