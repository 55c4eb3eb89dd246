"""The chips, boards and microphones that Stapes knows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Processor:
    """A chip, as a PC sees it. The firmware's chips.py has its addresses."""

    name: str
    drive: str  # the name of its boot drive, which is also that drive's Board-ID
    uf2_family: int


@dataclass(frozen=True)
class Model:
    """A board, and its stock MicroPython."""

    title: str
    build: str
    processor: Processor
    files_address: int  # where the file system starts
    flash_end: int  # where it ends
    has_radio: bool


@dataclass(frozen=True)
class Kind:
    """A way of connecting a microphone."""

    module: str  # the firmware's driver
    title: str
    signals: tuple[str, ...]  # the keys of its pins in a board file, with any clock first


@dataclass(frozen=True)
class Part:
    """A microphone on its usual breakout."""

    name: str
    kind: Kind
    gain_db: int  # This brings the peaks of speech at one metre to about -25 dBFS.


RP2040 = Processor("RP2040", "RPI-RP2", 0xE48BFF56)
RP2350 = Processor("RP2350", "RP2350", 0xE48BFF59)  # This family is for its Arm cores.
PROCESSORS = (RP2040, RP2350)
MODELS = {
    "pico": Model("Pico", "RPI_PICO", RP2040, 0x100A0000, 0x10200000, has_radio=False),
    "pico-w": Model("Pico W", "RPI_PICO_W", RP2040, 0x1012C000, 0x10200000, has_radio=True),
    "pico-2": Model("Pico 2", "RPI_PICO2", RP2350, 0x10100000, 0x10400000, has_radio=False),
    "pico-2-w": Model("Pico 2 W", "RPI_PICO2_W", RP2350, 0x10180000, 0x10400000, has_radio=True),
}

I2S = Kind("i2s", "an I2S", ("sck", "ws", "sd"))
PDM = Kind("pdm", "a PDM", ("clk", "dat"))
ANALOGUE = Kind("analogue", "an analogue", ("out",))
KINDS = (I2S, PDM, ANALOGUE)
PARTS = {
    part.name: part
    for part in (
        Part("inmp441", I2S, 24),
        Part("sph0645", I2S, 24),
        Part("pdm", PDM, 24),
        Part("max9814", ANALOGUE, 6),
        Part("max4466", ANALOGUE, 6),
    )
}

HEADER_PINS = frozenset([*range(23), 26, 27, 28])
ADC_PINS = (26, 27, 28)
# The pins on which each UART can transmit. It can receive on the pin after any of them.
UART_TX_PINS = ((0, 12, 16, 28), (4, 8, 20))
