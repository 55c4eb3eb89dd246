"""The shipped ROMs. Each is `stapes train` on the corpus, with synthetic sayings of its words."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from recipes.speech import write_sayings
from recipes.voices import TRAINING_VOICES
from stapes.cli.train import train_and_report
from stapes.paths import DATA, cache_folder
from stapes.training.sources import choose

COMMANDS = "yes no up down left right go stop bed cat happy zero one five eight".split()  # noqa: SIM905

_OTHERS = ("others", "arabic", "takes", "phrases", "reading", "connected")
_SAYINGS = 8  # of each word, for each entry of TRAINING_VOICES


def build(
    corpus: Path,
    parts: Sequence[str],
    words: Sequence[str] | Path,
    output: Path,
    lessons: int | None = None,
    others: Sequence[str] = _OTHERS,
) -> None:
    """Train on the train/ folders of the corpus's `parts`, with its `others` to reject."""
    sources = choose(
        [corpus / part / "train" for part in parts],
        words,
        [corpus / part / "train" for part in others if part not in parts],
        [corpus / "noise" / "train"],
    )
    # Every other word that the trainer knows is synthetic. Without these, a network would learn
    # to reject synthetic voices in place of learning to reject those words.
    sayings = write_sayings(
        cache_folder() / "sayings", sources.vocabulary.words, TRAINING_VOICES, _SAYINGS
    )
    train_and_report(replace(sources, clips=sources.clips + sayings), output, lessons=lessons)


def build_commands(corpus: Path) -> None:
    build(corpus, ["commands"], COMMANDS, DATA / "commands.rom")


def build_computer(corpus: Path) -> None:
    vocabulary = Path(__file__).with_name("computer.toml")
    build(corpus, ["commands", "phrases"], vocabulary, DATA / "computer.rom")


if __name__ == "__main__":
    build_commands(Path(sys.argv[1]))
    build_computer(Path(sys.argv[1]))
