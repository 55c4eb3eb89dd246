"""What a pretrained network's lessons hold: sounds to name, and words and voices to tell apart."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recipes.networks.contrast import contrastive_gradients
from recipes.networks.corpus import FOREIGN_WORDS, SENTENCES, Recording
from stapes.acoustic.tdnn import Floats
from stapes.acoustic.units import EMBEDDING, EMBEDDING_GAIN, PASSWORD_EMBEDDING, STATE_UNITS
from stapes.training.align.forced import Alignment
from stapes.training.data import augment
from stapes.training.data.labelled import EXAMPLE_PLAN, STEPS, LabelledBatch, LabelledSpeech
from stapes.training.data.segments import SPEEDS, Segment
from stapes.training.finetune.frame_loss import state_gradients, voice_activity_gradients
from stapes.training.finetune.loop import Loss

Random = np.random.Generator

_LONGEST_FRAMES = 2 * STEPS - 8
_SHORTEST_WORD_FRAMES = 14
_GROUP = 16  # pairs from one speaker, or of one word
_VARIANT_PROBABILITIES = (0.3, 0.13, 0.16, 0.16, 0.15, 0.1)


@dataclass(frozen=True)
class DataMix:
    """Scenes in half a lesson, and each source's share of them."""

    sounds: int
    sound_shares: Mapping[str, float]
    words: int
    word_shares: Mapping[str, float]
    voices: int
    voice_shares: Mapping[str, float]
    weights: tuple[float, float, float]  # of the three losses


