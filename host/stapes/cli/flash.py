"""Put a ROM and the firmware on a Pico, and install MicroPython first if the board lacks it.

Your own files on the board are kept, unless you use the image that --uf2 writes.
"""

import argparse
import tempfile
from pathlib import Path

from stapes.board.connect import EMULATOR, SEARCH
from stapes.board.flashing import Flashed, flash
from stapes.board.parts import MODELS
from stapes.board.payload import Payload
from stapes.board.prepare import User
from stapes.board.profile import USUAL_SPEAKER, boards_in_brief, load_profile
from stapes.board.sounds import TONES
from stapes.board.uf2 import UF2_FILE, whole_board
from stapes.cli.options import add_rom_argument, add_tuning_arguments
from stapes.cli.output import err, out, warn
from stapes.cli.ports import can_ask, choose, confirm
from stapes.errors import StapesError
from stapes.rom import Rom, load
from stapes.sound.files import RATE
from stapes.storage import require_replaceable, write_whole


def configure(parser: argparse.ArgumentParser) -> None:
    add_payload_arguments(parser)
    place = parser.add_mutually_exclusive_group()
    place.add_argument(
        "--port", help=f"a device, a pyserial URL, a boot drive or {EMULATOR}; by default, search"
    )
    place.add_argument(
        "--uf2", metavar="FILE", type=Path, help="write a drag-and-drop image for a blank board"
    )
    parser.add_argument(
        "--yes",
        action="store_true",
        help="install MicroPython without asking, on a boot drive or over another interpreter",
    )


def add_payload_arguments(parser: argparse.ArgumentParser, board: str | None = None) -> None:
    """Add the arguments that say what goes on a board.

    `board` is the default for --board, which is required if there is none.
    """
    add_rom_argument(parser)
    parser.add_argument(
        "--board",
        metavar="NAME",
        required=board is None,
        default=board,
        help=f"a board file of your own, or {boards_in_brief()}",
    )
    add_tuning_arguments(parser)
    module = parser.add_argument_group("the voice module")
    module.add_argument(
        "--pin",
        metavar="RULE",
        action="append",
        default=[],
        help="drive a pin from a word: WORD=PIN:set, :clear, :toggle or :pulse:MILLISECONDS, "
        "and then :active-low if the pin is on when it is low",
    )
    module.add_argument(
        "--button", metavar="PIN", help="a button from this pin to ground teaches a word"
    )
    module.add_argument(
        "--say",
        metavar="RULE",
        action="append",
        default=[],
        help=f"store a sound and play it: WORD=FILE, or @wake, @nomatch or @timeout=FILE. FILE may "
        f"be {', '.join(TONES)}. A file or a folder by itself answers the words that it names",
    )
    module.add_argument(
        "--speaker",
        metavar="PINS",
        help=f"one pin for PWM (with --say, {USUAL_SPEAKER} by default), or BCLK,LRC,DIN for an "
        "I2S amplifier",
    )
    module.add_argument(
        "--volume", metavar="PERCENT", type=int, default=100, help="of the sounds (default 100)"
    )
    module.add_argument("--uart", metavar="TX,RX", help="the UART's pins (default 0,1), or off")
    module.add_argument("--baud", type=int, help="the UART's speed (default 9600)")
    module.add_argument(
        "--uart-passwords",
        action="store_true",
        help="let commands on the UART change passwords; by default only USB may",
    )


def payload_from(args: argparse.Namespace) -> Payload:
    """Build the payload from the arguments that `add_payload_arguments` added."""
    overrides: dict[str, object] = {} if args.baud is None else {"baud": args.baud}
    if args.speaker is not None:
        overrides["speaker"] = args.speaker
    if args.uart is not None:
        pins = args.uart.split(",")
        if args.uart.lower() == "off":
            overrides["uart"] = False
        elif len(pins) == 2:
            overrides |= {"uart": True, "uart_tx": pins[0], "uart_rx": pins[1]}
        else:
            raise StapesError(f"--uart is {args.uart!r}: give two pins, like 4,5, or off")
    profile = load_profile(args.board, **overrides)
    tuning = args.mode, args.sensitivity, args.strictness
    others = args.button, args.uart_passwords, args.say, args.volume
    return Payload(load(args.rom), profile, args.pin, *tuning, *others)


