"""Everything that Stapes puts on a board, checked before any of it is written."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from stapes.board.locks import Earlier, Lock, locked_pins, people_in, plan_lock
from stapes.board.outputs import Rule, rule_for
from stapes.board.parts import Model
from stapes.board.profile import USUAL_SPEAKER, Profile, parse_pin
from stapes.board.sounds import Sounds, read_sounds
from stapes.chip.base import check_tuning
from stapes.chip.wire.module import START_MODULE
from stapes.errors import StapesError
from stapes.paths import FIRMWARE
from stapes.rom import Rom
from stapes.toolchain.shortening import shortened
from stapes.toolchain.source import constants, folded
from stapes.toolchain.thumb import cross_compile

layout = constants("flash")
FOLDER: str = constants("settings").FOLDER
SETTINGS_FILE: str = constants("settings").SETTINGS_FILE
TAKES_FILE: str = constants("store").TAKES_FILE
MAIN_FILE = "/main.py"
MAIN = f"# Starts the Stapes voice module. Replace this file with your own.\n{START_MODULE}"


@dataclass(frozen=True)
class Payload:
    """A ROM, a board's wiring, pin rules such as "yes=GP15:set", and the tuning to start with.

    `button` is the pin of a button that teaches a word. `uart_passwords` lets commands on the UART
    change passwords, which otherwise only commands on USB may do. `say` has rules such as
    "yes=done.wav", and `volume` is a percentage. Sounds give the profile a speaker if it has none.
    """

    rom: Rom
    profile: Profile
    rules: Sequence[str] = ()
    mode: str | None = None
    sensitivity: int | None = None
    strictness: str | None = None
    button: int | str | None = None
    uart_passwords: bool = False
    say: Sequence[str] = ()
    volume: int = 100

    def __post_init__(self) -> None:
        if self.say and not self.profile.speaker:
            object.__setattr__(self, "profile", replace(self.profile, speaker=(USUAL_SPEAKER,)))
            self.profile.check_pins()
        check_tuning(self.mode, self.sensitivity, self.strictness, self.rom)
        if len(self.rom.image) > layout.ROM_SLOT_BYTES:
            raise StapesError(
                f"{self.rom.name} is {len(self.rom.image):,} bytes and a board has room for "
                f"{layout.ROM_SLOT_BYTES:,}: train it with a smaller --rom"
            )
        # A rule may be for a word that the board has been taught, which is not known yet.
        outputs = self._outputs(self.rom, bool(self.rom.model.teaching))
        self._button_pin(outputs)
        locked_pins(outputs, people_in(self.rom.kept), self.rom)
        self.sounds.bound(self.rom, bool(self.rom.model.teaching))

    @cached_property
    def sounds(self) -> Sounds:
        return read_sounds(self.say, self.volume, self.profile.model)

    def answers(self, rom: Rom | None = None, earlier: Earlier | None = None) -> dict[str, str]:
        """Return the name of the sound for each word. The arguments are as for `settings`."""
        rom, earlier = rom or self.rom, earlier or Earlier()
        return self.sounds.bound(rom, self._takes_any_word, sorted(earlier.people))

    def files(self, rom: Rom | None = None, earlier: Earlier | None = None) -> dict[str, bytes]:
        """Return the firmware and any sounds, by path. The arguments are as for `settings`."""
        sounds = self.sounds.files(self.answers(rom, earlier)) if self.profile.speaker else {}
        return firmware_files() | sounds

    def lock(self, rom: Rom | None = None, earlier: Earlier | None = None) -> Lock:
        """Return how the board will treat passwords. The arguments are as for `settings`."""
        rom, earlier = rom or self.rom, earlier or Earlier()
        return plan_lock(self._final_outputs(rom, earlier), self.rom, rom, self.mode, earlier)

    def settings(
        self, model: Model, rom: Rom | None = None, earlier: Earlier | None = None
    ) -> bytes:
        """Return the content of the settings file, for the model that the board turned out to be.

        `rom` is the payload's ROM with the board's own taught words added, and `earlier` is how the
        board treated passwords before.
        """
        rom, earlier = rom or self.rom, earlier or Earlier()
        outputs, lock = self._final_outputs(rom, earlier), self.lock(rom, earlier)
        profile, uart = self.profile, self.profile.uart
        settings = {
            "firmware": firmware_name(),
            "mode": self.mode,
            "sensitivity": self.sensitivity,
            "strictness": self.strictness,
            "microphone": {
                "part": profile.part.name,
                "kind": profile.part.kind.module,
                "right": profile.right_channel,
                "gain_steps": profile.gain_steps,
                # On a board with a radio, GP23 switches the radio's power.
                "quiet_supply": not model.has_radio,
                **profile.pins,
            },
            "uart": uart and {"id": uart.number, "tx": uart.tx, "rx": uart.rx, "baud": uart.baud},
            "outputs": outputs,
            "button": self._button_pin(outputs),
            "speaker": profile.speaker,
            "coaches": bool(self.say and rom.model.story),
            "locks": lock.pins,
            "verifies": lock.verifies,
            "uart_passwords": self.uart_passwords,
            "lower_case": _lower_case([*rom.sets, *rom.words, *rom.passwords, *self.sounds.stored]),
        }
        return json.dumps(settings, ensure_ascii=False).encode()

    def _final_outputs(self, rom: Rom, earlier: Earlier) -> list[Rule]:
        """Parse the pin rules against the names that the board will really have.

        A rule may name a forgotten password. Otherwise the flash that removes a password would be
        refused.
        """
        return self._outputs(rom, self._takes_any_word, sorted(earlier.people))

    @property
    def _takes_any_word(self) -> bool:
        """Whether a rule may be for a word that will be taught later."""
        return self.button is not None or not self.rom.model.words

    def _outputs(self, rom: Rom, any_word: bool, people: Sequence[str] = ()) -> list[Rule]:
        return [rule_for(text, rom, self.profile, any_word, people) for text in self.rules]

    def _button_pin(self, outputs: list[Rule]) -> int | None:
        if self.button is None:
            return None
        if not self.rom.model.teaching:
            raise StapesError(f"{self.rom.name} cannot be taught, so it has no use for a button")
        pin = parse_pin("the button", self.button)
        driven = [(f'driven by "{rule.word}"', rule.pin) for rule in outputs]
        for signal, used in (*self.profile.used_pins(), *driven):
            if used == pin:
                raise StapesError(f"the button is on GP{pin}, which is {signal}: use another pin")
        return pin


def _lower_case(names: Sequence[str]) -> dict[str, str]:
    """Map each non-ASCII letter in `names` to lower case, which MicroPython cannot do itself."""
    letters = sorted({letter for name in names for letter in name if not letter.isascii()})
    return {
        other: letter.casefold()
        for letter in letters
        for other in (letter, letter.upper(), letter.lower())
        if len(other) == 1 and not other.isascii() and other != letter.casefold()
    }


def slots(rom: Rom) -> dict[int, bytes]:
    """Return what is written to flash outside the file system, by offset from the ROM's start."""
    return {0: rom.image} | ({layout.ROM_SLOT_BYTES: rom.table} if rom.table else {})


@cache
def firmware_files() -> dict[str, bytes]:
    """Compile the firmware, and return its files by their paths on the board."""
    modules = sorted(path.stem for path in (FIRMWARE / "stapes").glob("*.py"))
    # Both options save RAM. Line numbers would be those of the folded source, which nobody has,
    # and a file that is named as its module is needs no second string.
    return {
        f"{FOLDER}/{name}.mpy": cross_compile(f"{name}.py", source, "-O3", "-s", f"stapes.{name}")
        for name, source in shortened({name: folded(name) for name in modules}).items()
    }


def firmware_name() -> str:
    """Return a short hash that identifies this build of the firmware."""
    return hashlib.sha256(b"".join(firmware_files().values())).hexdigest()[:8]
