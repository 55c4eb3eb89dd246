"""An emulated Pico, with its clock, power, pins, microphone, USB and UART."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from rp2040py.device.bootrom import BOOTROM_B1
from rp2040py.execute_batch import execute_batch
from rp2040py.gpio_pin import GPIOPinState
from rp2040py.reset_cause import ResetCause
from rp2040py.simulator import Simulator
from rp2040py.utils.logging import ConsoleLogger, LogLevel

from stapes.board import uf2
from stapes.board.emulated.microphones import Microphone
from stapes.board.emulated.ports import EmulatedPort, UartCable, UsbCable
from stapes.board.emulated.speakers import Speaker
from stapes.board.parts import MODELS
from stapes.board.payload import layout
from stapes.board.profile import Profile
from stapes.chip.base import CLOSING_SAMPLES, Samples
from stapes.errors import StapesError
from stapes.sound.files import RATE, stream

LED_PIN = 25

_SLICE_SECONDS = 0.001
_LEAD_SECONDS = 0.5
_DEAF_SECONDS = 5.0
_MAX_COMPLAINTS_A_SECOND = 10_000
_WATCHDOG_SCRATCH_4 = 0x4005801C
# The boot ROM leaves this in the scratch register to restart as a boot drive.
_BOOT_VECTOR_MAGIC = 0xB007C0D3

Sound = str | Path | Samples | Iterable[Samples]


class _Complaints(ConsoleLogger):
    """A logger that takes a flood of warnings for a crash.

    Where a real core would fault, rp2040py logs a warning and runs on, very slowly.
    """

    def __init__(self, board: "EmulatedBoard") -> None:
        super().__init__(LogLevel.ERROR)
        self._board = board
        self._second = self._count = 0

    def warning(self, component_name: str, message: str) -> None:
        second = int(self._board.seconds)
        self._count = self._count + 1 if second == self._second else 1
        self._second = second
        if self._count > _MAX_COMPLAINTS_A_SECOND:
            raise StapesError(f"the emulated board crashed: {message}")


class EmulatedBoard:
    """A blank board with the profile's microphone and speaker.

    Its time passes only while it is being run. `usb` says whether a PC is plugged into its USB
    port. `pin_level` emulates I2S and PDM bit by bit, which is several times slower. `fault` is a
    mistake in the microphone's wiring, one of `microphones.FAULTS`.
    """

    def __init__(
        self,
        profile: Profile,
        *,
        usb: bool = True,
        pin_level: bool = False,
        fault: str | None = None,
    ) -> None:
        if profile.model != MODELS["pico"]:
            raise StapesError(
                f"{profile.name} is a {profile.model.title}, and the emulated board is a plain Pico"
            )
        self.profile = profile
        self.in_boot_loader = True
        self.answer_seconds = CLOSING_SAMPLES / RATE  # how long the ROM may take to answer
        self._plugged = usb
        self._simulator = Simulator()
        self.chip: Any = self._simulator.rp2040
        self.chip.load_bootrom(BOOTROM_B1)
        self.chip.logger = _Complaints(self)
        self.chip.on_break = self._on_crash
        self.chip.watchdog.on_watchdog_trigger = self._on_watchdog
        self._stop = self.chip.clock.create_alarm(self._simulator.stop)
        self.microphone = Microphone(self.chip, profile, pin_level, fault)
        room = self.microphone.room
        self.speaker = Speaker(self.chip, profile.speaker, room) if profile.speaker else None
        self.usb = UsbCable(self.chip)
        wires = profile.uart
        self.uart = wires and UartCable(self.chip, wires.number, wires.tx, wires.rx, wires.baud)

    @property
    def seconds(self) -> float:
        return self.chip.clock.nanos / 1e9

    def run(self, seconds: float) -> None:
        """Run the board for this many seconds of its own time."""
        if self.in_boot_loader:
            self.chip.clock.tick(seconds * 1e9)
            return
        self._simulator.stopped = False
        self._stop.schedule(seconds * 1e9)
        while not self._simulator.stopped:
            execute_batch(self._simulator, 1)

    def run_until(self, done: Callable[[], object], seconds: float) -> bool:
        """Run until `done()` is true or `seconds` have passed, and return whether it is true."""
        deadline = self.seconds + seconds
        while not done():
            if self.seconds >= deadline:
                return False
            self.run(_SLICE_SECONDS)
        return True

    def play(self, sound: Sound) -> None:
        """Queue half a second of silence and then a sound: a file, samples or blocks of samples."""
        if isinstance(sound, str | Path):
            # Report a bad file now, and not from inside the emulator.
            next(stream(Path(sound)), None)
            sound = stream(Path(sound))
        room = self.microphone.room
        room.play([np.zeros(int(_LEAD_SECONDS * RATE), np.int16)])
        room.play([sound] if isinstance(sound, np.ndarray) else sound)

    def say(self, sound: Sound) -> None:
        """Play a sound, and run until the board has had time to answer, about a second after it."""
        self.play(sound)
        room = self.microphone.room
        while room.playing:
            taken = room.taken
            if not self.run_until(lambda taken=taken: room.taken != taken, _DEAF_SECONDS):
                raise StapesError(f"the board is not listening. It printed:\n{self.printed()}")
        self.run(self.answer_seconds)

    def printed(self) -> str:
        """Return the text that the board has sent over USB since the last call."""
        return _drain(self.usb.received)

    def uart_output(self) -> str:
        """Return the text that the board has sent over the UART since the last call."""
        return _drain(self._wired_uart().received)

    def open_usb(self) -> EmulatedPort:
        return EmulatedPort(self, self.usb, "emulator")

    def open_uart(self) -> EmulatedPort:
        return EmulatedPort(self, self._wired_uart(), "the emulator's UART")

    def pin(self, number: int) -> bool:
        """Return whether the board drives a GPIO high. The LED is GPIO 25."""
        return self.chip.gpio[number].value == GPIOPinState.HIGH

    def set_pin(self, number: int, high: bool) -> None:
        """Drive a GPIO from outside, as a button does."""
        self.chip.gpio[number].set_input_value(high)

    def install(self, image: bytes) -> None:
        """Write a UF2 image to flash and restart, as copying it to the boot drive would."""
        pages = uf2.decode(image)
        size = layout.SECTOR_BYTES
        for sector in {(address - layout.FLASH_ADDRESS) // size for address in pages}:
            self.chip.flash[sector * size : (sector + 1) * size] = b"\xff" * size
        for address, page in pages.items():
            offset = address - layout.FLASH_ADDRESS
            self.chip.flash[offset : offset + len(page)] = page
        self.power_cycle()

    def power_cycle(self, usb: bool | None = None) -> None:
        """Cut the power and restore it, which keeps only the flash.

        `usb` says whether a PC is plugged in afterwards. By default, that does not change.
        """
        self._plugged = self._plugged if usb is None else usb
        self._reset(ResetCause.POWER_ON)
        self.chip.sram[:] = bytes(len(self.chip.sram))

    def _reset(self, cause: ResetCause) -> None:
        self.in_boot_loader = False
        self.chip.enter_reset(cause=cause)
        self.usb.restart(self._plugged)
        self.chip.leave_reset()

    def _on_watchdog(self) -> None:
        wants_drive = self.chip.read_uint32(_WATCHDOG_SCRATCH_4) == _BOOT_VECTOR_MAGIC
        self._reset(ResetCause.WATCHDOG)
        if wants_drive:
            self.in_boot_loader = True
            self._simulator.stop()

    def _on_crash(self, code: int) -> None:
        raise StapesError(f"the emulated board crashed at {self.chip.core.pc:#x}")

    def _wired_uart(self) -> UartCable:
        if not self.uart:
            raise StapesError(f"{self.profile.name} has no UART")
        return self.uart


def _drain(received: bytearray) -> str:
    text = received.decode(errors="replace").replace("\r\n", "\n")
    received.clear()
    return text
