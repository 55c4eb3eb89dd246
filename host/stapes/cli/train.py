"""Make a ROM from a folder that holds a folder of recordings for each word."""

import argparse
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from stapes.chip import open_chip
from stapes.cli.evaluate import show
from stapes.cli.output import err, out, progress, warn
from stapes.engine.model import MODES, RSC164, Budget
from stapes.engine.source import abi
from stapes.errors import StapesError
from stapes.report.advice import spotting_warnings
from stapes.report.evaluation import Evaluation, evaluate
from stapes.rom import save
from stapes.training.calibrate import ENOUGH_TALK_SECONDS
from stapes.training.plan import require_fit
from stapes.training.sources import Sources, choose
from stapes.training.train import Trained, train
from stapes.vocabulary.file import ALARM_RATES
from stapes.vocabulary.sets import DEFAULT_ALARMS_PER_HOUR, Vocabulary

_MOST_LESSONS = 1_000_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", metavar="DIR", type=Path, nargs="+", help="holds a folder for each word"
    )
    parser.add_argument(
        "-o", "--output", metavar="ROM", type=Path, required=True, help="the file to write"
    )
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--vocabulary", metavar="FILE", type=Path, help="a TOML file with sets of DIR's words"
    )
    which.add_argument(
        "--words",
        metavar='"a,b c"',
        type=_words,
        default=[],
        help="train only these of DIR's words; the rest become sounds to reject",
    )
    for option, meaning in [
        ("--other", "speech that should be no match"),
        ("--noise", "sound from where it will be used, with no speech in it"),
    ]:
        parser.add_argument(
            option,
            metavar="DIR",
            type=Path,
            action="append",
            default=[],
            help=f"{meaning}; may be repeated",
        )
    parser.add_argument("--mode", choices=MODES, help="how the ROM listens unless told otherwise")
    parser.add_argument(
        "--false-alarms",
        metavar="N",
        type=_alarm_rate,
        help=f"for each keyword, in an hour of talk (default {DEFAULT_ALARMS_PER_HOUR})",
    )
    for option, value, meaning in [
        ("--rom", RSC164.rom_bytes, "bytes of ROM to fit"),
        ("--ram", RSC164.ram_bytes, "bytes of RAM to fit"),
        ("--seed", 0, "the same seed gives the same ROM"),
    ]:
        parser.add_argument(
            option, metavar="N", type=_whole, default=value, help=f"{meaning} (default {value})"
        )
    parser.add_argument(
        "--lessons", metavar="N", type=_whole, help="how long to train (default: by the clips)"
    )


def run(args: argparse.Namespace) -> int:
    _require_writable(args.output)
    if args.lessons is not None and not 1 <= args.lessons <= _MOST_LESSONS:
        raise StapesError(f"--lessons must be from 1 to {_MOST_LESSONS:,}")
    sources = choose(args.folders, args.vocabulary or args.words, args.other, args.noise, args.seed)
    vocabulary = replace(
        sources.vocabulary,
        mode=args.mode or sources.vocabulary.mode,
        alarms_per_hour=args.false_alarms or sources.vocabulary.alarms_per_hour,
    )
    sources = replace(sources, vocabulary=vocabulary)
    train_and_report(sources, args.output, Budget(args.rom, args.ram), args.seed, args.lessons)
    return 0


def train_and_report(
    sources: Sources,
    output: Path,
    budget: Budget = RSC164,
    seed: int = 0,
    lessons: int | None = None,
) -> None:
    vocabulary = sources.vocabulary
    require_fit(vocabulary, budget)
    out.print(f"Training on {len(sources.clips):,} clips of: {', '.join(vocabulary.words)}")
    for note in sources.notes:
        out.print(note)

    trained = train(sources, budget, seed, lessons, _phase, warn)
    rom = save(trained.model, output)
    with open_chip(rom, "pc") as chip:
        spotted = evaluate(chip, trained.held_clips) if chip.mode == "spot" else None
        chip.tune("word")
        result = evaluate(chip, trained.held_clips, sources.held_others)
    for problem in result.unreadable:
        warn(f"{problem}. It is left out.")
    held = f"\nMeasured on {len(result.clips):,} held-out clips, which also set the threshold"
    if sources.strangers:
        out.print(f"{held}, from {sources.strangers:,} people that training never heard:\n")
    else:
        out.print(
            f"{held}.\nTraining may have heard their speakers: this says nothing of strangers.\n"
        )
    show(result)
    if spotted:
        out.print(
            f"\nThose are for word mode. Spotting, as this ROM does, missed {spotted.missed}."
        )
    _show_spotting(vocabulary, trained, result)
    out.print(
        f"\nWrote {output}: {len(rom.image):,} of {budget.rom_bytes:,} bytes of ROM, "
        f"{rom.arena_bytes:,} of {budget.ram_bytes:,} bytes of RAM."
    )


def _show_spotting(vocabulary: Vocabulary, trained: Trained, result: Evaluation) -> None:
    if trained.talk_seconds >= ENOUGH_TALK_SECONDS:
        minutes = f"{trained.talk_seconds / 60:.0f} minutes"
        out.print(f"\nEach keyword's threshold for spotting was set on {minutes} of held-out talk.")
    else:
        out.print(
            "\nThresholds for spotting are strict, and their false alarms unmeasured. For a stated "
            "rate,\ngive --other an hour or more of talk."
        )
    for advice in spotting_warnings(vocabulary, trained.typical_frames, result):
        warn(advice)


@contextmanager
def _phase(label: str, total: int) -> Iterator[Callable[[], None]]:
    """A bar on a terminal, and a few lines in a log."""
    done = 0
    with progress(label, total) as move:

        def advance() -> None:
            nonlocal done
            done += 1
            move()
            if not err.is_terminal and done * 4 // total > (done - 1) * 4 // total:
                err.print(f"{label}: {done:,} of {total:,}")

        yield advance


def _require_writable(path: Path) -> None:
    """Checked before a long run, and so that a slip of the keyboard destroys nothing."""
    if path.is_dir():
        raise StapesError(
            f"{path} is a folder: give -o a file's name, such as {path / 'words.rom'}"
        )
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise StapesError(
            f"cannot write {path}: {path.parent} is not a folder that you can write to"
        )
    if path.exists() and path.suffix.lower() != ".rom":
        with path.open("rb") as file:
            if file.read(len(abi.MAGIC)) not in (abi.MAGIC, b""):
                raise StapesError(f"{path} exists and is not a ROM: give -o another name")


def _words(text: str) -> list[str]:
    if not (words := [word.strip() for word in text.split(",") if word.strip()]):
        raise argparse.ArgumentTypeError('it names no words: write it like "yes,no,lights on"')
    return words


def _alarm_rate(text: str) -> float:
    least, most = ALARM_RATES
    rate = float(text) if text.replace(".", "", 1).isdecimal() else math.nan
    if not least <= rate <= most:
        raise argparse.ArgumentTypeError(f"{text} is not a number from {least} to {most}")
    return rate


def _whole(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number of up to nine digits")
    return int(text)
