"""An emulated board's USB and UART, with as much of pyserial's interface as Stapes uses."""

from collections import deque
from typing import TYPE_CHECKING

from rp2040py.gpio_pin import GPIOPin
from rp2040py.rp2040 import RP2040
from rp2040py.usb.cdc import USBCDC
from serial import SerialException

from stapes.chip.wire.port import READ_SECONDS

if TYPE_CHECKING:
    from stapes.board.emulated.board import EmulatedBoard

_POLL_SECONDS = 0.002
_BUSY_SECONDS = 0.25
_CLOSING_SECONDS = 0.05
_FRAME_NANOS = 1e6
_START_OF_FRAME = 1 << 17


class Cable:
    """A link to the board, which buffers the bytes that are on their way in each direction."""

    def __init__(self) -> None:
        self.received = bytearray()
        self.to_send: deque[int] = deque()
        self.generation = 0  # counts the times that the link has gone down

    def send(self, data: bytes) -> None:
        raise NotImplementedError


class UsbCable(Cable):
    def __init__(self, chip: RP2040) -> None:
        super().__init__()
        self.connected = False
        self._controller = controller = chip.usb_ctrl
        self._frame_alarm = chip.clock.create_alarm(self._start_frame)
        self._cdc = USBCDC(controller)
        self._cdc.on_serial_data = self.received.extend
        self._cdc.on_device_connected = self._on_connected
        self._enumerate = controller.on_usb_enabled
        serve_read = controller.on_endpoint_read
        assert serve_read

        def on_read(endpoint: int, size: int) -> None:
            self._top_up()
            serve_read(endpoint, size)

        controller.on_endpoint_read = on_read

    def send(self, data: bytes) -> None:
        self.to_send.extend(data)
        self._top_up()

    def restart(self, plugged: bool) -> None:
        self.connected = False
        self.generation += 1
        self.to_send.clear()
        self._controller.on_usb_enabled = self._enumerate if plugged else None

    def _on_connected(self) -> None:
        self.connected = True
        self._top_up()
        self._frame_alarm.schedule(_FRAME_NANOS)

    def _start_frame(self) -> None:
        """Signal a USB start of frame, which rp2040py never does.

        MicroPython counts these frames before it sends text that was printed early.
        """
        if self.connected:
            self._controller._int_raw |= _START_OF_FRAME
            self._controller.check_interrupts()
            self._frame_alarm.schedule(_FRAME_NANOS)

    def _top_up(self) -> None:
        while self.connected and self.to_send and not self._cdc.tx_fifo.full:
            self._cdc.send_serial_byte(self.to_send.popleft())


class UartCable(Cable):
    """Carries bytes only while the UART is on the profile's pins at the profile's speed."""

    _UART_FUNCTION = 2

    def __init__(self, chip: RP2040, number: int, tx: int, rx: int, baud: int) -> None:
        super().__init__()
        self._uart = chip.uart[number]
        self._tx, self._rx = chip.gpio[tx], chip.gpio[rx]
        self._baud = baud
        self._uart.on_byte = self._on_byte
        self._alarm = chip.clock.create_alarm(self._deliver)

    def send(self, data: bytes) -> None:
        if data and not self.to_send:
            self._alarm.schedule(10e9 / self._baud)
        self.to_send.extend(data)

    def _carries(self, pin: GPIOPin) -> bool:
        on_pin = pin.function_select == self._UART_FUNCTION
        return on_pin and abs(self._uart.baud_rate / self._baud - 1) < 0.03

    def _on_byte(self, byte: int) -> None:
        if self._carries(self._tx):
            self.received.append(byte)

    def _deliver(self) -> None:
        byte = self.to_send.popleft()
        if self._carries(self._rx):
            self._uart.feed_byte(byte)
        if self.to_send:
            self._alarm.schedule(10e9 / self._baud)


class EmulatedPort:
    """A serial port to an emulated board.

    The board runs only while the port is being read, so time-outs are in the board's own time.
    """

    def __init__(self, board: "EmulatedBoard", cable: Cable, name: str) -> None:
        self.name = name
        self.timeout = READ_SECONDS
        self._board = board
        self._cable = cable
        self._generation = cable.generation
        self._empty_polls = 0

    def clock(self) -> float:
        return self._board.seconds

    @property
    def in_waiting(self) -> int:
        # mpremote sleeps between polls, so repeated empty polls get more of the board's time.
        self._wait(1, _BUSY_SECONDS if self._empty_polls > 1 else _POLL_SECONDS)
        self._empty_polls = 0 if self._cable.received else self._empty_polls + 1
        return len(self._cable.received)

    def inWaiting(self) -> int:
        return self.in_waiting

    def read(self, size: int = 1) -> bytes:
        self._empty_polls = 0
        self._wait(size, self.timeout)
        data = bytes(self._cable.received[:size])
        del self._cable.received[:size]
        return data

    def write(self, data: bytes) -> int:
        self._empty_polls = 0
        self._check()
        self._cable.send(data)
        return len(data)

    def close(self) -> None:
        self._board.run(_CLOSING_SECONDS)  # Let what was written arrive.

    def _wait(self, size: int, seconds: float) -> None:
        cable = self._cable
        self._board.run_until(
            lambda: len(cable.received) >= size or cable.generation != self._generation, seconds
        )
        self._check()

    def _check(self) -> None:
        if self._cable.generation != self._generation:
            raise SerialException("the device has disconnected")