def run(args: argparse.Namespace) -> int:
    payload = payload_from(args)
    model = payload.profile.model
    if model != MODELS["pico"]:
        warn(f"Stapes allows for a {model.title}, but has not been tested on one")
    if args.uf2:
        require_replaceable(args.uf2, UF2_FILE)
        write_whole(args.uf2, whole_board(payload), private=bool(payload.rom.passwords))
        out.print(
            f"Wrote {args.uf2}. Hold BOOTSEL, plug the {model.title} in, and copy it to the drive "
            f"{model.processor.drive}. It replaces every file on the board, and any taught words."
        )
        _report_sounds(payload, payload.answers(), payload.rom)
        for warning in payload.lock().warnings:
            warn(warning)
        return 0
    user = User(
        say=err.print,
        confirm=(lambda _: True) if args.yes else confirm if can_ask() else None,
        choose=choose if can_ask() else None,
    )
    if args.port == EMULATOR:
        _report(payload, _rehearse(payload, user))
        out.print("That board was emulated, and is gone. `stapes emulate` starts one that stays.")
    else:
        flashed = flash(payload, None if args.port == SEARCH else args.port, user)
        _report(payload, flashed)
        out.print(f"To see what it hears: stapes listen --port {flashed.port}")
    return 0


def _rehearse(payload: Payload, user: User) -> Flashed:
    """Go through the whole of flashing on a blank emulated board."""
    from stapes.board.emulated import EmulatedBoard  # slow to import
    from stapes.board.emulated.bus import EmulatedUsb

    with tempfile.TemporaryDirectory() as folder:
        usb = EmulatedUsb(EmulatedBoard(payload.profile), Path(folder, "RPI-RP2"))
        return flash(payload, None, user, usb)


def _report(payload: Payload, flashed: Flashed) -> None:
    out.print(f"Flashed {payload.rom.name} for {payload.profile.name} on {flashed.port}.")
    uart = payload.profile.uart
    where = f" and on the UART (TX GP{uart.tx}, RX GP{uart.rx}, {uart.baud} baud)" if uart else ""
    if flashed.module_starts:
        out.print(f"The voice module starts at power-up, and reports on USB{where}.")
    else:
        warn(
            "the board has a main.py of your own, which was kept, so the voice module will not "
            "start at power-up. To have it, remove main.py and flash again, or end main.py with: "
            "import stapes.module; stapes.module.run()"
        )
    out.print(f"Pin rules: {', '.join(payload.rules) or 'none'}.")
    rom = flashed.taught.rom
    _report_sounds(payload, flashed.answers, rom)
    if story := rom.model.story:
        out.print(f"Story: {len(story.words):,} words, from: {story.text(story.sentences[0])}")
    else:
        out.print(f"Words: {', '.join(rom.words) or 'none yet'}.")
    if rom.passwords:
        out.print(f"Passwords: {', '.join(rom.passwords)}.")
    if own := flashed.taught.own:
        out.print(f"Kept from what the board had been taught: {', '.join(own)}.")
    for warning in flashed.taught.warnings + flashed.lock.warnings:
        warn(warning)


def _report_sounds(payload: Payload, answers: dict[str, str], rom: Rom) -> None:
    if not (pins := [f"GP{pin}" for pin in payload.profile.speaker]):
        return
    sounds = payload.sounds
    seconds = sum(map(len, sounds.stored.values())) / RATE
    speaker = "PWM on {}" if len(pins) == 1 else "an I2S amplifier (BCLK {}, LRC {}, DIN {})"
    out.print(f"Sounds: {len(sounds.stored)}, {seconds:.1f} s in all, by {speaker.format(*pins)}.")
    if story := rom.model.story:
        unsaid = {word.bare.lower() for word in story.words if word.written.strip() not in answers}
        if payload.say:
            out.print(f"Words of the story with no sound: {', '.join(sorted(unsaid)) or 'none'}.")
        return
    # A file whose name is no word yet still answers that word once it has been taught.
    idle = [name for name in sounds.unbound if answers.get(name) == name]
    idle = [name for name in idle if name not in (*rom.words, *rom.passwords)]
    rules = [f"{word}={name}" for word, name in answers.items() if word not in idle]
    rules += [f"@{cue}={name}" for cue, name in sounds.cues.items()]
    out.print(f"Answers: {', '.join(rules) or 'none'}.")
    if idle:
        out.print(f"Sounds whose names are not words of the ROM: {', '.join(idle)}.")
