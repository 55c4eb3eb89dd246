"""Stage 1, prepare: the manifest, which lists each recording with its speaker and transcript."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from recipes.corpus import SOURCES, Corpus, Source, Utterance
from stapes.storage import write_whole

SYNTHETIC_SOURCES = {
    "bank": Source("words", "the shipped bank of synthetic words"),
    "synthetic": Source("sentences", "synthetic phrases"),
    "numbers": Source("sentences", "synthetic numbers"),
    "forms": Source("sentences", "synthetic speech for web forms"),
    "tones": Source("words", "synthetic Mandarin", english=False),
}
# The recordings of taught words, each of which one speaker says several times.
TAUGHT_SOURCES = ("arabic", "takes")
# No network trains on these words of TAUGHT_SOURCES, so that they can stand for a user's.
HELD_OUT_WORDS = ("previous", "rotate", "nine", "zoom-in", "shuzi", "speech")

_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Entry:
    """One recording. Its fields are those of an `Utterance`, but it holds no absolute path."""

    source: str
    file: str  # from the source's train folder or, for synthetic speech, from the stage's folder
    speaker: str | None = None
    text: str = ""
    held_out: bool = False

    @property
    def kind(self) -> str:
        """Either "words", "sentences" or "noise"."""
        source = SOURCES.get(self.source) or SYNTHETIC_SOURCES.get(self.source)
        return source.kind if source else "noise"

    @property
    def is_synthetic(self) -> bool:
        return self.source in SYNTHETIC_SOURCES

    @property
    def is_english(self) -> bool:
        return (SOURCES.get(self.source) or SYNTHETIC_SOURCES[self.source]).english

    @property
    def is_running_speech(self) -> bool:
        """Whether a person says whole sentences, from which training cuts short stretches."""
        return self.kind == "sentences" and not self.is_synthetic

    @property
    def is_trainable(self) -> bool:
        held_out_word = self.source in TAUGHT_SOURCES and self.text in HELD_OUT_WORDS
        return not (self.held_out or held_out_word)

    @property
    def group(self) -> str:
        """Its name in a data mix. `books` is more of the same data set as `reading`."""
        return "reading" if self.source == "books" else self.source


def prepare(
    folder: Path,
    corpus: Corpus,
    utterances: Sequence[Utterance],
    noises: Mapping[str, Sequence[Path]],
) -> None:
    """Write the manifest of the real recordings."""
    tops = {name: corpus.train_folder(name) for name in {*noises, *(u.source for u in utterances)}}

    def file(source: str, path: Path) -> str:
        return path.relative_to(tops[source]).as_posix()

    speech = [
        Entry(own.source, file(own.source, own.path), own.speaker, own.text, own.held_out)
        for own in utterances
    ]
    noise = [Entry(name, file(name, path)) for name, paths in noises.items() for path in paths]
    write_manifest(folder, speech + noise)


def write_manifest(folder: Path, entries: Iterable[Entry]) -> None:
    lines = ",\n".join(json.dumps(asdict(entry)) for entry in entries)
    write_whole(folder / _MANIFEST, f"[\n{lines}\n]\n".encode())


def read_manifest(folder: Path) -> list[Entry]:
    return [Entry(**row) for row in json.loads((folder / _MANIFEST).read_bytes())]
