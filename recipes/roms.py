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

OTHERS = ("others", "arabic", "takes", "phrases", "reading", "connected")
_SAYINGS = 8  # of each word, for each entry of TRAINING_VOICES


def build(
    corpus: Path,
    folders: Sequence[Path],
    words: Sequence[str] | Path,
    output: Path,
    lessons: int | None = None,
) -> None:
    """Train on `folders`, with the rest of the corpus's train/ to reject."""
    sources = choose(
        folders,
        words,
        [corpus / part / "train" for part in OTHERS],
        [corpus / "noise" / "train"],
    )
    # Every other word that the trainer knows is synthetic. Without these, a network would learn
    # to reject synthetic voices in place of learning to reject those words.
    sayings = write_sayings(
        cache_folder() / "sayings", sources.vocabulary.words, TRAINING_VOICES, _SAYINGS
    )
    train_and_report(replace(sources, clips=sources.clips + sayings), output, lessons=lessons)


def build_commands(corpus: Path) -> None:
    build(corpus, [corpus / "commands" / "train"], COMMANDS, DATA / "commands.rom")


def build_computer(corpus: Path) -> None:
    vocabulary = Path(__file__).with_name("computer.toml")
    folders = [corpus / "commands" / "train", corpus / "phrases" / "train"]
    build(corpus, folders, vocabulary, DATA / "computer.rom")


if __name__ == "__main__":
    build_commands(Path(sys.argv[1]))
    build_computer(Path(sys.argv[1]))
