"""Makes the reading coach's trials from recorded sentences.

Nobody in the corpus skips, repeats or stalls on purpose, so those are made. A skip or a misreading
is made by changing the page, and the rest by cutting the sound where its words are aligned.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from recipes.reading import marks_of
from stapes.acoustic.checkpoint import load_checkpoint
from stapes.sound.dataset import transcripts
from stapes.sound.files import RATE, Samples, read
from stapes.training.align.forced import Sentence
from stapes.training.data.segments import FRAME, talk_segments
from stapes.training.finetune.adapt import aligned
from stapes.vocabulary.lexicon import pronunciations
from stapes.vocabulary.story_text import written_words

GOOD, BAD = 1.5, 0.5  # limits on the experts' mark for a word's worst sound

_ADULT, _PERFECT = 99, 2.0  # what stands for an age and for marks where the corpus has none
_QUIET_FRAMES = 8


@dataclass(frozen=True, eq=False)
class Reading:
    """One recorded sentence."""

    words: list[str]
    samples: Samples
    spans: NDArray[np.int64]  # each word's first sample, and the one past its last
    marks: list[float]
    age: int

    def quiet(self, seconds: float) -> Samples:
        """Return the recording's own background, by playing its quietest part to and fro."""
        frames = self.samples[: len(self.samples) // FRAME * FRAME].reshape(-1, FRAME)
        powers = np.convolve(frames.var(1), np.ones(_QUIET_FRAMES), "valid")
        part = frames[powers.argmin() :][:_QUIET_FRAMES].ravel()
        return np.resize(np.concatenate([part, part[::-1]]), int(seconds * RATE))

    def cut_before(self, word: int) -> int:
        return int(self.spans[word - 1, 1] + self.spans[word, 0]) // 2

    def with_repeat(self, word: int) -> Samples:
        start, stop = self.spans[word]
        return np.concatenate([self.samples[:stop], self.quiet(0.2), self.samples[start:]])

    def with_restart(self, word: int) -> Samples:
        begun, again = self.samples[: self.cut_before(word)], self.samples[self.spans[0, 0] :]
        return np.concatenate([begun, self.quiet(0.4), again])

    def with_correction(self, word: int) -> Samples:
        """Say another word of the sentence in place of this one, go on by one, and then go back."""
        wrong, after = (self.spans[(word + by) % len(self.spans)] for by in (2, 1))
        start = self.spans[word, 0]
        slip = (self.samples[first:end] for first, end in (wrong, after))
        return np.concatenate([self.samples[:start], *slip, self.quiet(0.5), self.samples[start:]])

    def with_pause(self, word: int) -> Samples:
        return np.insert(self.samples, self.cut_before(word), self.quiet(3))

    def with_stall(self, word: int) -> Samples:
        return np.concatenate([self.samples[: self.cut_before(word)], self.quiet(6)])


def readings(folder: Path, paths: Sequence[Path] | None = None) -> Iterator[Reading]:
    """Read a folder's sentences, or some of them, and align them with the base network.

    The coach has another network and another search, so it is not measured against itself.
    """
    base, random, texts = load_checkpoint(), np.random.default_rng(0), transcripts(folder)
    labels = marks_of(folder) if (folder / "labels.json").exists() else {}
    for path in texts if paths is None else paths:
        words, samples = texts[path].lower().split(), read(path)
        (segment,) = talk_segments(samples, 1, random)
        alignment = aligned(base, segment, Sentence([*map(pronunciations, words)]))
        if alignment and len(written_words(" ".join(words))) == len(words) > 1:
            label = labels.get(path, {"age": _ADULT, "worst_sound": [_PERFECT] * len(words)})
            yield Reading(
                words, samples, alignment.words * FRAME, label["worst_sound"], label["age"]
            )


def changed_pages(
    reading: Reading, pool: Sequence[str], random: np.random.Generator
) -> Iterator[tuple[str, list[str], int]]:
    """Yield a page with a word that the reader skips, and one with a word that they say as another.

    Each comes with its kind and the index of that word. The new word is drawn from `pool`.
    """
    words = reading.words

    def unlike(neighbours: Sequence[str]) -> str:
        sounds = {way for word in neighbours for way in pronunciations(word)}
        while not sounds.isdisjoint(pronunciations(new := pool[int(random.integers(len(pool)))])):
            pass
        return new

    at = int(random.integers(len(words)))
    yield "skipped", [*words[:at], unlike(words[max(at - 1, 0) : at + 1]), *words[at:]], at
    if good := [at for at, mark in enumerate(reading.marks) if mark >= GOOD]:
        at = int(random.choice(good))
        yield "misread", [*words[:at], unlike([words[at]]), *words[at + 1 :]], at
