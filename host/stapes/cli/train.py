"""Make a ROM from typed words, a grammar or recordings, or from a story or a web form."""

import argparse
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from stapes.chip import open_chip
from stapes.cli.evaluate import show
from stapes.cli.form import show_form
from stapes.cli.output import err, out, progress, warn
from stapes.cli.story import add_say_argument, guesses
from stapes.errors import StapesError
from stapes.report.advice import expectation, how_heard, warnings
from stapes.report.evaluation import Evaluation, evaluate
from stapes.rom import Rom
from stapes.rom.files import save, taught_in
from stapes.rom.model import BUDGETS, MODES, RSC164, Budget
from stapes.training.build.calibrate import ENOUGH_TALK_SECONDS
from stapes.training.build.forecast import forecast
from stapes.training.build.story_model import story_model
from stapes.training.build.story_speech import specialised
from stapes.training.form import fitting_form, form_model
from stapes.training.sources import Sources, choose
from stapes.training.train import Trained, train
from stapes.vocabulary.file import ALARM_RATES
from stapes.vocabulary.sets import DEFAULT_ALARMS_PER_HOUR, Vocabulary
from stapes.vocabulary.story import read_story, shipped_stories, story_path
from stapes.vocabulary.word_lists import split_words

_MOST_BATCHES = 1_000_000
_GRAMMAR_SET = "sentence"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders",
        metavar="DIR",
        type=Path,
        nargs="*",
        help="holds a folder of recordings for each word, or sentences and a transcripts.tsv",
    )
    parser.add_argument(
        "-o", "--output", metavar="ROM", type=Path, required=True, help="the file to write"
    )
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--vocabulary", metavar="FILE", type=Path, help="a TOML file with sets of words"
    )
    which.add_argument(
        "--words",
        metavar='"a,b c"',
        type=_words,
        action="extend",
        default=[],
        help="the words or phrases to hear; DIR's other words become sounds to reject",
    )
    which.add_argument("--grammar", metavar="FILE", help="a JSGF file, or the ready one: digits")
    which.add_argument(
        "--story",
        metavar="FILE",
        help=f"a text for `stapes coach`, or a shipped one: {', '.join(shipped_stories())}",
    )
    which.add_argument(
        "--form", metavar="PAGE.html", type=Path, help="a web page whose forms are to be spoken"
    )
    add_say_argument(parser)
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
    parser.add_argument(
        "--budget",
        type=str.lower,
        choices=BUDGETS,
        default=RSC164.name,
        help="; ".join(
            f"{name} has {own.rom_bytes:,} bytes of ROM and {own.ram_bytes:,} of RAM"
            for name, own in BUDGETS.items()
        )
        + f" (default {RSC164.name})",
    )
    for memory in "ROM", "RAM":
        parser.add_argument(
            f"--{memory.lower()}",
            metavar="N",
            type=_whole,
            help=f"bytes of {memory} to fit, in place of the budget's",
        )
    parser.add_argument(
        "--seed",
        metavar="N",
        type=_whole,
        default=0,
        help="the same seed gives the same ROM (default 0)",
    )
    parser.add_argument(
        "--lessons",
        dest="batches",
        metavar="N",
        type=_whole,
        help="training batches, and so how long it takes (default: by the words and clips)",
    )
    parser.add_argument(
        "--quick",
        action="store_true",
        help="make a draft without generated speech: typed words take seconds, but are heard worse",
    )


def run(args: argparse.Namespace) -> int:
    taught_in(args.output)  # a file that cannot be replaced is refused before the long run
    if args.batches is not None and not 1 <= args.batches <= _MOST_BATCHES:
        raise StapesError(f"--lessons must be from 1 to {_MOST_BATCHES:,}")
    named = BUDGETS[args.budget]
    budget = Budget(
        named.rom_bytes if args.rom is None else args.rom,
        named.ram_bytes if args.ram is None else args.ram,
    )
    if args.story is not None:
        _train_story(args, budget)
        return 0
    if args.form is not None:
        _train_form(args, budget)
        return 0
    if args.say:
        raise StapesError("--say is for --story: give other words a `say` in a vocabulary file")
    words = args.vocabulary or args.words
    if args.grammar:
        words = Vocabulary.of_grammar(args.grammar, _GRAMMAR_SET)
    sources = choose(args.folders, words, args.other, args.noise, args.seed)
    vocabulary = replace(
        sources.vocabulary,
        mode=args.mode or sources.vocabulary.mode,
        alarms_per_hour=args.false_alarms or sources.vocabulary.alarms_per_hour,
    )
    sources = replace(sources, vocabulary=vocabulary)
    train_and_report(sources, args.output, budget, args.seed, args.batches, not args.quick)
    return 0


