"""Builds a calibrated integer model from typed words, grammars and the chosen recordings."""

from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np

from stapes.acoustic.checkpoint import LARGE, Checkpoint, load_checkpoint
from stapes.errors import StapesError
from stapes.generator.speech import load_generator
from stapes.progress import Progress
from stapes.rom.model import RSC164, Budget, Model
from stapes.sound.dataset import Clip
from stapes.sound.files import RATE
from stapes.training.build import typed
from stapes.training.build.assemble import (
    Draft,
    assemble,
    candidates,
    fits_with_ease,
    require_limits,
)
from stapes.training.build.calibrate import HeldOut, calibrate
from stapes.training.build.forecast import no_looser, with_confidences, with_spot_thresholds
from stapes.training.build.generated_words import can_specialise
from stapes.training.build.own_units import finetune_words
from stapes.training.build.shared_units import adapt_shared, adapted_grammars, with_stricter_parts
from stapes.training.data.reader import Others, Reader
from stapes.training.data.segments import FRAME
from stapes.training.data.trials import Trials
from stapes.training.sources import Sources
from stapes.vocabulary.alike import alike
from stapes.vocabulary.pronounce import Pronounced
from stapes.vocabulary.sets import Vocabulary

# With this many recordings of every word, and this much of people's talk, generated speech is not
# needed.
_PLENTY_OF_CLIPS, _PLENTY_OF_TALK_FRAMES = 200, 3600 * RATE // FRAME


@dataclass(frozen=True)
class Trained:
    """A trained model, with the facts that a report on it needs."""

    model: Model
    held_clips: list[Clip]  # the held-out clips that accuracy can be measured on
    talk_seconds: float  # of held-out speech, which the thresholds for spotting were set on
    seconds: dict[str, float]  # each word's typical length
    spelt: dict[str, Pronounced]  # the words that are listened for as they are written
    trials: Trials | None = None  # held-out generated speech, if it was specialised


def train(
    sources: Sources,
    budget: Budget = RSC164,
    seed: int = 0,
    batches: int | None = None,
    progress: Progress = lambda label, total: nullcontext(lambda: None),
    warn: Callable[[str], object] = print,
    base: Checkpoint | None = None,
    specialise: bool = True,
) -> Trained:
    """Build a model, and fine-tune the pretrained network on any recordings.

    With `specialise`, it is also fine-tuned on generated speech.
    On one machine, the same arguments give the same model.
    """
    vocabulary = sources.vocabulary
    require_limits(vocabulary, budget)
    recorded = {clip.word for clip in sources.clips}
    _require_distinct(
        vocabulary, {w: p for w, p in sources.pronounced.items() if w not in recorded}
    )
    draft = typed_draft(sources, base) if base else _first_draft(sources, budget)
    generator = load_generator() if specialise else None
    if sources.noise and not (generator or recorded or sources.sentences):
        warn("the noise is not used, since there is no speech to mix it with")
    # A vocabulary that cannot fit is refused before any sound is read. With recorded words only the
    # RAM is checked here, because fine-tuning can prune the network to fit the ROM.
    if recorded:
        next(candidates(draft, budget))
    elif generator or sources.sentences or sources.held_others:
        assemble(draft, budget)

    random = np.random.default_rng(seed)
    reader = Reader(random, progress, warn)
    others = reader.others(sources.others, sources.held_others)
    if generator and _has_plenty(sources, others):
        generator = None
    # Own units would undo what recorded sentences teach, and a long list has no room for them.
    own_units = (
        generator and not sources.sentences and can_specialise(generator, sources.pronounced)
    )
    shared = sources.pronounced if generator and not own_units else {}
    pretrained, shared_trials, trials = draft, None, None
    of_sentences = generator if adapted_grammars(sources) or shared else None
    if sources.sentences or of_sentences:
        adapted, shared_trials = adapt_shared(
            draft,
            budget,
            sources,
            shared,
            of_sentences,
            reader,
            others,
            batches,
            random,
            progress,
            warn,
        )
        draft = with_stricter_parts(typed_draft(sources, adapted), sources)
    held, held_clips = HeldOut([], others.held_words, others.held_talk), []
    seconds = {word: typed.seconds(own) for word, own in sources.pronounced.items()}
    spelt = sources.pronounced
    specialised: set[str] = set()
    if recorded or own_units:
        learnt = finetune_words(
            draft,
            sources,
            budget,
            reader,
            others,
            generator if own_units else None,
            batches,
            random,
            progress,
        )
        specialised, trials = learnt.generated, learnt.trials
        draft, seconds = learnt.draft, seconds | learnt.seconds
        spelt = {word: own for word, own in spelt.items() if word not in learnt.unspelt}
        utterances = reader.held_words(sources.held_clips)
        held_clips = [clip for clip, own in utterances.items() if len(own) == 1 and clip.speaker]
        numbers = {word: number for number, word in enumerate(vocabulary.words)}
        clips = [(numbers[clip.word], one) for clip, own in utterances.items() for one in own]
        held = replace(held, clips=clips, others=learnt.spare_words + held.others)

    model = assemble(draft, budget)
    if shared and shared_trials:
        model = no_looser(model, assemble(pretrained, budget), {*shared} - recorded, shared_trials)
    if heard := trials or shared_trials:
        model = with_confidences(model, heard)
    if specialised or held.clips or held.talk:
        with progress("setting thresholds", 1) as advance:
            if trials:
                model = with_spot_thresholds(model, vocabulary, recorded, trials)
            tuned, fitted = recorded | specialised, draft.base.thresholds
            model = calibrate(model, vocabulary, held, tuned, specialised, fitted)
            advance()
    return Trained(model, held_clips, held.talk_seconds, seconds, spelt, heard)


