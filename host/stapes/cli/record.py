"""Record your words for training.

The command prompts for each word, checks each take, and saves it in the folders that `stapes train`
reads. Nothing is overwritten, so running it again adds takes.
"""

import argparse
from collections.abc import Iterator
from contextlib import closing
from itertools import takewhile
from pathlib import Path

from rich.text import Text

from stapes.board.recording import Prompt, Refused, Saved, Session
from stapes.chip.wire import live
from stapes.cli.output import err, out
from stapes.cli.ports import add_port_arguments, connection_from
from stapes.errors import StapesError
from stapes.sound.files import contents
from stapes.vocabulary.word_lists import split_words


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="DIR",
        nargs="?",
        type=Path,
        default=Path("recordings"),
        help="where the words' folders go (default recordings)",
    )
    parser.add_argument(
        "--words",
        type=split_words,
        action="extend",
        help='like "on,off,good night"; by default, those in DIR',
    )
    parser.add_argument(
        "--speaker", metavar="NAME", help="who is speaking, so that training can tell people apart"
    )
    parser.add_argument("--takes", type=int, default=10, help="of each word (default 10)")
    parser.add_argument("--pc", action="store_true", help="use the PC's microphone, not a board's")
    add_port_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.pc and (args.port or args.sound or args.board):
        raise StapesError("--pc records without a board: leave out --port, --sound and --board")
    if args.words is not None:
        words = args.words
    else:
        folders = contents(args.folder)[0] if args.folder.is_dir() else []
        words = [folder.name for folder in folders if not folder.name.startswith("_")]
    session = Session(args.folder, words, args.speaker or "me", args.takes)
    if args.speaker is None:
        err.print('Saving these as the speaker "me". Give each other person a --speaker.')
    if args.pc:
        from stapes.board import pc_microphone

        with closing(pc_microphone.sound()) as blocks:
            _record(session, blocks)
    else:
        connection = connection_from(args)
        with connection.module as module:
            blocks = live.sound(module)
            _record(session, takewhile(lambda _: not connection.sound_has_ended(), blocks))
    out.print(f"Recorded {session.takes * len(session.words)} takes in {args.folder}.")
    return 0


def _record(session: Session, blocks: Iterator[live.Block]) -> None:
    out.print("Keep quiet for a moment. Then say each word once, when it is shown.")
    for step in session.record(blocks):
        match step:
            case Prompt(word, take):
                out.print(Text.assemble(f"{take}/{session.takes}  Say: ", (word, "bold green")))
            case Saved(path):
                out.print(Text(f"     saved {path}", "dim"))
            case Refused(fault):
                out.print(Text(f"     {fault}.", "yellow"))
