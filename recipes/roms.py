"""Builds the shipped ROMs by running `stapes train` on the corpus.

A ROM of words is also trained on synthetic utterances of those words.
"""

import heapq
import shutil
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import product
from pathlib import Path

from recipes.corpus import SOURCES, Corpus, Utterance
from recipes.speech import write_utterances
from recipes.voices import TRAINING_VOICES
from stapes.cli.train import train_and_report
from stapes.paths import DATA, cache_folder
from stapes.rom import load, save
from stapes.rom.graph import narrowed
from stapes.rom.model import Model
from stapes.training.form import fitting_form, form_model
from stapes.training.sources import Sources, choose
from stapes.vocabulary.lexicon import entries, phonemes
from stapes.vocabulary.sets import Vocabulary

OTHERS = ("others", "arabic", "takes", "phrases", "reading", "connected")
_INSPECTION = Path(__file__).parents[1] / "examples" / "inspection"
_BATCHES = 11000
_UTTERANCES = 8  # of each word, for each entry of TRAINING_VOICES
_MOST_OF_A_TEXT, _OTHERS_ONE_IN = 120, 3  # these limit what `digits` is trained on
_LEARNERS_COPIES = 4
_LONG_PHONEMES, _NEAR_WORDS = 6, 60
_MEASURED_ON = ("commuter", "commuters")  # a test says these, so training must not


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
    near = [other for word in sources.vocabulary.keywords for other in near_words(word)]
    misses = write_utterances(cache_folder() / "sayings", near, TRAINING_VOICES, 1)
    others = sources.others + [clip.path for clip in misses]
    sources = replace(sources, clips=sources.clips + utterances, others=others)
    train_and_report(sources, output, batches=batches)


def near_words(word: str) -> list[str]:
    """The dictionary's words that are fewest edits from a long word, without saying it.

    The trainer's bank already holds the neighbours of every short word.
    """
    own = phonemes(word)
    if len(own) < _LONG_PHONEMES:
        return []
    matcher = SequenceMatcher(b=own)

    def likeness(other: str) -> float:
        matcher.set_seq1(sounds := phonemes(other))
        return 0 if " ".join(own) in " ".join(sounds) else matcher.ratio()

    others = (other for other in entries() if other.isalpha() and other not in _MEASURED_ON)
    return heapq.nlargest(_NEAR_WORDS, others, likeness)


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


def digit_sources(corpus: Path, utterances: Sequence[Utterance]) -> Sources:
    """The utterances that are strings of digits, with those that say none as sounds to reject."""
    digits = Vocabulary.of_grammar("digits", "sentence")
    sources = choose(words=digits, noise=Corpus(corpus).noise_folders())
    grammar, by_text = sources.grammars["sentence"], defaultdict(list)
    for own in utterances:
        by_text[own.text if SOURCES[own.source].english else ""].append(own.path)
    sentences, others = {}, []
    # Few learners say digits. They count several times, and their other sentences are left out, or
    # the network would learn to reject children's voices.
    learners = {own.path for own in utterances if own.source == "learners"}
    for text, paths in by_text.items():
        chosen = paths[:: -(-len(paths) // _MOST_OF_A_TEXT)]
        if grammar.words.keys().isdisjoint(text.split()):
            others += [path for path in chosen if path not in learners]
        elif grammar.words.keys() >= {*text.split()}:
            sentences |= dict.fromkeys(chosen, text)
    (folder := cache_folder() / "learners").mkdir(exist_ok=True)
    for path, number in product(sorted(learners & sentences.keys()), range(_LEARNERS_COPIES)):
        sentences[Path(shutil.copyfile(path, folder / f"{number}-{path.name}"))] = sentences[path]
    return replace(sources, sentences=sentences, others=others[::_OTHERS_ONE_IN])


def build_digits(corpus: Path) -> None:
    """Build `digits`, whose network is adapted to all the digits that people say in the corpus."""
    train_and_report(digit_sources(corpus, Corpus(corpus).utterances()), DATA / "digits.rom")


def build_inspection() -> None:
    save(form_model(fitting_form(_INSPECTION / "index.html")), _INSPECTION / "inspection.rom")


if __name__ == "__main__":
    build_shipped(Path(sys.argv[1]))
    build_digits(Path(sys.argv[1]))
    build_inspection()
