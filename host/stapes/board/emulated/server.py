"""Keeps an emulated board running in real time, with its ports on this PC's loopback address."""

import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from stapes.board.emulated.board import LED_PIN, EmulatedBoard, Sound
from stapes.board.emulated.pins import PinWatch
from stapes.board.emulated.ports import Cable
from stapes.board.parts import HEADER_PINS
from stapes.errors import StapesError
from stapes.sound.files import RATE

_HOST = "127.0.0.1"
_STEP_SECONDS = 0.002
_BACKLOG_BYTES = 1 << 20
_WINDOW_BYTES = 4096


class _Socket:
    """Serves one of the board's cables on a TCP port, to one program at a time."""

    def __init__(self, cable: Cable, number: int) -> None:
        try:
            self.listener = socket.create_server((_HOST, number))
        except (OSError, OverflowError) as error:
            raise StapesError(f"cannot listen on TCP port {number}: {error}") from error
        self.url = f"socket://{_HOST}:{self.listener.getsockname()[1]}"
        self.client: socket.socket | None = None
        self._cable = cable
        self._generation = 0

    def exchange(self) -> bytes:
        """Move bytes both ways, and return what the board sent if no program is connected."""
        cable = self._cable
        if self.client:
            try:
                self._exchange_with(self.client)
            except OSError:
                self.hang_up()
        if select.select([self.listener], [], [], 0)[0]:
            newcomer, _ = self.listener.accept()
            if self.client:
                newcomer.close()
            else:
                newcomer.setblocking(False)
                newcomer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.client, self._generation = newcomer, cable.generation
        if self.client:
            return b""
        unheard = bytes(cable.received)
        cable.received.clear()
        return unheard

    def hang_up(self) -> None:
        if self.client:
            self.client.close()
            self.client = None

    def _exchange_with(self, client: socket.socket) -> None:
        cable = self._cable
        if cable.generation != self._generation:
            raise ConnectionResetError  # A real USB port also disappears when its board resets.
        with suppress(BlockingIOError):
            while len(cable.to_send) < _WINDOW_BYTES:
                data = client.recv(_WINDOW_BYTES)
                if not data:
                    raise ConnectionResetError
                cable.send(data)
        with suppress(BlockingIOError):
            if cable.received:
                del cable.received[: client.send(cable.received)]
        del cable.received[:-_BACKLOG_BYTES]


class Server:
    """Serves a board's USB on `tcp_port`, and its UART on the next port.

    If `tcp_port` is 0, each gets any free port.
    """

    def __init__(self, board: EmulatedBoard, tcp_port: int = 0, sound: Sound | None = None) -> None:
        self.board = board
        self._sound = sound
        self._sockets = [_Socket(board.usb, tcp_port)]
        if board.uart:
            self._sockets.append(_Socket(board.uart, tcp_port and tcp_port + 1))
        self.usb_url = self._sockets[0].url
        self.uart_url = self._sockets[1].url if board.uart else None
        wired = {pin for _, pin in board.profile.used_pins()}
        self._pins = [PinWatch(board, pin) for pin in sorted((HEADER_PINS | {LED_PIN}) - wired)]

    def serve(
        self,
        on_console: Callable[[bytes], None],
        on_news: Callable[[float, str], None],
        done: Callable[[], bool] = lambda: False,
    ) -> None:
        """Run the board in real time, with the sound on a loop, until `done()` is true.

        `on_console` receives USB output while no program is connected. `on_news` is told when and
        what the free pins and the speaker do. If the PC cannot keep up, the board runs slower.
        """
        board = self.board
        due = time.monotonic()
        while not done():
            if self._sound is not None and not board.microphone.room.playing:
                board.play(self._sound)
            board.run(_STEP_SECONDS)
            if board.in_boot_loader:
                raise StapesError("the emulated board went into its boot loader: start it again")
            console, *_ = [port.exchange() for port in self._sockets]
            if console:
                on_console(console)
            for seconds, text in (news for pin in self._pins for news in pin.news()):
                on_news(seconds, text)
            while board.speaker and board.speaker.played:
                played = board.speaker.played.pop(0)
                on_news(played.end, f"the speaker played for {len(played.samples) / RATE:.2f} s")
            now = time.monotonic()
            due = max(due + _STEP_SECONDS, now - 0.1)
            time.sleep(max(0, due - now))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for port in self._sockets:
            port.hang_up()
            port.listener.close()
