"""Lists the recordings that a recipe may train on, with their speakers and transcripts.

Only the `train/` folders of the parts that are named here are ever opened. So nothing that is made
from this listing has heard a `dev/` folder, or the wake words of `phrases` and `wake`.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from stapes.errors import StapesError
from stapes.sound.dataset import scan, transcripts
from stapes.sound.files import find_sounds
from stapes.vocabulary.lexicon import entries
from stapes.vocabulary.numbers import cardinal


@dataclass(frozen=True)
class Source:
    """One part of the corpus."""

    # "words" has a folder for each word. The others have one for each speaker.
    kind: Literal["words", "sentences", "untranscribed"]
    dataset: str  # the public data set. Parts of one data set share their speakers' names.
    english: bool = True


SOURCES = {
    "commands": Source("words", "Speech Commands"),
    "others": Source("words", "Speech Commands"),
    "arabic": Source("words", "Arabic Speech Commands", english=False),
    "takes": Source("words", "DSPSpeech-20", english=False),
    "reading": Source("sentences", "LibriSpeech"),
    "connected": Source("sentences", "AN4"),
    "learners": Source("sentences", "speechocean762"),
    "books": Source("sentences", "LibriSpeech"),
    "volunteers": Source("sentences", "Common Voice"),
    # Its named speakers are LibriSpeech's, and the rest are from Common Voice.
    "untranscribed": Source("untranscribed", "LibriSpeech"),
}
MORE_SPEECH = ("books", "volunteers", "untranscribed")  # the parts that lie outside the corpus
NOISES = ("noise", "household")

_UNNAMED = "unknown"  # the folder of the clips whose speakers are not named
_HELD_OUT_ONE_IN = 12
# These data sets have too few speakers to leave the choice to a hash.
_HELD_OUT_SPEAKERS = {
    "Arabic Speech Commands": ("s04", "s13", "s22", "s28"),
    "DSPSpeech-20": ("t02", "t10", "t19", "t26"),
    # Any of its speakers may also be among its unnamed clips, so none can be held out.
    "Common Voice": (),
}


@dataclass(frozen=True)
class Utterance:
    """One sound file of speech."""

    path: Path
    source: str  # the part of the corpus that it is from
    speaker: str | None  # as "DATASET/NAME", or None if the data set does not say
    # The words, as `normalise` gives them, or "" if there is no transcript. For a source that is
    # not English, this is only a label that is the same for each recording of a word.
    text: str
    held_out: bool  # No network may train on a held-out speaker, so thresholds can be set on them.


@dataclass(frozen=True)
class Corpus:
    """The corpus's folder and, optionally, the folder that holds the parts in MORE_SPEECH."""

    folder: Path
    more_speech: Path | None = None

    def train_folder(self, source: str) -> Path:
        """The folder of one part's training recordings, which must exist."""
        top = self.more_speech if self.more_speech and source in MORE_SPEECH else self.folder
        if not (found := top / source / "train").is_dir():
            what = "further speech" if source in MORE_SPEECH else "corpus"
            raise StapesError(f"{found} is missing: give the folder that holds the whole {what}")
        return found

    def utterances(self) -> list[Utterance]:
        """All the speech, in an order that is the same on every PC. No sound file is opened."""
        sources = [name for name in SOURCES if self.more_speech or name not in MORE_SPEECH]
        found = (own for name in sources for own in _listed(name, self.train_folder(name)))
        return sorted(found, key=lambda own: (own.source, own.path.parts))

    def noise_folders(self) -> list[Path]:
        return [self.train_folder(name) for name in NOISES]

    def noises(self) -> dict[str, list[Path]]:
        """The recordings that hold no intelligible speech, by the part that they are from."""
        return {name: find_sounds(self.train_folder(name)) for name in NOISES}


def normalise(text: str) -> str:
    """A transcript as the pronouncing dictionary spells it: lower case, with no punctuation."""
    plain = re.sub("[\u2018\u2019\u02bc]", "'", unicodedata.normalize("NFKD", text.casefold()))
    plain = "".join(letter for letter in plain if not unicodedata.combining(letter))
    plain = re.sub(r"\b[0-9]{1,6}\b", lambda number: cardinal(int(number[0])), plain)
    # An apostrophe at either end is a quotation mark, unless the dictionary has it, as in 'em.
    words = (w if w in entries() else w.strip("'") for w in re.findall(r"(?:[^\W_]|')+", plain))
    return " ".join(filter(None, words))


def is_held_out(dataset: str, name: str) -> bool:
    """Whether a speaker is held out. It depends on no other speaker, so more data moves nobody."""
    if dataset in _HELD_OUT_SPEAKERS:
        return name in _HELD_OUT_SPEAKERS[dataset]
    return zlib.crc32(f"{dataset}/{name}".encode()) % _HELD_OUT_ONE_IN == 0


def _listed(name: str, folder: Path) -> Iterator[Utterance]:
    source = SOURCES[name]
    if source.kind == "words":
        rows = [(clip.path, clip.speaker, clip.word) for clip in scan(folder).clips]
    elif source.kind == "untranscribed":
        rows = [(path, path.parent.name, "") for path in find_sounds(folder)]
    else:
        texts = transcripts(folder)
        if not texts:
            raise StapesError(f"{folder} has no transcripts: it needs its transcripts.tsv")
        rows = [(path, path.parent.name, text) for path, text in texts.items() if path.is_file()]
    for path, speaker, text in rows:
        text = normalise(text) if source.english else text
        if speaker is None or speaker == _UNNAMED:
            yield Utterance(path, name, None, text, False)
        else:
            held_out = is_held_out(source.dataset, speaker)
            yield Utterance(path, name, f"{source.dataset}/{speaker}", text, held_out)
