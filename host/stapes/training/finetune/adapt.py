"""Adapts the pretrained network to sentences that have an HMM state for each frame."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.checkpoint import Checkpoint
from stapes.acoustic.tdnn import Floats
from stapes.acoustic.units import SILENCE, STATE_UNITS
from stapes.training.align.forced import Alignment, Sentence, state_log_posteriors
from stapes.training.data.labelled import LabelledBatch, LabelledSpeech
from stapes.training.data.segments import SPEEDS, Segment
from stapes.training.finetune.contexts import fit_contexts
from stapes.training.finetune.frame_loss import (
    anchor_gradients,
    state_gradients,
    voice_activity_gradients,
)
from stapes.training.finetune.loop import Loss, Schedule, finetune, typical_inputs
from stapes.training.finetune.sequence_loss import SequenceLoss, WordGraph, hmm_labels

_EXAMPLES, _OWN_EXAMPLES = 64, 40
_RATE = 0.005
_ANCHOR = 0.1
# The weight of the frame-level loss, by itself and beside the sequence loss.
_FRAME_WEIGHTS = 0.1, 0.05
_FEWEST_BATCHES, _MOST_BATCHES = 150, 3000
_GENERATED_BATCHES, _CONTEXT_BATCHES = 1500, 400
_FRAMES_A_BATCH = 60
# Beside generated speech, recordings get a share that grows from one minute of them to 30 minutes.
_RECORDED_PART = (3_000, 90_000), (0.25, 0.8)


class Labelled(NamedTuple):
    """An utterance's variants, and the HMM state of each frame of the first."""

    variants: list[Segment]
    states: NDArray[np.integer]  # in a grammar's words, as `sequence_loss` labels them


def aligned(base: Checkpoint, segment: Segment, sentence: Sentence) -> Alignment | None:
    """Force-align a recording with its transcript, or return None if it is too short for it."""
    return sentence.align(state_log_posteriors(base.network, segment, is_word=False))


def batches_for(recorded: Sequence[Labelled], generated: Sequence[Labelled]) -> int:
    """Choose how many batches to train on, from the length of the recordings."""
    frames = sum(len(own.states) for own in recorded)
    fewest = _GENERATED_BATCHES if generated else _FEWEST_BATCHES
    return int(np.clip(frames / _FRAMES_A_BATCH, fewest, _MOST_BATCHES))


class _Sampler:
    """Draws most of each batch from the vocabulary's sentences, which come first.

    On the other examples, the loss holds the network to the pretrained network's outputs, with
    `outside` added to the log posterior of every phoneme.
    """

    def __init__(
        self,
        base: Checkpoint,
        spoken: LabelledSpeech,
        recorded: int,
        generated: int,
        outside: float,
        sequences: SequenceLoss | None,
    ) -> None:
        self._teacher, self._spoken, self._wavers = base.network, spoken, bool(generated)
        self._outside, self._sequences = outside, sequences
        weights = spoken.lengths[: recorded + generated].astype(float)
        if recorded and generated:
            heard = weights[:recorded].sum()
            part = np.interp(heard, *_RECORDED_PART)
            weights[recorded:] *= (1 - part) / part * heard / weights[recorded:].sum()
        self._shares = weights / weights.sum()

    def batch(self, random: np.random.Generator) -> LabelledBatch:
        lengths, own = self._spoken.lengths, len(self._shares)
        recordings = random.integers(own, len(lengths), _EXAMPLES)
        recordings[:_OWN_EXAMPLES] = random.choice(own, _OWN_EXAMPLES, p=self._shares)
        variants = random.integers(len(SPEEDS), size=_EXAMPLES) * (random.random(_EXAMPLES) < 0.8)
        memory = self._teacher.shape.memory_steps
        return self._spoken.draw_stretches(recordings, variants, 0.7, memory, random, self._wavers)

    def draw(
        self, random: np.random.Generator
    ) -> tuple[NDArray[np.uint8], Callable[[Floats], Loss]]:
        batch, mine, sequences = self.batch(random), _OWN_EXAMPLES, self._sequences
        labels = batch.states[:, :mine]
        before = self._teacher.run(batch.inputs).scores
        before[:, mine:, STATE_UNITS][..., SILENCE + 1 :] += self._outside

        def loss_of(scores: Floats) -> Loss:
            gradients = anchor_gradients(scores, before, batch.speech, _ANCHOR)
            gradients[..., 0] = voice_activity_gradients(scores[..., 0], batch.speech)
            gradients[:, :mine, STATE_UNITS] *= 0.2
            of_frames = state_gradients(scores[:, :mine, STATE_UNITS], hmm_labels(labels))[0]
            gradients[:, :mine, STATE_UNITS] += _FRAME_WEIGHTS[bool(sequences)] * of_frames
            if sequences:
                gradients[:, :mine] += sequences.gradients(scores[:, :mine], labels)
            return Loss(gradients * batch.counted[..., None] / _EXAMPLES, lambda: None)

        return batch.inputs, loss_of


def adapt(
    base: Checkpoint,
    recorded: Sequence[Labelled],
    generated: Sequence[Labelled],
    others: Sequence[Labelled],
    noise: Sequence[list[Segment]],
    batches: int,
    random: np.random.Generator,
    advance: Callable[[], object],
    outside: float = 0,
    graph: WordGraph | None = None,
) -> Checkpoint:
    """Fine-tune a checkpoint on a vocabulary's recorded and generated sentences.

    `others` is any other sound, which is mixed in so that the network does not forget it.
    With an `outside` below 0, it learns to score all phonemes that many nats lower there, so the
    filler becomes a rival that knows other words and noises.
    Generated sentences cover the whole vocabulary, so the context tables are fitted to them too.
    With a grammar's `graph`, the sentences are also trained against their rivals in it.
    """
    variants, states = zip(*recorded, *generated, *others, strict=True)
    talk = range(len(recorded) + len(generated), len(states))
    spoken = LabelledSpeech(variants, states, noise, talk)
    sequences = graph and SequenceLoss(base, graph)
    sampler = _Sampler(base, spoken, len(recorded), len(generated), outside, sequences)
    start = sequences.widened() if sequences else base.network
    network = finetune(start, sampler, Schedule(batches, _RATE), random, advance)
    if generated:
        drawn = (sampler.batch(random) for _ in range(min(batches, _CONTEXT_BATCHES)))
        plain = (replace(batch, states=hmm_labels(batch.states)) for batch in drawn)
        base = replace(base, contexts=fit_contexts(network, plain))
    tuned = base.tuned(network, typical_inputs(sampler, random))
    return sequences.folded(tuned) if sequences else tuned
