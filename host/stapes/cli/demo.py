"""Play synthetic speech to the shipped ROMs in the emulator, and show the budget."""

import argparse
from pathlib import Path

from rich.text import Text

from stapes.chip import Chip, open_chip
from stapes.cli import budget
from stapes.cli.listen import describe
from stapes.cli.output import out
from stapes.paths import DATA
from stapes.report.budget import measure
from stapes.report.evaluation import play
from stapes.report.metrics import Trial, accepted, rejected
from stapes.rom import load
from stapes.sound.dataset import scan
from stapes.sound.files import find_sounds, stream

_WORDS = DATA / "demo"
_OTHERS = DATA / "demo-other"  # Each file is named for what it says, with hyphens for spaces.
_SENTENCES = DATA / "demo-wake"  # named in the same way, after a number that gives the order


def configure(parser: argparse.ArgumentParser) -> None:
    """The demo has no options."""


def run(args: argparse.Namespace) -> int:
    rom = load("commands")
    out.print(
        f"The `commands` ROM knows {len(rom.words)} words. Its own Thumb code is now hearing each\n"
        "in two synthetic British voices that it was never trained on, on an emulated\n"
        "Cortex-M0+ that enforces its budget. No clip was picked, so expect some misses.\n"
    )
    clips = scan(_WORDS).words
    with open_chip(rom, "emulator") as chip:
        out.print(f"{'said':32}heard", style="dim")
        words = [_say(chip, clip.path, word) for word in rom.words for clip in clips[word]]
        out.print("\nAnything else should be no match:", style="dim")
        others = [_say(chip, path, None) for path in find_sounds(_OTHERS)]
    right, refused = accepted(words), rejected(others)
    wrong = sum(bool(trial.wrong) for trial in words)
    out.print(
        f"\nHeard {right.count} of {right.total} words, gave {wrong} wrong ones and no match for "
        f"the rest. Rejected {refused.count} of {refused.total} other sounds.\n",
        style="bold",
    )
    _wake()
    budget.show(measure(rom))
    out.print(
        "\nTry your own voice:   stapes try commands"
        '\nType your own words:  stapes train --words "lights on,lights off" -o lamp.rom'
    )
    return 0


def _wake() -> None:
    out.print(
        "The `computer` ROM has the same words, but obeys only after its name, which each of the\n"
        "two voices says once:\n"
    )
    with open_chip(load("computer"), "emulator") as chip:
        for path in find_sounds(_SENTENCES):
            said = f'"{" ".join(path.stem.split("-")[1:])}"'
            events = list(chip.listen(stream(path)))
            heard = Text(", ").join(map(describe, events)) or Text("ignored", "dim")
            out.print(Text.assemble(f"{said:39} ", heard))
    out.print()


def _say(chip: Chip, path: Path, word: str | None) -> Trial:
    trial = play(chip, path, word)
    said = f'"{word or path.stem.replace("-", " ")}"'
    heard = Text(", ").join(map(describe, trial.events)) or Text("nothing heard", "dim")
    out.print(Text.assemble(f"{said:31} ", heard, (" wrong" if trial.wrong else "", "bold red")))
    return trial
