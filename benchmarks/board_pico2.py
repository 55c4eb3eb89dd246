"""Flashes an emulated Pico 2 over USB, and tries each kind of microphone and speaker on it.

It needs Node.js, the npm package rp2350js in a folder that NODE_PATH names, and an Arm build of
MicroPython for a Pico 2 or a Pico 2 W. The emulator cannot write flash, so board_pico2.mjs stands
in for the boot ROM's two functions that do, and mends some other faults of the emulator. The last
board also gets the checks of `stapes doctor --full`.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.sounds import CLEAR_WORDS
from stapes.board import uf2
from stapes.board.doctor import examine
from stapes.board.emulated import EmulatedBoard
from stapes.board.emulated.acoustics import Transducer
from stapes.board.emulated.ports import Cable, EmulatedPort
from stapes.board.flashing import flash
from stapes.board.payload import Payload, layout
from stapes.board.prepare import User
from stapes.board.profile import Profile, load_profile
from stapes.board.sounds import TONES
from stapes.board.usb import Usb
from stapes.chip.wire.module import VoiceModule
from stapes.report.checkup import check_board
from stapes.rom import load
from stapes.sound.files import RATE, find_sounds, read

_WORD = "happy"
# The emulator inverts a pin by the RP2040's bits, and never clears its UART's interrupt. So neither
# the right channel nor the UART can be tried.
_SPEAKERS = {"max9814": "10,11,12", "pdm": "16", "inmp441": "16"}
_CHIME_SECONDS = sum(seconds for _, seconds in TONES["chime"])


class Pico2(Cable, Usb):
    """The emulated board, together with its USB cable and the bus that it is found on."""

    run_until = EmulatedBoard.run_until

    def __init__(self, flash_file: Path) -> None:
        super().__init__()
        self.seconds = 0.0
        command = ["node", Path(__file__).with_suffix(".mjs"), flash_file]
        self.node = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(self, data: bytes) -> None:
        self._ask(send=list(data))

    def run(self, seconds: float) -> None:
        self._ask(seconds=seconds)

    def open(self, name: str) -> EmulatedPort:
        return EmulatedPort(self, self, name)  # pyright: ignore[reportArgumentType]

    def hears(self, profile: Profile, word: str) -> bool:
        """Play a word to the profile's microphone, and return whether the module reports it."""
        sound = np.pad(read(find_sounds(CLEAR_WORDS / word)[0]), (RATE // 2, RATE))
        values = Transducer(profile.part).convert(sound).tolist()
        kind = profile.part.kind.module
        self._ask(kind=kind, pins=profile.pins, values=values)
        self.received.clear()
        line = rf"word \d+ \d+ {word}\r\n".encode()
        return self.run_until(lambda: re.search(line, self.received), 3)  # pyright: ignore

    def plays(self) -> bool:
        """Return whether a sound takes about as long as it should."""
        self.send(b"play chime\n")
        self.run_until(lambda: b"ok play" in self.received, 1)  # pyright: ignore
        began = self.seconds
        self.run_until(lambda: b"played" in self.received, 1)  # pyright: ignore
        return abs(self.seconds - began - _CHIME_SECONDS) < 0.03

    def _ask(self, **request: object) -> None:
        assert self.node.stdin and self.node.stdout
        self.node.stdin.write(json.dumps(request).encode() + b"\n")
        self.node.stdin.flush()
        reply = json.loads(self.node.stdout.readline())
        self.seconds = reply["seconds"]
        self.received.extend(reply["received"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", type=Path, help="MicroPython's UF2 file")
    pages = uf2.decode(parser.parse_args().image.read_bytes())
    addresses = range(layout.FLASH_ADDRESS, max(pages) + 1, 256)
    passed = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "flash").write_bytes(b"".join(pages[address] for address in addresses))
        board = Pico2(Path(folder, "flash"))
        with board.node:
            board.run(0.5)
            for part, speaker in _SPEAKERS.items():
                profile = load_profile(f"pico-2-{part}", uart=False, speaker=speaker)
                flash(Payload(load("commands"), profile), "rp2350js", User(say=print), board)
                passed += [board.hears(profile, _WORD), board.plays()]
                print(f"{part}: hears {passed[-2]}. Speaker on {speaker}: plays {passed[-1]}.")
            module = VoiceModule(board.open("rp2350js"))
            for check in check_board(module, examine(module)):
                passed.append(check.passed is not False)
                print(check)
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
