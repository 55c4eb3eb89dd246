"""From chosen recordings to a calibrated integer model."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from stapes.engine.model import RSC164, Budget, Model, Word
from stapes.engine.source import layout
from stapes.sound.dataset import Clip
from stapes.sound.synthetic import word_bank
from stapes.training import plan
from stapes.training.calibrate import HeldOut, calibrate
from stapes.training.fit import fit
from stapes.training.lessons import Lessons
from stapes.training.pool import Indices, Material
from stapes.training.quantize import quantize_blocks, quantize_units
from stapes.training.reading import Progress, Reader
from stapes.training.scenes import TAIL_FRAMES
from stapes.training.sources import Sources, require_enough
from stapes.training.takes import speech_frames
from stapes.vocabulary.lexicon import says_any
from stapes.vocabulary.sets import Vocabulary

_FEWEST_LESSONS, _MOST_LESSONS = 1500, 10000
_SHORTEST_PAUSE_STEPS, _LONGEST_PAUSE_STEPS = 5, 10
_HELD_BANK_WORDS = 200


@dataclass(frozen=True)
class Trained:
    model: Model
    held_clips: list[Clip]  # those of the sources' that could be used
    talk_seconds: float  # of held-out speech, which the thresholds for spotting were set on
    typical_frames: list[float]  # each word's length


def train(
    sources: Sources,
    budget: Budget = RSC164,
    seed: int = 0,
    lessons: int | None = None,
    progress: Progress = lambda label, total: nullcontext(lambda: None),
    warn: Callable[[str], object] = print,
) -> Trained:
    """On one machine, the same arguments give the same model."""
    vocabulary, names = sources.vocabulary, sources.vocabulary.words
    plan.require_fit(vocabulary, budget)
    random = np.random.default_rng(seed)
    reader = Reader(random, progress, warn)
    takes = reader.words(sources.clips)
    held_clips = reader.held_words(sources.held_clips)
    usable = {clip for clip, _ in takes}
    learnable = {clip.word for clip in usable}
    require_enough(names, [*usable, *(clip for clip in held_clips if clip.word in learnable)])
    sounds = [sound for text, sound in word_bank().items() if not says_any(text, names)]
    bank = [sounds[index] for index in random.permutation(len(sounds))]
    others = reader.others(sources.others, sources.held_others)
    material = reader.material(names, takes, others, sources.noise, bank[_HELD_BANK_WORDS:])
    held = HeldOut(
        [(names.index(clip.word), samples) for clip, samples in held_clips.items()],
        bank[:_HELD_BANK_WORDS] + others.held_words,
        others.held_talk,
    )
    del takes, others

    amount = 1.25 * len(material.words) + len(material.talk) / 5
    count = lessons or int(np.clip(amount, _FEWEST_LESSONS, _MOST_LESSONS))
    with progress("training", count) as advance:
        model = learn(vocabulary, material, budget, count, random, advance)
    with progress("setting thresholds", 1) as advance:
        model = calibrate(model, vocabulary, held)
        advance()
    typical = [float(np.median(own)) for own in _lengths(material)]
    return Trained(model, list(held_clips), held.talk_seconds, typical)


def learn(
    vocabulary: Vocabulary,
    material: Material,
    budget: Budget,
    count: int,
    random: np.random.Generator,
    advance: Callable[[], object],
) -> Model:
    """A model with no thresholds or confidences yet."""
    lengths = _lengths(material)
    shape, states = plan.plan(vocabulary, [float(np.median(own)) for own in lengths], budget)
    chains = np.cumsum([1, *states])
    usual = int(max(np.quantile(own, 0.9) for own in lengths) + TAIL_FRAMES) // layout.STEP_FRAMES
    lessons = Lessons(material, usual + 3, shape.memory_steps)
    weights = fit(shape, chains, lessons, count, random, advance)
    longest = [int(np.quantile(own, 0.97)) // layout.STEP_FRAMES + 3 for own in lengths]
    words = tuple(
        Word(name, tuple(range(chains[number], chains[number + 1])), 0, 0, longest[number])
        for number, name in enumerate(vocabulary.words)
    )
    return Model(
        quantize_blocks(shape, weights, lessons.draw(600, random).inputs),
        *quantize_units(weights),
        words=words,
        sets=vocabulary.numbered(),
        mode=vocabulary.mode,
        pause_steps=_pause_steps(material),
        confidence=np.zeros(layout.CONFIDENCE_STEPS, np.int64),
        budget=budget,
    )


def _pause_steps(material: Material) -> int:
    """Longer than the gaps inside the words, so that a phrase is one utterance."""
    needed = _SHORTEST_PAUSE_STEPS
    for word in np.unique(material.labels):
        gaps = []
        for piece in material.words[material.labels == word][:200, 0]:
            first, start, stop, end = material.pool.pieces[piece]
            heard = speech_frames(material.pool.levels[first:end])[start - first : stop - first]
            gaps.append(np.diff(np.flatnonzero(heard)).max(initial=0))
        needed = max(needed, int(np.quantile(gaps, 0.85)) // layout.STEP_FRAMES + 1)
    return min(needed, _LONGEST_PAUSE_STEPS)


def _lengths(material: Material) -> list[Indices]:
    """Frames in each take of each word."""
    pieces = material.pool.pieces[material.words]
    frames = pieces[..., 2] - pieces[..., 1]
    return [frames[material.labels == word] for word in range(material.labels.max() + 1)]
