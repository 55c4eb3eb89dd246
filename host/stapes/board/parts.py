"""The boards and microphones that Stapes knows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    """A board, and its stock MicroPython."""

    title: str
    build: str
    files_address: int  # where the file system starts; it ends with the flash
    has_radio: bool


@dataclass(frozen=True)
class Part:
    """A microphone on its usual breakout."""

    name: str
    is_i2s: bool
    gain_db: int  # This brings the peaks of speech at one metre to about -25 dBFS.


FLASH_END = 0x10200000
MODELS = {
    "pico": Model("Pico", "RPI_PICO", 0x100A0000, has_radio=False),
    "pico-w": Model("Pico W", "RPI_PICO_W", 0x1012C000, has_radio=True),
}
PARTS = {
    part.name: part
    for part in (
        Part("inmp441", True, 24),
        Part("sph0645", True, 24),
        Part("max9814", False, 6),
        Part("max4466", False, 6),
    )
}

HEADER_PINS = frozenset([*range(23), 26, 27, 28])
ADC_PINS = (26, 27, 28)
# The pins on which each UART can transmit. It can receive on the pin after any of them.
UART_TX_PINS = ((0, 12, 16, 28), (4, 8, 20))
