"""Reads and checks board files, which say what microphone is wired to which pins."""

import difflib
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stapes.board.parts import (
    ADC_PINS,
    ANALOGUE,
    HEADER_PINS,
    I2S,
    MODELS,
    PARTS,
    UART_TX_PINS,
    Model,
    Part,
)
from stapes.chip.wire.port import UART_BAUD
from stapes.errors import StapesError
from stapes.paths import BOARDS
from stapes.toolchain.source import constants

DEFAULT_BOARD = "pico-inmp441"
GAIN_STEP_DB = 6
USUAL_SPEAKER = 16  # the PWM pin that plays sounds if no speaker is named

_MAX_GAIN_DB = GAIN_STEP_DB * constants("conditioning").MAX_GAIN_STEPS
_MAX_FILE_BYTES = 65536
_AMPLIFIER_SIGNALS = ("the speaker's BCLK", "the speaker's LRC", "the speaker's DIN")
_COMMON_KEYS = ("model", "microphone", "gain_db", "uart", "uart_tx", "uart_rx", "baud", "speaker")


@dataclass(frozen=True)
class Uart:
    number: int
    tx: int
    rx: int
    baud: int


@dataclass(frozen=True)
class Profile:
    """The settings of a board file, after they have been checked."""

    name: str
    model: Model
    part: Part
    pins: dict[str, int]  # the microphone's GPIO numbers, by signal name
    right_channel: bool
    gain_steps: int
    uart: Uart | None
    speaker: tuple[int, ...] = ()  # a PWM pin, or an I2S amplifier's BCLK, LRC and DIN

    def used_pins(self) -> list[tuple[str, int]]:
        uart = [("uart_tx", self.uart.tx), ("uart_rx", self.uart.rx)] if self.uart else []
        signals = ("speaker",) if len(self.speaker) == 1 else _AMPLIFIER_SIGNALS
        return [*self.pins.items(), *uart, *zip(signals, self.speaker, strict=False)]

    def check_pins(self) -> None:
        """Raise an error if two signals are on one pin."""
        users: dict[int, str] = {}
        for signal, pin in self.used_pins():
            if users.setdefault(pin, signal) != signal:
                advice = ", or set uart = false" if "uart" in signal + users[pin] else ""
                raise StapesError(
                    f"{users[pin]} and {signal} are both on GP{pin}: move one{advice}"
                )


def shipped_boards() -> list[str]:
    return list(_shipped())


def boards_in_brief() -> str:
    """Return the names of the shipped boards, as a pattern that is short enough for a message."""
    products = [name for name, (_, model) in _shipped().items() if not model]
    return (
        f"MODEL-MICROPHONE like {DEFAULT_BOARD} (the models are {', '.join(MODELS)}, and the "
        f"microphones are {', '.join(PARTS)}), or {', '.join(products)}"
    )


def _shipped() -> dict[str, tuple[Path, dict[str, object]]]:
    """Return each shipped board's file, and the model that replaces the file's own.

    All the models have the same header, so a Pico's file serves for each of them.
    """
    boards = {}
    for path in sorted(BOARDS.glob("*.toml")):
        if path.stem.startswith("pico-"):
            part = path.stem.removeprefix("pico-")
            boards |= {f"{model}-{part}": (path, {"model": model}) for model in MODELS}
        else:
            boards[path.stem] = path, {}
    return boards


def load_profile(board: str | Path, **overrides: object) -> Profile:
    """Load a shipped board by name, or a user's board file. `overrides` replace its settings."""
    path = Path(board)
    name = path.stem
    if not path.is_file():
        if not (name := _among(board, shipped_boards())):
            raise StapesError(
                f"{board} is neither a file nor a shipped board: use {boards_in_brief()}"
            )
        path, model = _shipped()[name]
        overrides = model | overrides
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise StapesError("it is too large to be a board file")
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return _checked(name, {key.lower(): value for key, value in table.items()} | overrides)
    except UnicodeDecodeError as error:
        raise StapesError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    except OSError as error:
        raise StapesError(f"cannot read {path}: {error.strerror}") from error
    except tomllib.TOMLDecodeError as error:
        raise StapesError(f'{path}: {error}. Lines look like: sck = 18, model = "pico"') from error
    except StapesError as error:
        raise StapesError(f"{path}: {error}") from error


