"""Play sound files to a ROM, and show each word that it recognises.

With --port and no files, listen to a board's own microphone until you press Ctrl-C.
"""

import argparse
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.live import Live
from rich.text import Text

from stapes.board.connect import BOARD, EMULATOR
from stapes.chip import Chip, Event
from stapes.chip.base import StoryEvent, check_tuning
from stapes.chip.wire import live
from stapes.chip.wire.port import now
from stapes.cli.options import add_chip_arguments, chip_from, place_from
from stapes.cli.output import err, error, out, print_json, warn
from stapes.cli.ports import connection_from
from stapes.errors import StapesError
from stapes.report.labelling import label_paths, write_labels
from stapes.rom import load
from stapes.sound.decoding import SoundError
from stapes.sound.files import require_sounds, stream
from stapes.toolchain.source import constants, protocol

_VERIFY = constants("tuning").VERIFY
_DOUBTFUL = 0.9  # a slot's confidence is shown if it is under this
_METER_CELLS = 36
_METER_FLOOR_DBFS = -2 * _METER_CELLS


def configure(parser: argparse.ArgumentParser) -> None:
    add_chip_arguments(parser, microphone=True)
    parser.add_argument(
        "paths", metavar="PATH", nargs="*", type=Path, help="a sound file, or a folder of them"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object for each event")
    parser.add_argument(
        "--timeouts",
        action="store_true",
        help="with --json, print each set's time-outs too, and give every event its kind",
    )
    parser.add_argument(
        "--labels", metavar="DIR", type=Path, help="write Audacity labels for each file here"
    )
    parser.add_argument("--seconds", type=float, help="stop listening to a microphone after this")


def run(args: argparse.Namespace) -> int:
    if not args.paths:
        if place_from(args) == BOARD and not args.labels:
            return _listen_live(args)
        raise StapesError(
            "there is nothing to listen to: name a sound file or a folder of them after the ROM, "
            "or give --port for a board's microphone"
        )
    if args.sound or args.board or args.seconds is not None:
        raise StapesError("--sound, --board and --seconds are for a microphone, not for files")
    files = [file for path in args.paths for file in require_sounds(path)]
    places = label_paths(args.paths, files, args.labels) if args.labels else {}
    status = 0
    with chip_from(args) as chip:
        chip.timeouts = _shows_timeouts(args)
        for file in files:
            try:
                events = list(_play(chip, file, args))
                if places:
                    write_labels(places[file], chip.rom, events)
            except SoundError as problem:
                error(str(problem))
                status = 1
    return status


def describe(event: Event, password: bool = False) -> Text:
    """Format an event for a person to read. A password has a score, which is no probability."""
    if event.kind == protocol.TIMEOUT:
        return Text(f"time-out (now in the set {event.set})", "dim")
    sure = f"score {event.score}" if password else f"{event.confidence:.0%}"
    if event.word is None:
        nothing = "none taught" if event.slots is None else "like no sentence"
        nearest = f"nearest: {event.best}, {sure}" if event.best else nothing
        return Text.assemble(("no match", "yellow"), (f" ({nearest})", "dim"))
    slots = f"  {json.dumps(event.slots, ensure_ascii=False)}" if event.slots else ""
    doubts = [
        (f"  {name} is {own:.0%} sure", "yellow")
        for name, own in (event.confidences or {}).items()
        if own < _DOUBTFUL
    ]
    return Text.assemble((event.word, "bold green"), (f" ({sure})", "dim"), slots, *doubts)


def _shows_timeouts(args: argparse.Namespace) -> bool:
    """Return whether to show time-outs. JSON output has them only with --timeouts."""
    return args.timeouts or not args.json


def _play(chip: Chip, file: Path, args: argparse.Namespace) -> Iterator[Event]:
    """Show every event, and yield the words and no-matches."""
    heard, verifies = False, (args.mode or chip.rom.mode) == _VERIFY
    for event in chip.listen(stream(file)):
        if args.json:
            print_json({"file": str(file), **event_json(event, args.timeouts)})
        else:
            out.print(Text.assemble(f"{file}  {event.time:5.2f} s  ", describe(event, verifies)))
        if event.kind != protocol.TIMEOUT:
            heard = True
            yield event
    if not heard and not args.json:
        out.print(Text.assemble(f"{file}  ", ("nothing heard", "dim")))


def _listen_live(args: argparse.Namespace) -> int:
    if args.port == EMULATOR and not args.sound:
        raise StapesError("an emulated board hears nothing without --sound FILE")
    rom = load(args.rom).for_words() if args.rom else None
    check_tuning(args.mode, args.sensitivity, args.strictness, rom)
    connection = connection_from(args, rom)
    module = connection.module
    with (
        module,
        live.tuned(module, args.mode, args.sensitivity, args.strictness),
        _meter() as meter,
    ):
        if rom:
            module.check_holds(rom)
        err.print(
            f"Listening on {module.port.name} for: {', '.join(module.words()) or 'nothing yet'}"
        )
        verifies = module.request(protocol.MODE) == [_VERIFY]
        end = math.inf if args.seconds is None else now(module.port) + args.seconds
        for news in live.events(module, _shows_timeouts(args)):
            if isinstance(news, live.Level):
                meter.update(level_meter(news.dbfs))
            elif isinstance(news, live.Notice):
                warn(news.text)
            elif isinstance(news, StoryEvent):
                raise StapesError("the board holds a story: follow a reader with `stapes coach`")
            else:
                with _paused(meter):
                    if args.json:
                        print_json({"file": None, **event_json(news, args.timeouts)})
                    else:
                        out.print(Text.assemble(f"{news.time:7.2f} s  ", describe(news, verifies)))
            if now(module.port) >= end or connection.sound_has_ended():
                break
    return 0


def _meter() -> Live:
    return Live(console=err, transient=True, redirect_stdout=False)


@contextmanager
def _paused(meter: Live) -> Iterator[None]:
    """Take the meter off the screen while a result goes to standard output."""
    meter.stop()
    yield
    meter.start()


def level_meter(dbfs: int) -> Text:
    filled = min(max((dbfs - _METER_FLOOR_DBFS) // 2, 0), _METER_CELLS)
    bar = ("#" * filled).ljust(_METER_CELLS, ".")
    return Text.assemble("level ", (bar, "red" if dbfs >= -1 else "green"), f" {dbfs:3} dBFS")


def event_json(event: Event, with_kind: bool = False) -> dict[str, object]:
    """Return an event as the object that --json prints."""
    common = {"time": round(event.time, 3), **({"kind": event.kind} if with_kind else {})}
    if event.kind == protocol.TIMEOUT:
        return {**common, "set": event.set}
    return {
        **common,
        "word": event.word,
        "best": event.best,
        "confidence": round(event.confidence, 3),
        **({} if event.slots is None else {"slots": event.slots, "confidences": event.confidences}),
    }