def _first_draft(sources: Sources, budget: Budget) -> Draft:
    """Draft a grammar with the large network if the budget has room, and all else with the base."""
    if sources.grammars and budget.rom_bytes > RSC164.rom_bytes:
        large = typed_draft(sources, load_checkpoint(LARGE))
        if fits_with_ease(large, budget):
            return large
    return typed_draft(sources, load_checkpoint())


def _has_plenty(sources: Sources, others: Others) -> bool:
    clips = Counter(clip.word for clip in sources.clips)
    return (
        not sources.grammars
        and all(clips[word] >= _PLENTY_OF_CLIPS for word in sources.pronounced)
        and sum(len(part[0].energies) for part in others.talk) >= _PLENTY_OF_TALK_FRAMES
    )


def typed_draft(sources: Sources, base: Checkpoint) -> Draft:
    """Draft the vocabulary from its text alone.

    A word that has no pronunciation gets a placeholder, which `finetune_words` replaces.
    """
    vocabulary, pronounced = sources.vocabulary, sources.pronounced
    words = [
        typed.rule(word, pronounced[word], vocabulary.rate(word), base.thresholds)
        if word in pronounced
        else typed.sentence_rule(word, sources.grammars.get(word), base.thresholds)
        for word in vocabulary.words
    ]
    word_paths = [
        typed.word_paths(pronounced[w]) if w in pronounced else [] for w in vocabulary.words
    ]
    phrases = any(len(reading) > 1 for own in pronounced.values() for reading in own.readings)
    pause = typed.PHRASE_PAUSE_STEPS if phrases else typed.PAUSE_STEPS
    return Draft(vocabulary, sources.grammars, words, word_paths, pause, base)


def _require_distinct(vocabulary: Vocabulary, pronounced: dict[str, Pronounced]) -> None:
    for one, other in vocabulary.pairs(pronounced):
        if alike(pronounced[one], pronounced[other]) == "same":
            raise StapesError(f'"{one}" and "{other}" sound the same: change one, or leave it out')
