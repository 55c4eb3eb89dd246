"""What a board needs besides the recogniser, and so outside its budget."""

from stapes.board import interpreter
from stapes.board.payload import firmware_files, layout
from stapes.engine.source import abi
from stapes.firmware import constants


def outside_budget() -> dict[str, int]:
    """Bytes, by what takes them."""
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
