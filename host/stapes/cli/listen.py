"""Play sound files to a ROM, and show each word that it hears."""

import argparse
from pathlib import Path

from rich.text import Text

from stapes.chip import Chip, Event
from stapes.cli.options import add_chip_arguments, chip_from
from stapes.cli.output import error, out, print_json
from stapes.errors import StapesError
from stapes.sound.decoding import SoundError
from stapes.sound.files import require_sounds, stream


def configure(parser: argparse.ArgumentParser) -> None:
    add_chip_arguments(parser)
    parser.add_argument(
        "paths", metavar="PATH", nargs="*", type=Path, help="a sound file, or a folder of them"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object for each event")


def run(args: argparse.Namespace) -> int:
    if not args.paths:
        raise StapesError("there is nothing to listen to: name a sound file or a folder of them")
    files = [file for path in args.paths for file in require_sounds(path)]
    status = 0
    with chip_from(args) as chip:
        for file in files:
            try:
                _play(chip, file, args.json)
            except SoundError as problem:
                error(str(problem))
                status = 1
    return status


def describe(event: Event) -> Text:
    """An event's answer, for people."""
    if event.word is None:
        return Text.assemble(
            ("no match", "yellow"), (f" (nearest: {event.best}, {event.confidence:.0%})", "dim")
        )
    return Text.assemble((event.word, "bold green"), (f" ({event.confidence:.0%})", "dim"))


def _play(chip: Chip, file: Path, as_json: bool) -> None:
    event = None
    for event in chip.listen(stream(file)):
        if as_json:
            print_json({"file": str(file), **event_json(event)})
        else:
            out.print(Text.assemble(f"{file}  {event.time:5.2f} s  ", describe(event)))
    if event is None and not as_json:
        out.print(Text.assemble(f"{file}  ", ("nothing heard", "dim")))


def event_json(event: Event) -> dict[str, object]:
    """An event as `--json` prints it."""
    return {
        "time": round(event.time, 3),
        "word": event.word,
        "best": event.best,
        "confidence": round(event.confidence, 3),
    }