def _train_story(args: argparse.Namespace, budget: Budget) -> None:
    if args.folders or args.other or args.noise or args.mode or args.false_alarms:
        raise StapesError(
            "a story is trained from its text alone: leave out DIR, --other, --noise, --mode and "
            "--false-alarms"
        )
    if taught_in(args.output):
        raise StapesError(f"{args.output} has taught words, and a story holds none: name another")
    text = read_story(story_path(args.story), dict(args.say))
    model = story_model(text, budget)  # a story that cannot fit is refused before the long run
    story = Rom(args.story, model).story
    out.print(f"The story has {len(story.words):,} words, in these sentences:")
    for number, sentence in enumerate(story.sentences, 1):
        out.print(f"{number:4}  {story.text(sentence)}")
    for line in guesses(text):
        out.print(line)
    if not args.quick:
        model = story_model(text, budget, specialised(text, args.seed, args.batches, _phase))
    out.print(f"\n{_written(save(model, args.output))}")


def _train_form(args: argparse.Namespace, budget: Budget) -> None:
    if args.say or args.mode or args.false_alarms:
        raise StapesError(
            "a form takes no --say, --mode or --false-alarms: use data-say in the page"
        )
    form = fitting_form(args.form, budget)
    show_form(form, budget)
    sources = choose(
        args.folders, form.vocabulary, args.other, args.noise, args.seed, form.grammars
    )
    if args.folders and not sources.sentences:
        raise StapesError("a form learns only from recordings that have a transcripts.tsv")
    model = form_model(form, sources, budget, args.seed, args.batches, _phase, warn)
    out.print(f"\n{_written(save(model, args.output))}")
    out.print(f"To add it to the page, run: stapes export {args.output} --web stapes")


def _written(rom: Rom) -> str:
    budget = rom.model.budget
    return (
        f"Wrote {rom.name}: {rom.rom_bytes:,} of {budget.rom_bytes:,} bytes of ROM, "
        f"{rom.arena_bytes:,} of {budget.ram_bytes:,} bytes of RAM."
    )


def train_and_report(
    sources: Sources,
    output: Path,
    budget: Budget = RSC164,
    seed: int = 0,
    batches: int | None = None,
    specialise: bool = True,
) -> None:
    vocabulary = sources.vocabulary
    if recorded := dict.fromkeys(clip.word for clip in sources.clips):
        out.print(f"Training on {len(sources.clips):,} clips of: {', '.join(recorded)}")
    if sources.sentences:
        out.print(f"Adapting to {len(sources.sentences):,} recordings with transcripts")
    for note in sources.notes:
        out.print(note)

    trained = train(sources, budget, seed, batches, _phase, warn, specialise=specialise)
    rom = save(trained.model, output)
    for line in how_heard(sources, trained):
        out.print(line)
    result = _measure(rom, sources, trained)
    trials = trained.trials
    if trials and (expected := forecast(trained.model, vocabulary, trials)):
        out.print(f"\n{expectation(trained.model.mode, expected)}")
    if trained.talk_seconds >= ENOUGH_TALK_SECONDS:
        minutes = f"{trained.talk_seconds / 60:.0f} minutes"
        out.print(f"\nEach keyword's threshold for spotting was set on {minutes} of held-out talk.")
    elif vocabulary.mode == "spot" and not trials:
        out.print(
            "\nThresholds for spotting are estimates. To have them measured, give --other an hour "
            "or more of talk."
        )
    for advice in warnings(vocabulary, trained, result):
        warn(advice)
    teaching = trained.model.teaching
    out.print(
        f"\n{_written(rom)} "
        f"It holds {f'up to {teaching.words}' if teaching else 'no'} taught words."
    )


def _measure(rom: Rom, sources: Sources, trained: Trained) -> Evaluation | None:
    if not (sources.strangers and trained.held_clips):
        if sources.clips:
            out.print(
                "\nThere are too few known speakers to measure on, so no accuracy is given. "
                "Record someone else, and run stapes eval."
            )
        return None
    with open_chip(rom, "pc") as chip:
        spotted = evaluate(chip, trained.held_clips) if chip.mode == "spot" else None
        chip.tune("word")
        result = evaluate(chip, trained.held_clips, sources.held_others)
    for problem in result.unreadable:
        warn(f"{problem}. It is left out.")
    out.print(
        f"\nMeasured on {len(result.clips):,} held-out clips, from {sources.strangers:,} people "
        "that this training never heard:\n"
    )
    show(result)
    if spotted:
        out.print(
            f"\nThose are for word mode. Spotting, as this ROM does, missed {spotted.missed}."
        )
    return result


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


def _words(text: str) -> list[str]:
    if not (words := split_words(text)):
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
