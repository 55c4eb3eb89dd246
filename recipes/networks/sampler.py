"""Draws the batches of pretraining, with fresh augmentation each time.

A batch has three kinds of example. Every example has a label for each frame. Some also come in
pairs of one word by one speaker, which train the word embedding, and some in pairs that train the
password embedding to tell speakers apart.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recipes.networks.features import Features
from recipes.networks.manifest import TAUGHT_SOURCES, Entry
from stapes.acoustic.tdnn import Floats
from stapes.errors import StapesError
from stapes.sound.files import RATE
from stapes.training.align.forced import Alignment
from stapes.training.data import augment
from stapes.training.data.labelled import EXAMPLE_PLAN, STEPS, LabelledBatch, LabelledSpeech
from stapes.training.data.segments import FRAME, SPEEDS

Random = np.random.Generator
Labels = NDArray[np.int64]
Span = tuple[int, int, int]  # a recording's number, a first frame and the frame past the last

_LONGEST_WORD_FRAMES = 2 * STEPS - 8
_SHORTEST_WORD_FRAMES = 14
_STRETCH_FRAMES, _STRETCH_WORDS = 34, 6  # This much fits an example even when it is slowed down.
_GROUP_PAIRS = 16  # the most pairs in a row that share a speaker, or a word
_SPEED_PROBABILITIES = (0.3, 0.13, 0.16, 0.16, 0.15, 0.1)
_READ_ALOUD = ("reading", "volunteers")  # People read these faster than they give commands.
_TYPICAL_BATCHES = 8


@dataclass(frozen=True)
class DataMix:
    """How many examples of each kind a batch has, and each group of recordings' share of them.

    The shares are relative, and a group that the corpus lacks gives its share up to the others.
    """

    singles: int
    single_shares: Mapping[str, float]
    word_pairs: int
    word_shares: Mapping[str, float]
    speaker_pairs: int
    speaker_shares: Mapping[str, float]
    # The shares of the single examples that have noise added, and that are noise alone.
    noisy: float = 0.7
    noise_alone: float = 0.05


@dataclass(frozen=True)
class Batch:
    """The single examples come first. In the rest, examples 2n and 2n + 1 are a pair."""

    frames: LabelledBatch
    word_examples: slice
    words: Labels  # for each of those examples, a number that is the same for the same word
    speaker_examples: slice
    speakers: Labels  # likewise, the same for the same speaker saying the same word


class Sampler:
    """Draws batches from the recordings that a mix names and that are not held out."""

    def __init__(
        self,
        features: Features,
        alignments: Sequence[Alignment | None],
        mix: DataMix,
        memory_steps: int,
    ) -> None:
        self._mix, self._memory_steps = mix, memory_steps
        groups = {*mix.single_shares, *mix.word_shares, *mix.speaker_shares}
        used = [
            (recording, alignment)
            for recording, alignment in zip(features.speech, alignments, strict=True)
            if alignment and recording.entry.is_trainable and recording.entry.group in groups
        ]
        self.entries: list[Entry] = [recording.entry for recording, _ in used]
        self._index([alignment for _, alignment in used])
        self._single_shares = _present(mix.singles, mix.single_shares, self._stretches)
        self._word_shares = _present(mix.word_pairs, mix.word_shares, self._by_speaker)
        self._speaker_shares = _present(mix.speaker_pairs, mix.speaker_shares, self._by_word)
        self._speech = LabelledSpeech(
            [recording.variants for recording, _ in used],
            [alignment.states for _, alignment in used],
            features.noise,
            [number for number, entry in enumerate(self.entries) if entry.group in _READ_ALOUD],
        )

    def hours(self) -> dict[str, float]:
        """How much speech of each source the batches are drawn from."""
        frames = Counter[str]()
        for entry, length in zip(self.entries, self._speech.lengths.tolist(), strict=True):
            frames[entry.source] += length
        return {name: round(count * FRAME / RATE / 3600, 3) for name, count in frames.items()}

    def draw(self, random: Random) -> Batch:
        words, word_responses, word_labels = self._word_pairs(random)
        speakers, speaker_responses = self._speaker_pairs(random)
        singles = self._singles(random)
        planned = np.array([*singles, *words, *speakers], EXAMPLE_PLAN)
        single_responses = 1.4 * augment.responses(len(singles), random)
        responses = np.vstack([single_responses, *word_responses, *speaker_responses])
        frames = self._speech.draw_batch(planned, responses, self._memory_steps, random)
        middle = len(singles) + len(words)
        return Batch(
            frames,
            slice(len(singles), middle),
            word_labels,
            slice(middle, len(planned)),
            np.arange(len(speakers)) // 2,
        )

    def draw_singles(self, random: Random) -> LabelledBatch:
        """A batch without the pairs."""
        planned = np.array(self._singles(random), EXAMPLE_PLAN)
        responses = augment.responses(len(planned), random)
        return self._speech.draw_batch(planned, responses, self._memory_steps, random)

    def typical_inputs(self, random: Random) -> NDArray[np.uint8]:
        """The inputs of several batches, on which to measure a network's statistics."""
        return np.hstack([self.draw(random).frames.inputs for _ in range(_TYPICAL_BATCHES)])

    def _index(self, alignments: Sequence[Alignment]) -> None:
        """List the stretches that can be examples, and the words that a speaker says twice."""
        stretches, repeats = defaultdict(list), defaultdict(list)
        for number, (entry, alignment) in enumerate(zip(self.entries, alignments, strict=True)):
            spans = alignment.words.tolist()
            if entry.is_running_speech:
                stretches[entry.group] += [
                    (number, *_stretch(spans, at)) for at in range(len(spans))
                ]
                said = [
                    (word, start, stop)
                    for word, (start, stop) in zip(entry.text.split(), spans, strict=False)
                    if _SHORTEST_WORD_FRAMES <= stop - start <= _LONGEST_WORD_FRAMES
                ]
            else:
                said = [(entry.text, spans[0][0], spans[-1][1])]
                stretches[entry.group].append((number, *said[0][1:]))
            for word, start, stop in said if entry.speaker else ():
                repeats[entry.group, entry.speaker, word].append((number, start, stop))
        self._stretches = {group: np.array(spans) for group, spans in stretches.items()}
        self._by_speaker = defaultdict(lambda: defaultdict(dict))
        self._by_word = defaultdict(lambda: defaultdict(dict))
        for (group, speaker, word), spans in repeats.items():
            if len(spans) > 1:
                self._by_speaker[group][speaker][word] = spans
                self._by_word[group][word][speaker] = spans

    def _singles(self, random: Random) -> list[tuple]:
        planned = []
        for group in _groups(self._single_shares, self._mix.singles, random):
            number, start, stop = self._stretches[group][
                random.integers(len(self._stretches[group]))
            ]
            length = self._speech.lengths[number]
            # A command is said slowly and with nothing on either side, so make some speech so.
            alone = self.entries[number].is_running_speech and random.random() < 0.4
            audible = (start, stop) if alone else (0, length)
            slowing = (0.3 if alone else 0.1) if group in _READ_ALOUD else 0.03
            pace, noisy, shift = np.exp(random.normal(-slowing, 0.15)), self._mix.noisy, 0
            if group in TAUGHT_SOURCES:  # Any part will do, for the sake of breaths and clicks.
                noisy, shift = 0.2, random.integers(-start, length - stop + 1)
            if random.random() < self._mix.noise_alone:
                audible, pace, noisy, shift = (0, 0), 1, 1, 0
            planned.append((number, _speed(random), start, stop, *audible, pace, noisy, shift))
        return planned

    def _word_pairs(self, random: Random) -> tuple[list[tuple], list[Floats], Labels]:
        """A word must be told from the same speaker's other words, through the same microphone."""
        planned, responses, names = [], [], []
        while (lacking := self._mix.word_pairs - len(planned) // 2) > 0:
            (group,) = _groups(self._word_shares, 1, random)
            (words,) = _some(self._by_speaker[group], 1, random).values()
            speed, microphone = _speed(random), augment.responses(1, random)
            for word, spans in _some(words, min(lacking, _GROUP_PAIRS), random).items():
                planned += self._pair(spans, speed, (0.1, 0.55), random)
                responses.append(microphone + 0.6 * augment.responses(2, random))
                names += [word] * 2
        return planned, responses, np.unique(names, return_inverse=True)[1]

    def _speaker_pairs(self, random: Random) -> tuple[list[tuple], list[Floats]]:
        """An impostor uses the owner's microphone, so several speakers of a word share one."""
        planned, responses = [], []
        while (lacking := self._mix.speaker_pairs - len(planned) // 2) > 0:
            (group,) = _groups(self._speaker_shares, 1, random)
            ((word, speakers),) = _some(self._by_word[group], 1, random).items()
            speed, microphone = _speed(random), augment.responses(1, random)
            chosen = _some(speakers, _GROUP_PAIRS // 2, random)
            # The owner's voice must not pass with other words, either.
            again = (_some(self._by_speaker[group][own], 1, random) for own in list(chosen)[:3])
            others = [spans for own in again for other, spans in own.items() if other != word]
            for spans in [*chosen.values(), *others][:lacking]:
                planned += self._pair(spans, speed, (0.05, 0.2), random)
                responses.append(microphone + 0.25 * augment.responses(2, random))
        return planned, responses

    def _pair(
        self, spans: Sequence[Span], speed: int, noisy: tuple[float, float], random: Random
    ) -> list[tuple]:
        """A word as it is taught and as it is said later, each with its probability of noise."""
        planned = []
        for at, probability in zip(random.permutation(len(spans))[:2], noisy, strict=True):
            number, start, stop = spans[at]
            entry = self.entries[number]
            audible = (
                (start, stop) if entry.is_running_speech else (0, self._speech.lengths[number])
            )
            pace = SPEEDS[speed] ** 0.3 * (0.8 if entry.group in _READ_ALOUD else 1)
            pace *= random.normal(1, 0.04)
            planned.append((number, speed, start, stop, *audible, pace, probability, 0))
        return planned


def _present(count: int, shares: Mapping[str, float], index: Mapping) -> dict[str, float]:
    present = {group: share for group, share in shares.items() if group in index}
    if count and not present:
        raise StapesError(f"the corpus has no usable recordings in any of: {', '.join(shares)}")
    return present


def _stretch(spans: Sequence[Sequence[int]], first: int) -> tuple[int, int]:
    """The frames of a word, and of as many of the words after it as fit an example."""
    start, stop = spans[first]
    ends = (end for _, end in spans[first : first + _STRETCH_WORDS])
    return start, max(end for end in ends if end == stop or end - start <= _STRETCH_FRAMES)


def _speed(random: Random) -> int:
    """An index into SPEEDS."""
    return int(np.searchsorted(np.cumsum(_SPEED_PROBABILITIES)[:-1], random.random()))


def _groups(shares: Mapping[str, float], count: int, random: Random) -> list[str]:
    names, edges = list(shares), np.cumsum(list(shares.values()))
    return [names[at] for at in np.searchsorted(edges, random.random(count) * edges[-1:].sum())]


def _some(table: dict, count: int, random: Random) -> dict:
    keys = list(table)
    return {keys[at]: table[keys[at]] for at in random.permutation(len(keys))[:count]}
