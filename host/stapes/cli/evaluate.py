"""Measure a ROM's accuracy on folders of recordings.

The exit status is 1 if a limit is broken, if a file cannot be read, or if there are no clips.
"""

import argparse
import math
from dataclasses import fields
from decimal import Decimal
from pathlib import Path

from stapes.cli.options import add_chip_arguments, chip_from
from stapes.cli.output import err, error, out, print_json, progress, table
from stapes.report import metrics
from stapes.report.evaluation import Evaluation
from stapes.report.limits import Limits
from stapes.report.markup import REPORT_FILE
from stapes.report.plan import Plan
from stapes.report.room import Room
from stapes.report.sentences import Sentences
from stapes.report.spotting import Spotting
from stapes.report.summary import (
    CALIBRATION_HEADINGS,
    CURVE_HEADINGS,
    ROOM_HEADINGS,
    as_json,
    calibration_of,
    calibration_rows,
    curve_json,
    curve_rows,
    figures,
    room_json,
    room_rows,
    worst_files,
)
from stapes.storage import require_replaceable, write_whole

_MOST_CONFUSIONS = 8


def configure(parser: argparse.ArgumentParser) -> None:
    add_chip_arguments(parser)
    parser.add_argument(
        "folder",
        metavar="DIR",
        type=Path,
        help="holds a folder for each word or, for a grammar, recordings and a transcripts.tsv",
    )
    parser.add_argument(
        "--transcripts", metavar="FILE", type=Path, help="for a grammar, in place of DIR's own"
    )
    parser.add_argument(
        "--other",
        metavar="DIR",
        type=Path,
        action="append",
        default=[],
        help="sounds that should give no word; may be repeated",
    )
    parser.add_argument(
        "--room",
        action="store_true",
        help="also play the clips with simulated talk, music, beeps and echoes",
    )
    parser.add_argument(
        "--report", metavar="FILE.html", type=_page_path, help="write a page with the worst clips"
    )
    parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")
    limits = parser.add_argument_group("limits that fail a build")
    for option, meaning in [
        ("--min-accepted", "of all clips that give the right word"),
        ("--min-word", "of the worst word's clips that give the right word"),
        ("--max-false-accepts", "of other sounds that give a word"),
        ("--max-word-error", "of a transcript's words that are errors"),
        ("--max-sentence-error", "of sentences with any error"),
        ("--min-slots", "of sentences with all slots right"),
    ]:
        limits.add_argument(
            option, metavar="SHARE", type=_share, help=f"the share {meaning}, as 90%% or 0.9"
        )
    limits.add_argument(
        "--max-false-per-hour", metavar="N", type=_rate, help="words in an hour of other sounds"
    )


def run(args: argparse.Namespace) -> int:
    limits = Limits(**{field.name: getattr(args, field.name) for field in fields(Limits)})
    if args.report:
        require_replaceable(args.report, REPORT_FILE)
    with chip_from(args) as chip:
        plan = Plan(chip, args.folder, args.other, args.transcripts)
        chosen = plan.chosen
        for note in chosen.notes:
            err.print(note)
        with progress("listening", len(chosen.clips) + len(chosen.others)) as advance:
            result, spotting = plan.run(advance)
        room = None
        if args.room:
            with progress("listening in a living room", plan.room_plays(result)) as advance:
                room = plan.run_room(result, advance)
    breaches = limits.breaches(result)
    if args.json:
        curve = curve_json(spotting) if spotting else {}
        print_json(
            as_json(result)
            | curve
            | room_json(result, room)
            | {"notes": chosen.notes, "errors": breaches}
        )
    elif result.clips:
        show(result)
        if spotting:
            _show_curve(spotting)
        if room:
            _show_room(result, room)
        _show_files(result)
    if args.report and result.clips:
        from stapes.report.page import render  # matplotlib is slow to import

        write_whole(args.report, render(result, chosen.notes, breaches, spotting, room))
        err.print(f"Wrote {args.report}")
    for breach in breaches:
        error(breach)
    return 1 if breaches else 0


def show(result: Evaluation) -> None:
    """Print the headline figures, after a table of words and confusions if it is not a grammar."""
    if not isinstance(result, Sentences):
        _show_words(result)
    headline = table("", "", "95% interval", "", numbers=range(1, 3))
    for figure in figures(result):
        headline.add_row(*figure)
    headline.columns[1].style = "bold"
    out.print(headline)


def _show_words(result: Evaluation) -> None:
    words = table("word", "clips", "accepted", "closed-set", numbers=range(1, 4))
    for word, clips in result.by_word.items():
        shares = metrics.accepted(clips), metrics.closed_set(clips)
        words.add_row(word, f"{len(clips):,}", *(f"{share.rate:.1%}" for share in shares))
    out.print(words, "", sep="\n")

    if pairs := metrics.confusions(result.clips):
        confused = table("said", "confused with", "clips", "gave that word", numbers=range(2, 4))
        for pair in pairs[:_MOST_CONFUSIONS]:
            confused.add_row(pair.said, pair.taken_for, f"{pair.clips:,}", f"{pair.answered:,}")
        out.print(confused, "", sep="\n")
    else:
        out.print("No word was confused with another.\n")


def _show_curve(spotting: Spotting) -> None:
    rows = table(*CURVE_HEADINGS, numbers=range(len(CURVE_HEADINGS)))
    for level, row in zip(spotting.results, curve_rows(spotting), strict=True):
        rows.add_row(*row, style="bold" if level == spotting.sensitivity else None)
    out.print("", rows, sep="\n")


def _show_room(result: Evaluation, room: Room) -> None:
    bands = calibration_rows(calibration_of(result, room))
    for headings, rows in (ROOM_HEADINGS, room_rows(room)), (CALIBRATION_HEADINGS, bands):
        shown = table(*headings, numbers=range(1, len(headings)))
        for row in rows:
            shown.add_row(*row)
        out.print("", shown, sep="\n")


def _show_files(result: Evaluation) -> None:
    if not result.others:
        out.print("Rejection was not measured: give other speech and noise with --other.")
    if failures := result.failures:
        out.print(f"\nThe worst files, of {len(failures):,} that went wrong:", style="dim")
        out.print("\n".join(worst_files(result)))


def _share(text: str) -> float:
    """Parse a share that is written as 90% or as 0.9."""
    number = text.strip().removesuffix("%")
    try:
        # Divide as a decimal, because in floating point 0.7 / 100 is not exactly 0.007.
        share = float(Decimal(number) / (100 if "%" in text else 1))
    except ArithmeticError:
        share = math.nan
    if number == "1" and "%" not in text:
        raise argparse.ArgumentTypeError("1 could mean two things: write 1% or 100%")
    if not 0 <= share <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not a share: write it like 90% or 0.9")
    return share


def _rate(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError(f"{text} is not a rate: write it like 10 or 0.5")
    return float(text)


def _page_path(text: str) -> Path:
    path = Path(text)
    if path.suffix.lower() not in (".html", ".htm"):
        raise argparse.ArgumentTypeError(f"{path} is not a page: name a file that ends in .html")
    return path
