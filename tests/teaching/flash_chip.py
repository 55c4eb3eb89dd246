"""The firmware's store, run by CPython on a flash chip that can lose power at any write.

The file system is littlefs itself, and the table is written by the firmware's flash module.
"""

import errno
import json
from contextlib import suppress
from functools import cache
from types import SimpleNamespace as Space

import numpy as np
from littlefs import LittleFS, LittleFSError, UserContext

from stapes.board.payload import FOLDER, SETTINGS_FILE, TAKES_FILE, layout
from stapes.rom.runner import Runner
from stapes.toolchain import source

SECTOR, PAGE = layout.SECTOR_BYTES, 256
TABLE_AT = layout.ROM_SLOT_BYTES
FILES_AT = layout.ROM_BELOW_FILES
_ROM_ADDRESS = 0x10060000
_SILENCE = np.zeros(8, np.int16)


class FlashChip(UserContext):
    """`writes` has every erase and every page programmed since it was last cleared."""

    def __init__(self, content):
        self.content, self.writes = bytearray(content), []

    def put(self, at, data):
        self.writes.append((at, bytes(data)))
        self.content[at : at + len(data)] = data

    def program(self, at, data):
        for page in range(0, len(data), PAGE):
            self.put(at + page, data[page : page + PAGE])

    def read(self, cfg, block, off, size):
        at = FILES_AT + block * SECTOR + off
        return self.content[at : at + size]

    def prog(self, cfg, block, off, data):
        self.program(FILES_AT + block * SECTOR + off, data)
        return 0

    def erase(self, cfg, block):
        self.put(FILES_AT + block * SECTOR, b"\xff" * SECTOR)
        return 0

    def writeblocks(self, block, data):
        self.erase(None, block)
        self.prog(None, block, 0, data)


def cuts(before, writes):
    """The flash after a cut before each write, half-way through it, and after the last."""
    content = bytearray(before)
    for at, data in writes:
        yield bytes(content)
        content[at : at + len(data) // 2] = data[: len(data) // 2]
        yield bytes(content)
        content[at : at + len(data)] = data
    yield bytes(content)


class File:
    def __init__(self, disk, path, mode="r"):
        self._file = _as_os(disk.open)(path, mode if "b" in mode else f"{mode}b")
        for name in ("read", "readinto", "write", "seek", "tell", "close"):
            setattr(self, name, _as_os(getattr(self._file, name)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def __del__(self):
        with suppress(OSError, AttributeError):
            self.close()


def _as_os(function):
    def call(*arguments):
        try:
            return function(*arguments)
        except LittleFSError as error:
            raise OSError(-error.code, error.name) from error
        except FileNotFoundError as error:
            raise OSError(errno.ENOENT, "") from error

    return call


class Board:
    """One power-up, with `content` in flash or else with a new file system."""

    def __init__(self, rom, content=None, sectors=24, rules=()):
        self.chip = FlashChip(content or b"\xff" * (FILES_AT + sectors * SECTOR))
        self.sectors = (len(self.chip.content) - FILES_AT) // SECTOR
        self.disk = LittleFS(
            self.chip,
            mount=False,
            block_size=SECTOR,
            block_count=self.sectors,
            prog_size=PAGE,
            read_size=32,
            cache_size=4 * PAGE,
        )
        if not content:
            self.disk.format()
        self.disk.mount()
        if not content:
            self.disk.makedirs(FOLDER)
            settings = {"outputs": list(rules), "locks": [], "verifies": False}
            self.write(SETTINGS_FILE, json.dumps(settings).encode())
            self.write(TAKES_FILE, rom.kept) if rom.kept else None
        self.runner = runner = Runner(rom.linked)
        self.made = 0
        self._recogniser = Space(
            header=source.portable("header").Header(rom.image),
            arena=runner.arena.data,
            hush=lambda count: runner.enter(_SILENCE[:count]),
            know=lambda words, passwords: None,
        )
        self._find = cache(self._find)

    @property
    def settings(self):
        return self._find("stapes.settings").load()

    @property
    def rules(self):
        return self.settings["outputs"]

    def write(self, path, content):
        with File(self.disk, path, "wb") as file:
            file.write(content)

    def store(self):
        def count():
            self.made += 1

        return self._find("stapes.store").Store(self._recogniser, count)

    def _find(self, name):
        disk, memory = self.disk, memoryview(self.chip.content)
        if name in ("stapes.store", "stapes.flash", "stapes.settings", "stapes.chips"):
            return source.run(name[7:], self._find, open=lambda *how: File(disk, *how))
        # Every word of the interpreter's "binary info" that is looked at, in turn.
        info = {0x10000000: 0x7188EBF2, 0x10000004: 0, 0x10000008: 4, 0: 8, 12: 0x68F465DE, 16: 0}
        fakes = {
            "stapes.recogniser": Space(Recogniser=None),
            "gc": Space(collect=lambda: None, threshold=lambda *_: -1),
            "machine": Space(mem32=info),
            "rp2": Space(Flash=lambda: self.chip),
            "vfs": Space(),
            "uctypes": Space(
                addressof=lambda _: _ROM_ADDRESS + FILES_AT,
                bytearray_at=lambda at, size: memory[at - _ROM_ADDRESS :][:size],
            ),
            "os": Space(
                uname=lambda: Space(machine="RP2040"),
                rename=_as_os(disk.rename),
                remove=_as_os(disk.remove),
                stat=lambda path: [disk.stat(path).size] * 7,
                statvfs=lambda _: (SECTOR, 0, 0, self.sectors - disk.used_block_count),
            ),
        }
        return fakes.get(name) or source.find_portable(name)
