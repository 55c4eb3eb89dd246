"""Builds a calibrated integer model from typed words, grammars and the chosen recordings."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np

from stapes.acoustic.checkpoint import Checkpoint, load_checkpoint
from stapes.errors import StapesError
from stapes.generator.speech import Generator, load_generator
from stapes.rom.model import RSC164, Budget, Model
from stapes.sound.dataset import Clip
from stapes.training.align.forced import Sentence
from stapes.training.build import typed
from stapes.training.build.assemble import Draft, assemble, candidates, require_limits
from stapes.training.build.calibrate import HeldOut, calibrate
from stapes.training.build.forecast import with_spot_thresholds
from stapes.training.build.generated_words import can_specialise
from stapes.training.build.own_units import finetune_words
from stapes.training.data.reader import Progress, Reader
from stapes.training.data.trials import Trials
from stapes.training.finetune.adapt import adapt, aligned, batches_for
from stapes.training.sources import Sources
from stapes.vocabulary.alike import alike
from stapes.vocabulary.lexicon import pronunciations
from stapes.vocabulary.phonemes import Pronunciation
from stapes.vocabulary.pronounce import Own, Pronounced, pronounce
from stapes.vocabulary.sets import Vocabulary

# With this many recordings of every word, generated speech is not needed.
_PLENTY_OF_CLIPS = 200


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

    With `specialise`, it is also fine-tuned on generated speech, where the vocabulary allows that.
    On one machine, the same arguments give the same model.
    """
    vocabulary = sources.vocabulary
    require_limits(vocabulary, budget)
    recorded = {clip.word for clip in sources.clips}
    _require_distinct(
        vocabulary, {w: p for w, p in sources.pronounced.items() if w not in recorded}
    )
    draft = _typed(sources, base or load_checkpoint())
    generator = _generator_for(sources, warn) if specialise else None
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
    if sources.sentences:
        draft = _typed(
            sources, _adapted(sources, draft.base, reader, batches, random, progress, warn)
        )
    others = reader.others(sources.others, sources.held_others)
    held, held_clips = HeldOut([], others.held_words, others.held_talk), []
    seconds = {word: typed.seconds(own) for word, own in sources.pronounced.items()}
    spelt = sources.pronounced
    specialised, trials = set(), None
    if recorded or generator:
        learnt = finetune_words(
            draft, sources, budget, reader, others, generator, batches, random, progress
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
    if trials or held.clips or held.talk:
        with progress("setting thresholds", 1) as advance:
            if trials:
                model = with_spot_thresholds(model, vocabulary, recorded, trials)
            tuned, fitted = recorded | specialised, draft.base.thresholds
            model = calibrate(model, vocabulary, held, tuned, specialised, fitted)
            advance()
    return Trained(model, held_clips, held.talk_seconds, seconds, spelt, trials)


def _generator_for(sources: Sources, warn: Callable[[str], object]) -> Generator | None:
    """Load the generator, unless this vocabulary is better off without it."""
    # Grammars and recorded sentences rely on the pretrained output units, which would drift.
    if sources.grammars or sources.sentences:
        return None
    clips = Counter(clip.word for clip in sources.clips)
    if all(clips[word] >= _PLENTY_OF_CLIPS for word in sources.pronounced):
        return None
    if can_specialise(generator := load_generator(), sources.pronounced):
        return generator
    warn("these words are too many to train on generated speech. Fewer would be heard better")
    return None


def _typed(sources: Sources, base: Checkpoint) -> Draft:
    """Draft the vocabulary from its text alone.

    A word that has no pronunciation gets a placeholder, which `finetune_words` replaces.
    """
    vocabulary, pronounced = sources.vocabulary, sources.pronounced
    words = [
        typed.rule(word, pronounced[word], vocabulary.rate(word), base.thresholds)
        if word in pronounced
        else typed.sentence_rule(word, base.thresholds)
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


def _adapted(
    sources: Sources,
    base: Checkpoint,
    reader: Reader,
    batches: int | None,
    random: np.random.Generator,
    progress: Progress,
    warn: Callable[[str], object],
) -> Checkpoint:
    """Align the recorded sentences with their transcripts, and adapt the network to them."""
    own = []
    for path, segments in reader.sentences(list(sources.sentences)):
        words = _words(sources.sentences[path], sources.vocabulary.said)
        if alignment := aligned(base, segments[0], Sentence(words)):
            own.append((segments, alignment))
        else:
            warn(f"{path} is too short for its transcript. It is left out.")
    if not own:
        raise StapesError("none of the recordings with transcripts can be used")
    others, noise = reader.any_words(), reader.noises(sources.noise)
    count = batches or batches_for([alignment for _, alignment in own])
    with progress("adapting", count) as advance:
        return adapt(base, own, others, noise, count, random, advance)


def _spoken_words(word: str, own: Own) -> list[Sequence[Pronunciation]]:
    """Return the pronunciations of each spoken word that one written word stands for.

    A letter by itself may be said by its name, or be a word, as "a" is.
    """
    spoken = list(pronounce(word if len(word) > 1 else word.upper(), own).readings[0])
    return [(*spoken[0], *pronunciations(word))] if len(word) == 1 else [*spoken]


def _words(text: str, own: Own) -> list[Sequence[Pronunciation]]:
    """Pronounce a transcript. A word that cannot be read gets an empty list of pronunciations."""
    words = []
    for word in filter(lambda word: any(map(str.isalnum, word)), text.split()):
        try:
            words += _spoken_words(word, own)
        except StapesError:
            words.append(())
    return words
