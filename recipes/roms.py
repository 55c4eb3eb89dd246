"""Builds the shipped ROMs by running `stapes train` on the corpus.

A ROM of words is also trained on synthetic utterances of those words.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from recipes.corpus import Corpus
from recipes.speech import write_utterances
from recipes.voices import TRAINING_VOICES
from stapes.cli.train import train_and_report
from stapes.paths import DATA, cache_folder
from stapes.rom import load, save
from stapes.rom.graph import narrowed
from stapes.rom.model import Model
from stapes.training.sources import choose
from stapes.vocabulary.sets import Vocabulary

OTHERS = ("others", "arabic", "takes", "phrases", "reading", "connected")
_BATCHES = 11000
_UTTERANCES = 8  # of each word, for each entry of TRAINING_VOICES


def build(
    corpus: Path,
    folders: Sequence[Path],
    words: Sequence[str] | Path,
    output: Path,
    batches: int | None = None,
) -> None:
    """Train on `folders`, with the rest of the corpus's train/ as sounds to reject."""
    sources = choose(
        folders,
        words,
        [corpus / part / "train" for part in OTHERS],
        Corpus(corpus).noise_folders(),
    )
    # The trainer's bank of other words is synthetic. Without these, a network would learn
    # to reject synthetic voices in place of learning to reject those words.
    utterances = write_utterances(
        cache_folder() / "sayings", sources.vocabulary.words, TRAINING_VOICES, _UTTERANCES
    )
    sources = replace(sources, clips=sources.clips + utterances)
    train_and_report(sources, output, batches=batches)


def build_shipped(corpus: Path) -> None:
    """Build `computer` and `commands`, which is the same network without the wake word."""
    folders = [corpus / "commands" / "train", corpus / "phrases" / "train"]
    vocabulary = Path(__file__).with_name("computer.toml")
    build(corpus, folders, vocabulary, DATA / "computer.rom", _BATCHES)
    save(without_wake_word(load(DATA / "computer.rom").model), DATA / "commands.rom")


def without_wake_word(model: Model) -> Model:
    """Keep only a model's set of commands, and listen for them in word mode."""
    commands = model.sets[1]
    numbers = {word: number for number, word in enumerate(commands.leads)}
    graph = narrowed(commands.graph, numbers)
    only = replace(commands, name="main", graph=graph, timeout_steps=0, then=0, taught_next=0)
    words = tuple(model.words[word] for word in numbers)
    return replace(model, words=words, sets=(only,), mode="word")


def build_digits(corpus: Path) -> None:
    """Build `digits`, whose network is adapted to the corpus's connected speech."""
    digits = Vocabulary.of_grammar("digits", "sentence")
    sources = choose([corpus / "connected" / "train"], digits, noise=Corpus(corpus).noise_folders())
    train_and_report(sources, DATA / "digits.rom")


if __name__ == "__main__":
    build_shipped(Path(sys.argv[1]))
    build_digits(Path(sys.argv[1]))
