"""Say whose password each recording is.

The exit status is 1 only after an error: a refused password does not change it.
"""

import argparse
from pathlib import Path

from rich.text import Text

from stapes.chip.base import tuning
from stapes.cli.options import (
    add_place_argument,
    add_rom_argument,
    add_strictness_argument,
    chip_from,
)
from stapes.cli.output import error, out, print_json
from stapes.cli.ports import add_port_arguments
from stapes.errors import StapesError
from stapes.sound.decoding import SoundError
from stapes.sound.files import require_sounds, stream
from stapes.teaching.passwords import Verdict, verify


def configure(parser: argparse.ArgumentParser) -> None:
    add_rom_argument(parser)
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", type=Path, help="a recording, or a folder of them"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object for each file")
    add_strictness_argument(parser)
    add_place_argument(parser)
    add_port_arguments(parser, microphone=False)
    parser.set_defaults(mode=tuning.VERIFY, sensitivity=None)


def run(args: argparse.Namespace) -> int:
    files = [file for path in args.paths for file in require_sounds(path)]
    status = 0
    with chip_from(args) as chip:
        if len(chip.names) == len(chip.rom.words) and not chip.rom.passwords:
            raise StapesError(f"nobody is enrolled in {chip.rom.name}: run stapes enroll")
        for file in files:
            try:
                _show(file, verify(chip, stream(file)), args.json)
            except SoundError as problem:
                error(str(problem))
                status = 1
    return status


def _show(file: Path, verdict: Verdict, as_json: bool) -> None:
    if as_json:
        found = {"speaker": verdict.speaker, "accepted": verdict.accepted, "score": verdict.score}
        print_json({"file": str(file), **found, "best": verdict.best})
    elif verdict.speaker:
        answer = (verdict.speaker, "bold green")
        out.print(Text.assemble(f"{file}  ", answer, (f" (score {verdict.score})", "dim")))
    else:
        why = f"nearest: {verdict.best}, score {verdict.score}" if verdict.best else "no speech"
        out.print(Text.assemble(f"{file}  ", ("refused", "yellow"), (f" ({why})", "dim")))
