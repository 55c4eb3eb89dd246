"""Boards that need no MicroPython image: a raw REPL run by CPython, and a scripted voice module."""

import binascii
import builtins
import hashlib
import os
import struct
from types import SimpleNamespace

from serial import SerialException

from stapes.board.usb import Usb
from stapes.toolchain.source import folded, protocol

PICO = "Raspberry Pi Pico with RP2040"
PICO_2 = "Raspberry Pi Pico2 with RP2350"
PICO_2_W = "Raspberry Pi Pico 2 W with RP2350"
FLASH = 0x10000000
FILES_AT = {"Raspberry Pi Pico W with RP2040": 0x12C000, PICO_2: 0x100000, PICO_2_W: 0x180000}


class PretendPort:
    name = "pretend"

    @property
    def timeout(self):
        """It cannot be set, because on Windows that reconfigures the port and can lose bytes."""
        return 0.1

    def __init__(self):
        self.output = bytearray()
        self.seconds = 0.0
        self.plugged = True
        self.closed = False

    def clock(self):
        return self.seconds

    @property
    def in_waiting(self):
        if not self.plugged:
            raise SerialException("gone")
        return len(self.output)

    def read(self, size=1):
        if not self.plugged:
            raise SerialException("gone")
        self.seconds += 0.001 if self.output else self.timeout
        data = bytes(self.output[:size])
        del self.output[:size]
        return data

    def write(self, data):
        if not self.plugged:
            raise SerialException("gone")
        self.take(data)

    def close(self):
        self.closed = True


class ScriptedModule(PretendPort):
    """`answers` maps a command to its reply's lines. `spoil` may change each line on its way."""

    def __init__(self, spoil=lambda line: line, **answers):
        super().__init__()
        info = "ok info protocol=1 rom=00000000 microphone=inmp441 channel=left gain_db=24"
        self.answers = {
            "info": [info],
            "words": ["name 0 on", "name 1 off", "ok words 2"],
        } | answers
        self.spoil = spoil
        self.commands = []

    def take(self, data):
        for line in filter(None, map(protocol.unseal, data.splitlines())):
            name, *fields = line.decode().split()
            self.commands.append(name)
            answer = self.answers.get(name, [f"ok {name}"])
            for reply in answer(*fields) if callable(answer) else answer:
                self.output += self.spoil(protocol.seal(reply.encode()) + b"\r\n")


