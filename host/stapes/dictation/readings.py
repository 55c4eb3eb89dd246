"""Pairs a speaker's sound with the sentences that were read, as examples to learn a voice from."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from stapes.chip.wire.live import Notice
from stapes.chip.wire.waking import Asleep, Awake
from stapes.dictation.documents import read_document
from stapes.dictation.editing import Editor
from stapes.dictation.lexicon import spellings
from stapes.dictation.phrases import transcribe
from stapes.dictation.search import Search, Word
from stapes.dictation.session import Session
from stapes.dictation.sources import News
from stapes.dictation.text import tokenised
from stapes.dictation.trigram import END
from stapes.dictation.windows import Scorer
from stapes.errors import StapesError
from stapes.paths import DATA
from stapes.sound.dataset import transcripts
from stapes.sound.files import RATE, Samples, require_sounds, stream

SCRIPT = DATA / "voice-script.txt"
MOST_MINUTES = 30

_MOST_SCRIPT_WORDS = 10_000
_LONGEST_SECONDS = 35
_MARGIN_SECONDS = 0.3
# A reading counts if this share of its letters, and of the sentence's, are the same.
_LEAST_LIKENESS = 0.6
_LEAST_LENGTH = 0.8  # of the shorter of the two, as a share of the longer
_TRIES = 2


@dataclass(frozen=True)
class Example:
    samples: Samples
    text: str  # in the acoustic model's letters


@dataclass(frozen=True)
class Prompt:
    """A sentence that is to be read now. It is asked for `again` if something else was heard."""

    number: int
    sentence: str
    again: bool = False


class Reader:
    """Makes examples for one acoustic model. `english` says how numerals are read."""

    def __init__(self, model: Scorer, english: bool, script: Path = SCRIPT) -> None:
        self._model, self._english, self._script = model, english, script
        self._letters = Search(model.alphabet, None)

    @cached_property
    def sentences(self) -> list[str]:
        """The sentences of the script that the acoustic model can spell."""
        script = self._script
        text = read_document(script)
        if len(text.split()) > _MOST_SCRIPT_WORDS:
            raise StapesError(f"{script} has more than {_MOST_SCRIPT_WORDS:,} words: shorten it")
        parts = re.split(r"(?<=[.!?])(?<!Mr\.)(?<!Mrs\.)(?<!Dr\.)\s+|\n\s*\n", text)
        if not (sentences := [" ".join(part.split()) for part in parts if self._spelt(part)]):
            raise StapesError(f"{script} has no sentence in the acoustic model's letters")
        return sentences

    def from_files(self, paths: Sequence[Path], warn: Callable[[str], object]) -> list[Example]:
        """Cut recordings of the script into sentences. A transcript table replaces the script."""
        examples: list[Example] = []
        room = MOST_MINUTES * 60 * RATE
        for path in paths:
            table = transcripts(path) if path.is_dir() else {}
            for file in require_sounds(path):
                if table and file not in table:
                    warn(f"left out {file}, which has no line in the transcript table")
                    continue
                samples = _at_most(file, room)
                room -= len(samples)
                if table:
                    found = [Example(samples, self._spelt(table[file]))]
                    found = [own for own in found if own.text and _is_short(own.samples)]
                    fault = f"is over {_LONGEST_SECONDS} s, or has letters that the model lacks"
                else:
                    found, fault = list(self._cut(samples)), "has no sentence of the script"
                if not found:
                    warn(f"left out {file}, which {fault}")
                examples += found
        return examples

    def prompted(
        self, session: Session, news: Iterable[News]
    ) -> Iterator[Prompt | Example | Asleep | Notice]:
        """Ask for each sentence in turn, until the script is read or "stop dictation" is said."""
        at = tries = 0
        heard: list[Word] = []
        recording: list[Samples] = []
        session.recording = recording
        for own in session.follow(news):
            if isinstance(own, Asleep | Notice):
                yield own
                continue
            if isinstance(own, Awake):
                recording.clear()
            elif Editor().take(own).stops:
                return
            else:
                heard += own
                text, said = self._spelt(self.sentences[at]), _text(heard)
                if len(said) < len(text) * 0.9 and not _reaches_end(said, text):
                    continue  # a pause inside the sentence
                samples = np.concatenate(recording)[_span(heard[0].start, heard[-1].end)]
                tries += 1
                if good := _alike(said, text) and _is_short(samples):
                    yield Example(samples, text)
                if good or tries == _TRIES:
                    at, tries = at + 1, 0
                if at == len(self.sentences):
                    return
            heard = []
            yield Prompt(at + 1, self.sentences[at], tries > 0)

    def _spelt(self, sentence: str) -> str:
        """Return a sentence in the model's letters, or nothing if it has a word that they lack."""
        alphabet, english = self._model.alphabet, self._english
        text = tokenised([sentence], english)
        ways = [spellings(text.words[own], alphabet, english) for own in text.tokens if own != END]
        return " ".join(way[0] for way in ways) if all(ways) else ""

    def _cut(self, samples: Samples) -> Iterator[Example]:
        texts = list(map(self._spelt, self.sentences))
        blocks = np.split(samples, range(RATE, len(samples), RATE))
        heard = [
            word for phrase in transcribe(self._model, self._letters, blocks) for word in phrase
        ]
        script = " ".join(texts).split()
        matches = SequenceMatcher(None, script, [word.text for word in heard], autojunk=False)
        # Between two words that match, the script and what was heard keep pace with each other.
        pairs = [
            (run.a + step, run.b + step)
            for run in matches.get_matching_blocks()[:-1]
            for step in range(run.size + 1)
        ]
        if not pairs:
            return
        (first, first_heard), (last, last_heard) = pairs[0], pairs[-1]
        pairs.insert(0, (first - len(heard), first_heard - len(heard)))
        pairs.append((last + len(heard), last_heard + len(heard)))
        edges = np.cumsum([0, *(len(text.split()) for text in texts)])
        guesses = np.interp(edges, *np.transpose(pairs)).round().clip(0, len(heard)).astype(int)
        pauses = [np.inf, *(b.start - a.end for a, b in pairwise(heard)), np.inf]
        # A misheard word may have been split or joined, so each edge moves to a pause beside it.
        cuts = [
            max(range(max(own - 1, 0), min(own + 2, len(pauses))), key=pauses.__getitem__)
            for own in guesses
        ]
        for text, (start, end) in zip(texts, pairwise(cuts), strict=True):
            if start < end and _alike(_text(heard[start:end]), text):
                span = _span(heard[start].start, heard[end - 1].end, pauses[start], pauses[end])
                if _is_short(samples[span]):
                    yield Example(samples[span], text)


def _at_most(file: Path, room: int) -> Samples:
    blocks, count = [], 0
    for block in stream(file):
        blocks.append(block)
        if (count := count + len(block)) > room:
            raise StapesError(f"a voice is learnt from {MOST_MINUTES} minutes at most: give less")
    return np.concatenate(blocks)


def _text(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words).lower()


def _span(start: float, end: float, before: float = np.inf, after: float = np.inf) -> slice:
    """Return the samples between two times, with a part of the pause on each side."""
    start, end = start - min(_MARGIN_SECONDS, before / 2), end + min(_MARGIN_SECONDS, after / 2)
    return slice(max(round(start * RATE), 0), round(end * RATE))


def _is_short(samples: Samples) -> bool:
    return len(samples) <= _LONGEST_SECONDS * RATE


def _alike(heard: str, text: str) -> bool:
    same = sum(run.size for run in SequenceMatcher(None, heard, text, False).get_matching_blocks())
    shorter, longer = sorted((len(heard), len(text)))
    return same >= _LEAST_LIKENESS * longer and shorter > _LEAST_LENGTH * longer


def _reaches_end(heard: str, text: str) -> bool:
    return len(heard) > _LEAST_LENGTH * len(text) and heard.split()[-1] == text.split()[-1]
