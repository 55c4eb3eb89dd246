"""The PC's end of the voice module's protocol: commands with checksums, replies and retries."""

import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from stapes.chip.wire.port import Port, now, watching
from stapes.chip.wire.repl import Repl
from stapes.errors import StapesError
from stapes.rom import Rom
from stapes.toolchain.source import abi, protocol

START_MODULE = "import stapes.module\nstapes.module.run()\n"

# `receive` returns this in place of a line that failed its checksum.
DAMAGED = "damaged"

_ATTEMPTS = 4
_REPLY_SECONDS = 2.0
_PROBE_SECONDS = 1.0
_START_SECONDS = 10.0
_MAX_LINE_BYTES = 4 * protocol.LINE_BYTES
_SHORT_LINE_BYTES = 100
_KEPT_LINES = 1000
# A board's pins float while it resets, so noise may come before the start of this line.
_READY = re.compile(rf"{protocol.READY} stapes ([0-9]+)$".encode())


class VoiceModule:
    """A connection to a board's voice module.

    It owns the port, so use it in a `with` block. If the board is running another program, that
    program is stopped, and restarted at the end.
    """

    def __init__(self, port: Port) -> None:
        self.port = port
        self._input = bytearray()
        self._unasked: deque[list[str]] = deque(maxlen=_KEPT_LINES)
        self._interrupted = False
        try:
            self.info = self._attach()
        except BaseException:
            self._release()
            raise

    def words(self) -> list[str]:
        """Return the board's words and then its passwords, in the order of the engine's indices."""
        for _ in range(_ATTEMPTS):
            self._unasked.clear()
            (count,) = self.request(protocol.WORDS)
            lines = [line for line in self._unasked if line[0] == protocol.NAME]
            names = {int(line[1]): " ".join(line[2:]) for line in lines}
            if len(names) == int(count):
                return [names[index] for index in sorted(names)]
        raise self._silent()

    def check_holds(self, rom: Rom) -> None:
        """Raise an error unless the board holds `rom`, with its taught words and passwords."""
        if int(self.info["rom"], 16) != rom_checksum(rom) or (
            rom.kept and not {*rom.words, *rom.passwords} <= set(self.words())
        ):
            raise StapesError(
                f"the board on {self.port.name} holds another ROM than {rom.name}: "
                "put this one on it with stapes flash"
            )

    def send(self, *fields: object) -> None:
        """Send a command without waiting for its reply."""
        line = protocol.seal(" ".join(map(str, fields)).encode())
        if len(line) > _SHORT_LINE_BYTES:
            line = b"%s%d\n%s" % (protocol.LENGTH, len(line), line)
        with watching(self.port):
            self.port.write(b"\n" + line + b"\n")  # The first newline ends any noise before it.

    def request(
        self, *fields: object, wanted: Callable[[list[str]], bool] = lambda _: True
    ) -> list[str]:
        """Send a command and return the values of its reply, retrying until a reply is `wanted`."""
        for _ in range(_ATTEMPTS):
            reply = self._ask(fields, _REPLY_SECONDS, wanted)
            if reply is not None:
                return reply
        raise self._silent()

    def receive(self, seconds: float) -> list[str] | None:
        """Return the fields of the next line that was not a reply, or None after `seconds`."""
        return self._unasked.popleft() if self._unasked else self._read(now(self.port) + seconds)

    def forget(self) -> None:
        """Drop the lines that came before the last reply."""
        self._unasked.clear()

    def close(self) -> None:
        with suppress(StapesError):  # The board may be gone. If it is not, its lease will expire.
            if not self._interrupted:
                self.send(protocol.LEVEL, protocol.OFF)
                self._ask((protocol.LISTEN,), _PROBE_SECONDS)
                with watching(self.port):  # A command with no checksum restores plain lines.
                    self.port.write(f"{protocol.PING}\n".encode())
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _release(self) -> None:
        with suppress(StapesError):
            if self._interrupted:
                Repl(self.port).restart()
        with suppress(OSError):
            self.port.close()

    def _attach(self) -> dict[str, str]:
        for _ in range(2):
            if (reply := self._ask((protocol.INFO,), _PROBE_SECONDS)) is not None:
                break
        else:
            self._start()
            reply = self.request(protocol.INFO)
        info = {name: value for name, _, value in (field.partition("=") for field in reply)}
        self._check_version(info.get("protocol", "unknown"))
        self.forget()
        return info

    def _start(self) -> None:
        repl = Repl(self.port)
        repl.enter()
        self._interrupted = True
        try:
            repl.run("import stapes.module")
        except StapesError as error:
            raise StapesError(
                f"the board on {self.port.name} has no working Stapes firmware ({error}): "
                "run stapes flash"
            ) from error
        self._input.clear()
        repl.start(START_MODULE)
        self._ask((protocol.PING,), _START_SECONDS)

    def _check_version(self, version: str) -> None:
        if version != str(protocol.PROTOCOL_VERSION):
            raise StapesError(
                f"the firmware on {self.port.name} speaks protocol {version} and this Stapes "
                f"speaks {protocol.PROTOCOL_VERSION}: run stapes flash"
            )

    def _ask(
        self,
        fields: tuple[object, ...],
        seconds: float,
        wanted: Callable[[list[str]], bool] = lambda _: True,
    ) -> list[str] | None:
        self.send(*fields)
        deadline = now(self.port) + seconds
        while line := self._read(deadline):
            if line[:2] == [protocol.ERROR, fields[0]]:
                raise StapesError(f"the board on {self.port.name} says: {' '.join(line[2:])}")
            if line[:2] == [protocol.OK, fields[0]] and wanted(line[2:]):
                return line[2:]
            self._unasked.append(line)
        return None

    def _read(self, deadline: float) -> list[str] | None:
        while now(self.port) < deadline:
            end = self._input.find(b"\n")
            if end < 0:
                del self._input[:-_MAX_LINE_BYTES]
                with watching(self.port):
                    self._input += self.port.read(max(1, self.port.in_waiting))
                continue
            line = bytes(self._input[:end]).strip()
            del self._input[: end + 1]
            if content := protocol.unseal(line):
                return content.decode(errors="replace").split(" ")
            if ready := _READY.search(line):
                self._check_version(ready[1].decode())
                return [protocol.READY]
            if line:
                return [DAMAGED]
        return None

    def _silent(self) -> StapesError:
        return StapesError(
            f"the board on {self.port.name} gives no clear answer: check the cable, close other "
            "programs that use the port, and try again"
        )


def rom_checksum(rom: Rom) -> int:
    """Return the CRC in the ROM's header, by which a board identifies the ROM that it holds."""
    return int.from_bytes(rom.image[abi.H_CRC : abi.H_CRC + 4], "little")