class PretendBoard(PretendPort):
    """Its files are in `root`. It runs the firmware's real flash module on `self.flash`."""

    def __init__(self, root, name="micropython", version=(1, 28, 0, ""), machine=PICO):
        super().__init__()
        root.mkdir(exist_ok=True)
        self.root = root
        self.identity = (name, version, machine)
        self.files_at = FILES_AT.get(machine, 0xA0000)
        self.flash = bytearray(b"\xff" * 0x200000)
        self.set_interpreter_end(0x52900)
        self.free_sectors = 300
        self.romfs_partitions = 0
        self.registers = {0x400D0034: 0x0400_0000} if "RP2350" in machine else {}
        self.in_boot_loader = False
        self.commands_left = None  # until the cable is pulled
        self.commands = 0
        self.stuck_byte = None
        self._pasted = None
        self._scope = self._new_scope()

    def set_interpreter_end(self, end):
        struct.pack_into("<3I", self.flash, 0x1D4, 0x7188EBF2, FLASH + 0x300, FLASH + 0x304)
        struct.pack_into("<4I", self.flash, 0x300, FLASH + 0x304, 5, 0x68F465DE, FLASH + end)

    def take(self, data):
        if self._pasted is not None and data == b"\x04":
            self._run(self._pasted.decode())
        elif self._pasted is not None:
            self._pasted += data
        elif data == b"\x05A\x01":
            self._pasted = b""
            self.output += b"R\x01\xff\x7f"
        elif data == b"\r\x01":
            self.output += b"raw REPL; CTRL-B to exit\r\n>"
        elif data == b"\x04":
            self._scope = self._new_scope()
            self.output += b"soft reboot\r\nraw REPL; CTRL-B to exit\r\n>"

    def _run(self, code):
        self._pasted = None
        self.commands += 1
        if self.commands == self.commands_left:
            self.plugged = False
            return
        self.output += b"\x04"
        error = ""
        try:
            exec(code, self._scope)
        except Exception as problem:
            error = f"{type(problem).__name__}: {problem}"
        self.output += b"\x04" + error.encode() + b"\x04>"

    def _write_blocks(self, block, content):
        at = self.files_at + 4096 * block
        self.flash[at : at + len(content)] = content
        if self.stuck_byte is not None:
            self.flash[self.stuck_byte] ^= 1
            self.stuck_byte = None

    def _leave(self):
        self.in_boot_loader, self.plugged = True, False

    def _new_scope(self):
        board = self

        def rooted(function):
            return lambda *paths: function(*(self.root / path[1:] for path in paths))

        class Memory:
            def __getitem__(self, address):
                if address in board.registers:
                    return board.registers[address]
                return struct.unpack_from("<i", board.flash, address - FLASH)[0]

        name, version, machine = self.identity
        space = SimpleNamespace
        modules = {
            "binascii": binascii,
            "hashlib": hashlib,
            "sys": space(implementation=space(name=name, version=version), modules={}),
            "os": space(
                **{
                    call: rooted(getattr(os, call))
                    for call in ("stat", "listdir", "mkdir", "remove")
                },
                rename=rooted(os.replace),
                uname=lambda: space(machine=machine),
                statvfs=lambda path: (0, 0, 0, self.free_sectors),
            ),
            "machine": space(bootloader=self._leave, mem32=Memory()),
            "microcontroller": space(
                on_next_reset=lambda mode: None, RunMode=space(UF2=1), reset=self._leave
            ),
            "rp2": space(Flash=lambda: space(writeblocks=self._write_blocks)),
            "uctypes": space(
                addressof=lambda device: FLASH + self.files_at,
                bytearray_at=lambda at, size: self.flash[at - FLASH : at - FLASH + size],
            ),
            "vfs": space(rom_ioctl=lambda operation: self.romfs_partitions),
            "stapes.errors": space(StapesError=RuntimeError),
        }
        names = vars(builtins) | {
            "__import__": lambda module, *_: modules[module],
            "open": lambda path, mode: open(self.root / path[1:], mode, 0),  # noqa: SIM115
            "print": lambda value: self.output.extend(f"{value}\r\n".encode()),
        }
        modules["stapes"] = space()
        for module in ("chips", "flash"):
            exec(folded(module), scope := {"__builtins__": names})
            setattr(modules["stapes"], module, space(**scope))
        return {"__builtins__": names, "__name__": "__main__"}


class PretendUsb(Usb):
    """Boards by their ports' names. One in its boot loader is a drive below `root`/media."""

    def __init__(self, root, **boards):
        super().__init__(root)
        self.root = root
        self.boards = boards
        self.installed = []
        self.wait(0)

    def ports(self):
        return [name for name, board in self.boards.items() if not board.in_boot_loader]

    def open(self, name):
        board = self.boards[name]
        board.plugged, board.name = True, name
        board.output.clear()
        return board

    def wait(self, seconds):
        for name, board in self.boards.items():
            drive = self.root / "media" / "maker" / name
            if dropped := list(drive.glob("*.uf2")):
                self.installed.append(dropped[0].read_bytes())
                for path in list(drive.iterdir()):
                    path.unlink()
                machine = {b"RPI_PICO2": PICO_2, b"RPI_PICO2_W": PICO_2_W}.get(
                    self.installed[-1], PICO
                )
                self.boards[name] = PretendBoard(self.root / f"{name}-formatted", machine=machine)
            elif board.in_boot_loader:
                drive.mkdir(parents=True, exist_ok=True)
                board_id = "RP2350" if "RP2350" in board.identity[2] else "RPI-RP2"
                (drive / "INFO_UF2.TXT").write_bytes(f"UF2\r\nBoard-ID: {board_id}\r\n".encode())
