"""Reads recordings and turns them into training data.

A file that cannot be used is left out, with a warning.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TypeVar, cast

import numpy as np
from joblib import Parallel, cpu_count, delayed

from stapes.frontend.features import log_energies
from stapes.progress import Progress
from stapes.sound import synthetic
from stapes.sound.dataset import Clip
from stapes.sound.decoding import SoundError
from stapes.sound.files import RATE, Samples, stream
from stapes.training.data.generated import GeneratedSpeech
from stapes.training.data.pool import Generated, PoolBuilder, Recorded, TrainingData
from stapes.training.data.segments import (
    FRAME,
    MAX_WORD_FRAMES,
    Segment,
    noise_segments,
    talk_segments,
    voice_segments,
    word_frames,
    word_segments,
)
from stapes.training.data.utterances import utterances

Random = np.random.Generator
Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_CLIP_SECONDS = 600
MAX_SENTENCE_SECONDS = 60

_WORTH_WORKERS, _MOST_WORKERS = 700, 6  # each takes seconds to start, and 250 MB
_SHORTEST = 6 * FRAME
_WORD_SEGMENTS = 80_000  # in all, shared between the clips
_MOST_VARIANTS = 20
_ANY_WORD_EVERY = 8  # one word in this many of the synthetic bank is used
_TALK_VARIANTS = 2
_STRETCH_FRAMES = 25
_ENOUGH_TALK_FRAMES = 600 * RATE // FRAME
_SENTENCE_WORDS, _SENTENCE_FRAMES = 8, 200
_BEEPS = 300
_SYNTHETIC_NOISES = 250
_HELD_PART_EVERY = 7  # one part in this many of a long file is held out
_MOST_HELD_SAMPLES = 2 * 3600 * RATE


@dataclass
class Others:
    """Sounds to reject: words by themselves, and running speech."""

    words: list[list[Segment]] = field(default_factory=list)
    talk: list[list[Segment]] = field(default_factory=list)
    held_words: list[Samples] = field(default_factory=list)
    held_talk: list[Samples] = field(default_factory=list)


class Reader:
    """Decodes files and computes their features, in parallel when there are many."""

    def __init__(self, random: Random, progress: Progress, warn: Callable[[str], object]) -> None:
        self._random, self._progress, self._warn = random, progress, warn

    def words(self, clips: Sequence[Clip]) -> list[tuple[Clip, list[Segment]]]:
        """Return the variants of each utterance in the clips.

        Where each utterance gets few variants, those of a rare word are used several times over.
        """
        count = int(np.clip(_WORD_SEGMENTS / len(clips), 2, _MOST_VARIANTS))
        sizes = Counter(clip.word for clip in clips)
        most = min(_MOST_VARIANTS // count, 4)
        times = {word: min(max(sizes.values()) // size, most) for word, size in sizes.items()}

        def work(clip: Clip, random: Random) -> list[list[Segment]]:
            return [word_segments(s, count, random) for s in _utterances(clip) * times[clip.word]]

        made = self._each("reading the words", clips, work)
        return [(clip, segments) for clip, own in made for segments in own]

    def held_words(self, clips: Sequence[Clip]) -> dict[Clip, list[Samples]]:
        """Return the samples of each utterance in each held-out clip."""
        return dict(self._each("reading held-out words", clips, lambda clip, _: _utterances(clip)))

    def sentences(self, paths: Sequence[Path]) -> list[tuple[Path, list[Segment]]]:
        """Return each recording of a sentence at several speeds."""

        def work(path: Path, random: Random) -> list[Segment]:
            return voice_segments(_whole(path, MAX_SENTENCE_SECONDS), False, random)

        return list(self._each("reading the sentences", paths, work))

    def any_words(self) -> list[list[Segment]]:
        """Return a sample of the synthetic word bank, each word at several speeds."""
        sounds = list(synthetic.word_bank().values())[::_ANY_WORD_EVERY]
        return self._all(
            "making other words", sounds, lambda word, r: voice_segments(word, True, r)
        )

    def numbers(self, sounds: Sequence[Samples]) -> list[list[Segment]]:
        """Return phrases from the synthetic bank of numbers, each at several speeds."""
        padded = [np.pad(sound, RATE // 10) for sound in sounds]
        return self._all("making numbers", padded, lambda own, r: voice_segments(own, False, r))

    def noises(self, paths: Sequence[Path]) -> list[list[Segment]]:
        """Return synthetic noise, and then the user's noise in parts of a few seconds."""

        def synthetic_noise(_: int, random: Random) -> list[Segment]:
            return noise_segments(synthetic.noise(random), 2, random)

        rooms = self._all("making noise", range(_SYNTHETIC_NOISES), synthetic_noise)
        return rooms + [part for own in self._all("reading noise", paths, _noise) for part in own]

    def beeps(self) -> list[list[Segment]]:
        """Return synthetic beeps and chimes, which must not be taken for short words."""
        sounds = (synthetic.beeps(self._random) for _ in range(_BEEPS))
        return [noise_segments(sound, 1, self._random) for sound in sounds]

    def others(self, paths: Sequence[Path], held: Sequence[Path]) -> Others:
        """Read the sounds to reject, and sort them into single words and running speech."""
        found, room = Others(), _MOST_HELD_SAMPLES
        files = [(path, True) for path in held] + [(path, False) for path in paths]
        for _, one in self._each("reading other sounds", files, lambda f, r: _other(*f, r)):
            found.words += one.words
            found.talk += one.talk
            if room > 0:
                found.held_words += one.held_words
                found.held_talk += one.held_talk
                room -= sum(map(len, one.held_words + one.held_talk))
        return found

    def data(
        self,
        words: Sequence[tuple[int, list[Segment]]],
        others: Others,
        noises: Sequence[list[Segment]],
        bank: Sequence[Samples],
        generated: GeneratedSpeech | None,
    ) -> TrainingData:
        """Pool everything that fine-tuning draws on. `words` are the recordings, with labels.

        With no recordings of the words, no recorded speech is used. It would all be labelled as
        other speech, and the network would learn to reject whatever sounds real.
        """
        builder = PoolBuilder()
        recorded = self._recorded(builder, words, others, bank) if words else None
        pooled = generated and Generated(
            builder.add_whole(generated.words),
            generated.labels,
            builder.add_whole(generated.near_misses),
            builder.add_whole(generated.remarks),
            builder.add_stretches(generated.talk, _STRETCH_FRAMES),
        )
        noise = builder.add_whole(noises)
        beeps = builder.add_whole(self.beeps())
        return TrainingData(builder.pool(), recorded, pooled, noise, beeps)

    def _recorded(
        self,
        builder: PoolBuilder,
        words: Sequence[tuple[int, list[Segment]]],
        others: Others,
        bank: Sequence[Samples],
    ) -> Recorded:
        """If there is too little running speech, synthetic words are joined to make up the rest."""

        def sentence(sounds: list[Samples], random: Random) -> list[Segment]:
            joined = np.concatenate([sound[FRAME:-FRAME] for sound in sounds])
            return talk_segments(joined, _TALK_VARIANTS, random)

        real_frames = sum(len(part[0].energies) for part in others.talk)
        lacking = _ENOUGH_TALK_FRAMES - real_frames
        size = max(lacking // _SENTENCE_FRAMES, 0), _SENTENCE_WORDS
        chosen = [
            [bank[index] for index in row] for row in self._random.integers(len(bank), size=size)
        ]
        talk = self._all("making sentences", chosen, sentence)
        spare = self._all("making other words", bank, lambda word, r: word_segments(word, 3, r))
        return Recorded(
            builder.add_whole([variants for _, variants in words]),
            np.array([label for label, _ in words]),
            builder.add_whole(others.words),
            builder.add_whole(spare),
            builder.add_stretches(others.talk + talk, _STRETCH_FRAMES),
            real_frames // _STRETCH_FRAMES,
        )

    def _all(
        self, label: str, items: Sequence[Item], work: Callable[[Item, Random], Result]
    ) -> list[Result]:
        return [result for _, result in self._each(label, items, work)]

    def _each(
        self, label: str, items: Sequence[Item], work: Callable[[Item, Random], Result]
    ) -> Iterator[tuple[Item, Result]]:
        """Yield each item with the result of `work` on it, and warn of those that fail.

        Each item has its own random numbers, so the number of workers does not change the result.
        """
        seed = int(self._random.integers(2**63))

        if not items:
            return
        workers = min(cpu_count(), _MOST_WORKERS) if len(items) >= _WORTH_WORKERS else 1
        jobs = (delayed(_attempt)(work, item, [seed, n]) for n, item in enumerate(items))
        with self._progress(label, len(items)) as advance:
            results = Parallel(workers, return_as="generator", max_nbytes=None)(jobs)
            for item, result in zip(items, results, strict=True):
                if isinstance(result, SoundError):
                    self._warn(f"{result}. It is left out.")
                else:
                    yield item, cast(Result, result)
                advance()


def _attempt(
    work: Callable[[Item, Random], Result], item: Item, seed: list[int]
) -> Result | SoundError:
    try:
        return work(item, np.random.default_rng(seed))
    except SoundError as problem:
        return SoundError(problem.path, problem.cause)  # without the decoder's buffers


def _parts(path: Path, seconds: int) -> Iterator[Samples]:
    """Yield a file in parts of at most `seconds`, except any that is silent or too short to use."""
    blocks = stream(path)
    while part := list(islice(blocks, seconds)):
        samples = np.concatenate(part)
        if len(samples) >= _SHORTEST and samples.std() > 0.5:
            yield samples


def _whole(path: Path, seconds: int) -> Samples:
    parts = list(islice(_parts(path, seconds), 2))
    if not parts:
        raise SoundError(path, "is silent, or too short to hold a word")
    if len(parts) > 1:
        raise SoundError(path, f"is over {seconds} s long: cut it into shorter files")
    return parts[0]


def _utterances(clip: Clip) -> list[Samples]:
    found = utterances(_whole(clip.path, MAX_CLIP_SECONDS))
    if len(found[0]) > MAX_WORD_FRAMES * FRAME:
        word = word_frames(log_energies(found[0]))
        if word.stop - word.start > MAX_WORD_FRAMES:
            seconds = MAX_WORD_FRAMES * FRAME // RATE
            raise SoundError(clip.path, f"has over {seconds} s of sound without a pause")
    return found


def _other(path: Path, held: bool, random: Random) -> Others:
    found = Others()
    for number, part in enumerate(_parts(path, 30), 1):
        is_word = len(part) <= 4 * RATE and talk_segments(part, 1, random)[0].speech.sum() <= 50
        if held or number % _HELD_PART_EVERY == 0:
            (found.held_words if is_word else found.held_talk).append(part)
        elif is_word:
            found.words.append(word_segments(part, 4, random))
        else:
            found.talk.append(talk_segments(part, _TALK_VARIANTS, random))
    return found


def _noise(path: Path, random: Random) -> list[list[Segment]]:
    return [noise_segments(part, 2, random) for part in _parts(path, 5)]
