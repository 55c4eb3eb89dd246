"""The memory and cycles that a board needs besides the recogniser, which are outside the budget."""

from stapes.board import interpreter
from stapes.board.payload import firmware_files, layout
from stapes.toolchain.source import abi, constants

# MicroPython and the firmware, measured on an emulated board as the voice module with an analogue
# microphone, which costs more than I2S. benchmarks/board_footprint.py has the methods.
INTERPRETER_CYCLES_PER_SECOND = 12_500_000
PDM_CYCLES_PER_SECOND = 9_000_000  # what a PDM microphone needs on top of that
INTERPRETER_FLASH_WORDS = 2_100  # how many 32-bit words of MicroPython's code run in 40 ms

# Below this system clock the RP2040's USB does not work, though the emulator's does.
USB_CLOCK_HZ = 48_000_000


def outside_budget() -> dict[str, int]:
    """Return the bytes of flash and RAM that are used outside the budget, by what uses them."""
    ring_samples = constants("microphone").BUFFER_MS * abi.SAMPLE_RATE // 1000
    i2s, analogue, pdm = map(constants, ("i2s", "analogue", "pdm"))
    return {
        f"flash: MicroPython {interpreter.PINNED}": interpreter.FLASH_BYTES,
        "flash: the firmware's files": sum(map(len, firmware_files().values())),
        "RAM: MicroPython, less its heap": interpreter.RAM_BYTES,
        "RAM: an I2S microphone's buffer": ring_samples << i2s.SAMPLE_SHIFT,
        "RAM: or an analogue or PDM one's": ring_samples << analogue.SAMPLE_SHIFT,
        "RAM: the decimator and its output": 4 * analogue.STATE_WORDS + 2 * abi.FRAME_SAMPLES,
        "RAM: what PDM adds to the decimator": 4 * (pdm.STATE_WORDS - analogue.STATE_WORDS),
        "RAM: a sector, while flash is written": layout.SECTOR_BYTES,
    }
