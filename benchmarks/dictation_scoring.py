"""Reads the sentences that dictation is measured on, and counts word errors."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from stapes.dictation.phrases import transcribe
from stapes.dictation.search import Search
from stapes.dictation.windows import Scorer
from stapes.report.word_errors import edits
from stapes.sound.dataset import transcripts
from stapes.sound.files import Samples, read

HARD = ("700", "1650", "2506")  # the speakers of reading/dev who are from LibriSpeech's dev-other


class Sentence(NamedTuple):
    speaker: str
    text: str
    samples: Samples


class Errors(NamedTuple):
    wrong: int
    words: int

    @classmethod
    def total(cls, parts: Iterable["Errors"]) -> "Errors":
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def rate(self) -> float:
        return self.wrong / self.words

    def fewer_than(self, other: "Errors") -> float:
        return 1 - self.wrong / other.wrong


def sentences_of(folder: Path) -> list[Sentence]:
    listed = sorted(transcripts(folder).items())
    return [Sentence(path.parent.name, text, read(path)) for path, text in listed]


def heard(model: Scorer, search: Search, sentences: Sequence[Sentence]) -> list[str]:
    """Return the text that `stapes dictate` gives for each sentence's file."""
    found = (transcribe(model, search, [own.samples]) for own in sentences)
    return [" ".join(word.text for phrase in own for word in phrase) for own in found]


def errors(sentences: Sequence[Sentence], texts: Sequence[str]) -> Errors:
    """Count substitutions, deletions and insertions. Only a difference of case is forgiven."""
    said = [own.text.lower().split() for own in sentences]
    wrong = (sum(edits(own, text.lower().split())) for own, text in zip(said, texts, strict=True))
    return Errors(sum(wrong), sum(map(len, said)))