class Pretraining:
    def __init__(
        self,
        recordings: Sequence[Recording],
        alignments: Sequence[Alignment],
        noise: Sequence[Sequence[Segment]],
        mix: DataMix,
        memory_steps: int,
    ) -> None:
        self._mix, self._memory_steps = mix, memory_steps
        self._spoken = LabelledSpeech(
            [r.takes for r in recordings], [a.states for a in alignments], noise
        )
        self.errors = np.zeros(3)  # lately: the sounds' loss, and the words' and voices' errors
        # Each is rows of a recording, a first frame and the one past the last.
        stretches, utterances = defaultdict(list), defaultdict(list)
        for number, (recording, aligned) in enumerate(zip(recordings, alignments, strict=True)):
            source, spans = recording.source, aligned.words.tolist()
            if source in SENTENCES:
                stretches[source] += [(number, *_run(spans[at:])) for at in range(len(spans))]
                for word, (start, stop) in zip(recording.text.split(), spans, strict=True):
                    if _SHORTEST_WORD_FRAMES <= stop - start <= _LONGEST_FRAMES:
                        utterances[source, recording.speaker, word].append((number, start, stop))
            else:
                stretches[source].append((number, spans[0][0], spans[-1][1]))
                utterances[source, recording.speaker, recording.text].append(stretches[source][-1])
        self._stretches = {source: np.array(rows) for source, rows in stretches.items()}
        self._by_speaker = defaultdict(lambda: defaultdict(dict))
        self._by_word = defaultdict(lambda: defaultdict(dict))
        for (source, speaker, word), rows in utterances.items():
            if len(rows) > 1:
                self._by_speaker[source][speaker][word] = rows
                self._by_word[source][word][speaker] = rows

    def draw(self, random: Random) -> tuple[NDArray[np.uint8], Callable[[Floats], Loss]]:
        plan = self._mix
        pairs, pair_tones, words = self._word_pairs(random)
        voiced, voice_tones, speakers = self._voice_pairs(random)
        planned = np.array([*self._sounds(random), *pairs, *voiced], EXAMPLE_PLAN)
        responses = np.vstack(
            [1.4 * augment.responses(plan.sounds, random), *pair_tones, *voice_tones]
        )
        batch = self._spoken.draw_batch(planned, responses, self._memory_steps, random)
        paired = [
            (slice(plan.sounds, plan.sounds + plan.words), EMBEDDING, words),
            (slice(plan.sounds + plan.words, None), PASSWORD_EMBEDDING, speakers),
        ]

        def loss_of(scores: Floats) -> Loss:
            gradients, errors = np.zeros_like(scores), np.zeros(3)
            gradients[..., 0] = voice_activity_gradients(scores[..., 0], batch.speech)
            found, errors[0] = state_gradients(scores[..., STATE_UNITS], batch.states)
            gradients[..., STATE_UNITS] = plan.weights[0] * found
            for number, (own, units, kinds) in enumerate(paired, 1):
                if len(kinds):
                    embeddings, speech = (
                        EMBEDDING_GAIN * scores[:, own, units],
                        batch.speech[:, own],
                    )
                    found, errors[number] = contrastive_gradients(embeddings, speech, kinds, random)
                    gradients[:, own, units] = plan.weights[number] * EMBEDDING_GAIN * found
            return Loss(gradients / len(planned), lambda: self._note(errors))

        return batch.inputs, loss_of

    def sounds(self, random: Random) -> LabelledBatch:
        """The scenes of half a lesson that have sounds to name."""
        planned = np.array(self._sounds(random), EXAMPLE_PLAN)
        return self._spoken.draw_batch(
            planned, augment.responses(len(planned), random), self._memory_steps, random
        )

    def _note(self, errors: NDArray[np.float64]) -> None:
        self.errors += 0.01 * (errors - self.errors)

    def _sounds(self, random: Random) -> list[tuple]:
        planned = []
        for source in _sources(self._mix.sound_shares, self._mix.sounds, random):
            rows = self._stretches[source]
            row = rows[random.integers(len(rows))]
            # People give commands more slowly than they read, and with nothing on either side.
            alone = source in SENTENCES and random.random() < 0.4
            slower = (0.3 if alone else 0.1) if source == "reading" else 0.03
            pace = np.exp(random.normal(-slower, 0.15))
            planned.append(self._part(row, _variant(random), alone, pace, 0.7))
            if source in FOREIGN_WORDS:  # any part of it, for the breaths and clicks
                shift = random.integers(-row[1], self._spoken.lengths[row[0]] - row[2] + 1)
                planned[-1] = (*planned[-1][:7], 0.2, shift)
            if random.random() < 0.05:  # noise alone
                planned[-1] = (*planned[-1][:4], 0, 0, 1, 1, 0)
        return planned

    def _word_pairs(self, random: Random) -> tuple[list[tuple], list[Floats], NDArray[np.int64]]:
        planned, responses, names = [], [], []
        while (lacking := (self._mix.words - len(planned)) // 2) > 0:
            (source,) = _sources(self._mix.word_shares, 1, random)
            (words,) = _some(self._by_speaker[source], 1, random).values()
            variant, tone = _variant(random), augment.responses(1, random)
            for word, rows in _some(words, min(lacking, _GROUP), random).items():
                planned += self._pair(source, rows, variant, (0.1, 0.55), random)
                responses.append(tone + 0.6 * augment.responses(2, random))
                names += [word] * 2
        return planned, responses, np.unique(names, return_inverse=True)[1]

    def _voice_pairs(self, random: Random) -> tuple[list[tuple], list[Floats], NDArray[np.int64]]:
        """An impostor uses the owner's microphone, so a group of speakers shares one."""
        planned, responses = [], []
        while (lacking := (self._mix.voices - len(planned)) // 2) > 0:
            (source,) = _sources(self._mix.voice_shares, 1, random)
            ((word, speakers),) = _some(self._by_word[source], 1, random).items()
            variant, tone = _variant(random), augment.responses(1, random)
            chosen = _some(speakers, _GROUP // 2, random)
            # The owner's voice must not pass with other words, either.
            again = (_some(self._by_speaker[source][s], 1, random) for s in list(chosen)[:3])
            others = [rows for own in again for other, rows in own.items() if other != word]
            for rows in [*chosen.values(), *others][:lacking]:
                planned += self._pair(source, rows, variant, (0.05, 0.2), random)
                responses.append(tone + 0.25 * augment.responses(2, random))
        return planned, responses, np.arange(len(planned)) // 2

    def _pair(
        self, source: str, rows: list, variant: int, noisy: tuple[float, float], random: Random
    ) -> list[tuple]:
        """What is taught, and what is said later, each with its chance of noise."""
        pace = SPEEDS[variant] ** 0.3 * (0.8 if source == "reading" else 1)
        return [
            self._part(
                rows[at], variant, source in SENTENCES, pace * random.normal(1, 0.04), probability
            )
            for at, probability in zip(random.permutation(len(rows))[:2], noisy, strict=True)
        ]

    def _part(
        self, row: Sequence[int], variant: int, alone: bool, pace: float, noisy: float
    ) -> tuple:
        recording, start, stop = row
        heard = (start, stop) if alone else (0, self._spoken.lengths[recording])
        return recording, variant, start, stop, *heard, pace, noisy, 0


def _run(spans: list[list[int]]) -> tuple[int, int]:
    """As many of the words as fit a scene, even when they are said slowly."""
    start, stop = spans[0]
    return start, max(end for _, end in spans[:6] if end == stop or end - start <= 34)


def _variant(random: Random) -> int:
    return int(np.searchsorted(np.cumsum(_VARIANT_PROBABILITIES)[:-1], random.random()))


def _sources(shares: Mapping[str, float], count: int, random: Random) -> list[str]:
    names, edges = list(shares), np.cumsum(list(shares.values()))
    return [names[at] for at in np.searchsorted(edges, random.random(count) * edges[-1])]


def _some(table: dict, count: int, random: Random) -> dict:
    keys = list(table)
    return {keys[at]: table[keys[at]] for at in random.permutation(len(keys))[:count]}
