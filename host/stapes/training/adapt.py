"""Adapts the base network to recordings of sentences, which it aligns with their transcripts."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from stapes.training import scenes
from stapes.training.align import Alignment, Sentence
from stapes.training.base import Base
from stapes.training.fit import Marks, Pace, refit, typical_inputs
from stapes.training.network import Floats
from stapes.training.spoken import (
    CAST,
    PHONES,
    Spoken,
    anchor,
    half_logs,
    judge_halves,
    judge_speech,
)
from stapes.training.takes import SPEEDS, Take

_SCENES = 64
_RATE = 0.005
_ANCHOR = 0.1
_STRETCH_FRAMES = 40
_FEWEST_LESSONS, _MOST_LESSONS = 150, 3000
_FRAMES_A_LESSON = 60


def aligned(base: Base, take: Take, sentence: Sentence) -> Alignment | None:
    return sentence.align(half_logs(base.network, take, is_word=False))


def lessons_for(alignments: Sequence[Alignment]) -> int:
    frames = sum(len(alignment.halves) for alignment in alignments)
    return int(np.clip(frames / _FRAMES_A_LESSON, _FEWEST_LESSONS, _MOST_LESSONS))


class _Course:
    """Most scenes are the user's. For the rest, the network must answer as it used to."""

    def __init__(self, base: Base, spoken: Spoken, own: int) -> None:
        self._teacher = base.network
        self._spoken, self._own = spoken, own

    def draw(
        self, random: np.random.Generator
    ) -> tuple[NDArray[np.uint8], Callable[[Floats], Marks]]:
        lengths, mine = self._spoken.lengths, 3 * _SCENES // 4
        cast = np.zeros(_SCENES, CAST)
        cast["recording"] = random.integers(self._own, len(lengths), _SCENES)
        shares = lengths[: self._own] / lengths[: self._own].sum()
        cast["recording"][:mine] = random.choice(self._own, mine, p=shares)
        cast["variant"] = random.integers(len(SPEEDS), size=_SCENES) * (
            random.random(_SCENES) < 0.8
        )
        cast["end"] = lengths[cast["recording"]]
        cast["start"] = random.integers(np.maximum(cast["end"] - _STRETCH_FRAMES, 1))
        cast["stop"] = np.minimum(cast["start"] + _STRETCH_FRAMES, cast["end"])
        cast["pace"], cast["noisy"] = np.exp(random.normal(0, 0.12, _SCENES)), 0.5
        memory = self._teacher.shape.memory_steps
        staged = self._spoken.stage(cast, scenes.tones(_SCENES, random), memory, random)
        before = self._teacher.run(staged.inputs).scores

        def mark(scores: Floats) -> Marks:
            slopes = anchor(scores, before, staged.speech, _ANCHOR)
            slopes[..., 0] = judge_speech(scores[..., 0], staged.speech)
            slopes[:, :mine, PHONES] *= 0.2
            slopes[:, :mine, PHONES] += (
                0.1 * judge_halves(scores[:, :mine, PHONES], staged.halves[:, :mine])[0]
            )
            return Marks(slopes / _SCENES, lambda: None)

        return staged.inputs, mark


def adapt(
    base: Base,
    own: Sequence[tuple[list[Take], Alignment]],
    others: Sequence[list[Take]],
    noise: Sequence[list[Take]],
    lessons: int,
    random: np.random.Generator,
    advance: Callable[[], object],
) -> Base:
    """`others` is any other speech, which keeps the network from forgetting it."""
    halves = [alignment.halves for _, alignment in own]
    halves += [-takes[0].speech.astype(np.int8) for takes in others]
    course = _Course(base, Spoken([*(takes for takes, _ in own), *others], halves, noise), len(own))
    network = refit(base.network, course, Pace(lessons, _RATE), random, advance)
    return base.tuned(network, typical_inputs(course, random))
