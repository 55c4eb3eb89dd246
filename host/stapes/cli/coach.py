"""Follow someone who reads a story aloud.

With no files, open a page on this PC that follows the reader and helps with hard words. With files,
print the story with each misread and skipped word marked. No sound is kept or sent anywhere.
"""

import argparse
import threading
from pathlib import Path

from rich.text import Text

from stapes.board.connect import BOARD, EMULATOR, Connection
from stapes.chip import open_chip
from stapes.chip.base import StoryEvent, check_tuning
from stapes.chip.wire import live
from stapes.chip.wire.chip import BoardChip
from stapes.chip.wire.module import rom_checksum
from stapes.cli.options import add_place_argument, place_from
from stapes.cli.output import err, error, out, print_json, warn
from stapes.cli.ports import add_port_arguments, connection_from
from stapes.cli.story import add_say_argument, guesses
from stapes.cli.try_page import add_page_arguments, announce
from stapes.coaching.marking import READ, UNREACHED, Marks
from stapes.coaching.relay import Relay
from stapes.coaching.stories import open_story
from stapes.errors import StapesError
from stapes.export.server import PageServer
from stapes.export.web import COACH_PAGE, web_files
from stapes.rom import Rom
from stapes.sound.decoding import SoundError
from stapes.sound.files import require_sounds, stream
from stapes.toolchain.source import abi, protocol
from stapes.vocabulary.story import shipped_stories


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "story",
        metavar="STORY",
        help="a text file, a ROM from `stapes train --story`, or a shipped story: "
        + ", ".join(shipped_stories()),
    )
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        type=Path,
        help="a recorded reading, or a folder of them",
    )
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object for each sentence that was begun"
    )
    parser.add_argument(
        "--sensitivity",
        metavar="N",
        type=int,
        help=f"from -{abi.MAX_SENSITIVITY} (strict) to {abi.MAX_SENSITIVITY} (lenient); "
        "0 by default",
    )
    add_say_argument(parser)
    add_place_argument(parser)
    add_page_arguments(parser)
    add_port_arguments(parser)


def run(args: argparse.Namespace) -> int:
    on_board = place_from(args) == BOARD
    check_tuning(None, args.sensitivity)
    if (args.sound or args.board) and (args.paths or args.port != EMULATOR):
        raise StapesError(f"--sound and --board are for --port {EMULATOR}, with no files")
    if not (args.paths or on_board) and (args.json or args.on):
        raise StapesError("there is nothing to listen to: name a recording after the story")
    if args.port == EMULATOR and not (args.paths or args.sound):
        raise StapesError("an emulated board hears nothing without --sound FILE")
    files = [file for path in args.paths for file in require_sounds(path)]
    rom, text = open_story(args.story, dict(args.say))
    for line in guesses(text) if text else ():
        err.print(line)
    if not on_board:
        return _mark_files(rom, files, args) if files else _serve(rom, args)
    connection = connection_from(args, rom)
    if text and int(connection.module.info["rom"], 16) != rom_checksum(rom):
        connection.module.close()
        raise StapesError(
            f"the board does not hold the ROM that this text makes: run `stapes train --story "
            f"{args.story} -o story.rom`, flash story.rom, and then name that in place of the text"
        )
    if files:
        return _mark_files(rom, files, args, connection)
    with connection.module as module, live.tuned(module, None, args.sensitivity):
        module.check_holds(rom)
        if args.json:
            return _mark_live(rom, connection)
        return _serve(rom, args, Relay(module, len(rom.story.words)))


def _mark_files(
    rom: Rom, files: list[Path], args: argparse.Namespace, board: Connection | None = None
) -> int:
    status = 0
    with BoardChip(rom, board.module) if board else open_chip(rom, place_from(args)) as chip:
        chip.tune(sensitivity=args.sensitivity)
        for file in files:
            try:
                marks = Marks(rom.story, chip.listen(stream(file)))
            except SoundError as problem:
                error(str(problem))
                status = 1
                continue
            if args.json:
                for sentence in marks.begun():
                    print_json({"file": str(file), **marks.as_json(sentence)})
            else:
                _show(file, marks)
    return status


def _show(file: Path, marks: Marks) -> None:
    out.print(str(file), style="bold")
    for sentence in marks.begun():
        line = Text("  ")
        for index in sentence:
            word, verdict = marks.story.words[index], marks.verdicts[index]
            before, _, after = word.written.replace("\n", " ").partition(word.bare)
            style = "dim" if verdict == UNREACHED else "bold yellow"
            marked = word.bare if verdict == READ else (f"[{word.bare}: {verdict}]", style)
            line += Text.assemble(before, marked, after)
        line.rstrip()
        out.print(line)
    if not (reached := len(marks.verdicts) - marks.verdicts.count(UNREACHED)):
        out.print("  None of the story was heard.", style="dim")
        return
    out.print(f"  Words read right: {marks.verdicts.count(READ):,} of {reached:,}.")
    if words := marks.to_practise():
        out.print(f"  Words to practise: {', '.join(words)}")


def _mark_live(rom: Rom, connection: Connection) -> int:
    """Print each sentence as it is finished, until the story or an emulated board's sound ends."""
    marks, printed = Marks(rom.story), 0
    connection.module.request(protocol.READ_FROM, 0)
    for news in live.events(connection.module):
        ended = connection.sound_has_ended()
        due = len(marks.verdicts) if ended else printed
        if isinstance(news, live.Notice):
            warn(news.text)
        elif isinstance(news, StoryEvent):
            marks.hear(news)
            due = max(due, news.index + 1) if news.kind == protocol.FINISHED else due
        for sentence in marks.begun() if due > printed else ():
            if printed <= sentence.start < due:
                print_json({"file": None, **marks.as_json(sentence)})
        if (printed := due) == len(marks.verdicts):
            break
    return 0


def _serve(rom: Rom, args: argparse.Namespace, relay: Relay | None = None) -> int:
    files = web_files(rom, {"onBoard": bool(relay), "sensitivity": args.sensitivity or 0})
    with PageServer(files, COACH_PAGE, args.tcp, relay and relay.answer) as server:
        announce(f"Read {rom.name}", server, args)
        if relay:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                relay.run(warn)
            finally:
                server.shutdown()
        else:
            server.serve_forever()
    return 0