def parse_pin(what: str, value: object) -> int:
    """Parse a GPIO that is given as 18 or "GP18". `what` names the setting in an error."""
    found = re.fullmatch(r"(?:GP(?:IO)?)? ?([0-9]{1,3})", str(value).strip(), re.IGNORECASE)
    if not found or int(found[1]) not in HEADER_PINS:
        raise StapesError(
            f"{what} is {value!r}, which is no pin on the header: use GP0 to GP22 or GP26 to GP28 "
            "(GPIO numbers, not positions)"
        )
    return int(found[1])


def _checked(name: str, table: dict[str, Any]) -> Profile:
    model = MODELS[_choice(table, "model", list(MODELS), "pico")]
    part = PARTS[_choice(table, "microphone", list(PARTS))]
    known = (*_COMMON_KEYS, *part.kind.signals, *(() if part.kind == ANALOGUE else ("channel",)))
    for key in table:
        if key not in known:
            near = difflib.get_close_matches(key, known, 1)
            advice = f"did you mean {near[0]}?" if near else f"use {', '.join(known)}"
            raise StapesError(f"{key} is not a setting for {part.kind.title} microphone: {advice}")
    gain_db = table.get("gain_db", part.gain_db)
    if type(gain_db) not in (int, float) or not 0 <= gain_db <= _MAX_GAIN_DB:
        raise StapesError(f"gain_db is {gain_db!r}: use a number from 0 to {_MAX_GAIN_DB}")
    profile = Profile(
        name,
        model,
        part,
        _microphone_pins(table, part),
        _choice(table, "channel", ["left", "right"], "left") == "right",
        round(gain_db / GAIN_STEP_DB),
        _uart(table),
        _speaker(table.get("speaker", [])),
    )
    profile.check_pins()
    return profile


def _choice(table: dict[str, Any], key: str, choices: list[str], default: str = "") -> str:
    value = table.get(key, default)
    if not (choice := _among(value, choices)):
        found = f"is {value!r}" if key in table else "is missing"
        raise StapesError(f"{key} {found}: use one of {', '.join(choices)}")
    return choice


def _among(typed: object, choices: list[str]) -> str | None:
    """Return the choice that was meant, so that "Pico 2W" and "pico2_w" are both pico-2-w."""
    bare = re.sub(r"[-_\s]", "", str(typed).lower())
    return next((choice for choice in choices if choice.replace("-", "") == bare), None)


def _microphone_pins(table: dict[str, Any], part: Part) -> dict[str, int]:
    pins = {}
    for signal in part.kind.signals:
        if signal not in table:
            raise StapesError(f"{signal} is missing: give the GPIO number that it is wired to")
        pins[signal] = parse_pin(signal, table[signal])
    if part.kind == I2S and pins["ws"] != pins["sck"] + 1:
        raise StapesError(
            f"sck is GP{pins['sck']} and ws is GP{pins['ws']}: ws must be the pin after sck"
        )
    if part.kind == ANALOGUE and pins["out"] not in ADC_PINS:
        raise StapesError(f"out is GP{pins['out']}, which has no ADC: use GP26, GP27 or GP28")
    return pins


def _speaker(value: object) -> tuple[int, ...]:
    parts = value if isinstance(value, list) else str(value).split(",")
    if len(parts) not in (0, 1, 3):
        raise StapesError(
            f"speaker is {value!r}: give one pin for PWM, or three for an I2S amplifier's BCLK, "
            "LRC and DIN"
        )
    pins = tuple(parse_pin("speaker", part) for part in parts)
    if len(pins) == 3 and pins[1] != pins[0] + 1:
        raise StapesError(
            f"the speaker's BCLK is GP{pins[0]} and its LRC is GP{pins[1]}: LRC must be the pin "
            "after BCLK"
        )
    return pins


def _uart(table: dict[str, Any]) -> Uart | None:
    wanted = table.get("uart", True)
    if not isinstance(wanted, bool):
        raise StapesError(f"uart is {wanted!r}: use true or false")
    if not wanted:
        return None
    tx = parse_pin("uart_tx", table.get("uart_tx", 0))
    rx = parse_pin("uart_rx", table.get("uart_rx", 1))
    baud = table.get("baud", UART_BAUD)
    if type(baud) is not int or not 2400 <= baud <= 921600:
        raise StapesError(f"baud is {baud!r}: use a whole number from 2400 to 921600")
    for number, tx_pins in enumerate(UART_TX_PINS):
        if tx in tx_pins and rx - 1 in tx_pins:
            return Uart(number, tx, rx, baud)
    raise StapesError(
        f"no UART transmits on GP{tx} and receives on GP{rx}: "
        "use 0 and 1, 4 and 5, 8 and 9, 12 and 13, 16 and 17, or 20 and 21"
    )
