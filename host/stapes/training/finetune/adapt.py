"""Adapts the pretrained network to recorded sentences, which are aligned with their transcripts."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.checkpoint import Checkpoint
from stapes.acoustic.tdnn import Floats
from stapes.acoustic.units import STATE_UNITS
from stapes.training.align.forced import Alignment, Sentence, state_log_posteriors
from stapes.training.data import augment
from stapes.training.data.labelled import EXAMPLE_PLAN, LabelledSpeech
from stapes.training.data.segments import SPEEDS, Segment
from stapes.training.finetune.frame_loss import (
    anchor_gradients,
    state_gradients,
    voice_activity_gradients,
)
from stapes.training.finetune.loop import Loss, Schedule, finetune, typical_inputs

_EXAMPLES = 64
_RATE = 0.005
_ANCHOR = 0.1
_STRETCH_FRAMES = 40
_FEWEST_BATCHES, _MOST_BATCHES = 150, 3000
_FRAMES_A_BATCH = 60


def aligned(base: Checkpoint, segment: Segment, sentence: Sentence) -> Alignment | None:
    """Force-align a recording with its transcript, or return None if it is too short for it."""
    return sentence.align(state_log_posteriors(base.network, segment, is_word=False))


def batches_for(alignments: Sequence[Alignment]) -> int:
    """Choose how many batches to train on, from the length of the recordings."""
    frames = sum(len(alignment.states) for alignment in alignments)
    return int(np.clip(frames / _FRAMES_A_BATCH, _FEWEST_BATCHES, _MOST_BATCHES))


class _Sampler:
    """Draws three quarters of each batch from the user's recordings.

    On the other examples, the loss holds the network to the pretrained network's outputs.
    """

    def __init__(self, base: Checkpoint, spoken: LabelledSpeech, own: int) -> None:
        self._teacher = base.network
        self._spoken, self._own = spoken, own

    def draw(
        self, random: np.random.Generator
    ) -> tuple[NDArray[np.uint8], Callable[[Floats], Loss]]:
        lengths, mine = self._spoken.lengths, 3 * _EXAMPLES // 4
        planned = np.zeros(_EXAMPLES, EXAMPLE_PLAN)
        planned["recording"] = random.integers(self._own, len(lengths), _EXAMPLES)
        shares = lengths[: self._own] / lengths[: self._own].sum()
        planned["recording"][:mine] = random.choice(self._own, mine, p=shares)
        planned["variant"] = random.integers(len(SPEEDS), size=_EXAMPLES) * (
            random.random(_EXAMPLES) < 0.8
        )
        planned["end"] = lengths[planned["recording"]]
        planned["start"] = random.integers(np.maximum(planned["end"] - _STRETCH_FRAMES, 1))
        planned["stop"] = np.minimum(planned["start"] + _STRETCH_FRAMES, planned["end"])
        planned["pace"], planned["noisy"] = np.exp(random.normal(0, 0.12, _EXAMPLES)), 0.5
        memory = self._teacher.shape.memory_steps
        batch = self._spoken.draw_batch(
            planned, augment.responses(_EXAMPLES, random), memory, random
        )
        before = self._teacher.run(batch.inputs).scores

        def loss_of(scores: Floats) -> Loss:
            gradients = anchor_gradients(scores, before, batch.speech, _ANCHOR)
            gradients[..., 0] = voice_activity_gradients(scores[..., 0], batch.speech)
            gradients[:, :mine, STATE_UNITS] *= 0.2
            gradients[:, :mine, STATE_UNITS] += (
                0.1 * state_gradients(scores[:, :mine, STATE_UNITS], batch.states[:, :mine])[0]
            )
            return Loss(gradients / _EXAMPLES, lambda: None)

        return batch.inputs, loss_of


def adapt(
    base: Checkpoint,
    own: Sequence[tuple[list[Segment], Alignment]],
    others: Sequence[list[Segment]],
    noise: Sequence[list[Segment]],
    batches: int,
    random: np.random.Generator,
    advance: Callable[[], object],
) -> Checkpoint:
    """Fine-tune a checkpoint on the aligned recordings in `own`.

    `others` is any other speech, which is mixed in so that the network does not forget it.
    """
    states = [alignment.states for _, alignment in own]
    states += [-segments[0].speech.astype(np.int8) for segments in others]
    sampler = _Sampler(
        base, LabelledSpeech([*(segments for segments, _ in own), *others], states, noise), len(own)
    )
    network = finetune(base.network, sampler, Schedule(batches, _RATE), random, advance)
    return base.tuned(network, typical_inputs(sampler, random))
