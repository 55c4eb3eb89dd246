"""The memory and cycles that a board needs besides the recogniser, which are outside the budget."""

from stapes.board import interpreter
from stapes.board.payload import firmware_files, layout
from stapes.toolchain.source import abi, constants

# MicroPython and the firmware, measured on an emulated board in the costliest shipped setup: the
# voice module with an analogue microphone. benchmarks/board_footprint.py has the methods.
INTERPRETER_CYCLES_PER_SECOND = 12_500_000
INTERPRETER_FLASH_WORDS = 2_100  # how many 32-bit words of MicroPython's code run in 40 ms

# Below this system clock the RP2040's USB does not work, though the emulator's does.
USB_CLOCK_HZ = 48_000_000


def outside_budget() -> dict[str, int]:
    """Return the bytes of flash and RAM that are used outside the budget, by what uses them."""
    conditioning = constants("conditioning")
    ring_samples = constants("microphone").BUFFER_MS * abi.SAMPLE_RATE // 1000
    return {
        f"flash: MicroPython {interpreter.PINNED}": interpreter.FLASH_BYTES,
        "flash: the firmware's files": sum(map(len, firmware_files().values())),
        "RAM: MicroPython, less its heap": interpreter.RAM_BYTES,
        "RAM: an I2S microphone's buffer": 4 * ring_samples,
        "RAM: or an analogue one's": 2 * conditioning.ADC_OVERSAMPLING * ring_samples,
        "RAM: the decimator and its output": 4 * conditioning.STATE_WORDS + 2 * abi.FRAME_SAMPLES,
        "RAM: a sector, while flash is written": layout.SECTOR_BYTES,
    }
