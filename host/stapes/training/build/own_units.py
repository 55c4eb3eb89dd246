"""Gives each word output units of its own, and fine-tunes the network for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, starmap

import numpy as np

from stapes.acoustic.checkpoint import Checkpoint
from stapes.generator.speech import Generator
from stapes.progress import Progress
from stapes.rom import weights
from stapes.rom.graph import WordPath
from stapes.rom.model import STEP_SECONDS, Budget
from stapes.sound.dataset import Clip
from stapes.sound.files import Samples
from stapes.sound.synthetic import word_bank
from stapes.toolchain.source import layout
from stapes.training.build import initial_units, typed
from stapes.training.build.assemble import Draft, candidates, rom_needed, too_large
from stapes.training.build.generated_words import Spelt, generate, nesting, spelt_readings
from stapes.training.data.augment import TAIL_FRAMES
from stapes.training.data.pool import Generated, Indices, Recorded, TrainingData
from stapes.training.data.reader import Others, Reader
from stapes.training.data.segments import Segment, speech_frames
from stapes.training.data.trials import Trials, trials_of
from stapes.training.data.word_batches import WordBatches
from stapes.training.finetune.loop import finetune, typical_inputs
from stapes.training.finetune.words import (
    GENERATED_ALLOWANCE,
    OWN_UNITS,
    Supply,
    Tuning,
    batches_for,
    pruned,
    specialising_batches,
    with_units,
)
from stapes.training.sources import Sources, require_enough
from stapes.vocabulary.lexicon import says_any
from stapes.vocabulary.pronounce import Pronounced

_LONGEST_PAUSE_STEPS = 10
# The least margin between pauses for a word that was trained on generated speech. It is under zero
# because people score lower than generated voices, and training has pushed other words far down.
_GENERATED_THRESHOLD = -4
_HELD_BANK_WORDS, _BANK_WORDS_A_BATCH = 200, 3
_SEGMENTS_TO_START_FROM, _SEGMENTS_OF_EVERY_KIND = 30, 50
# Hidden layers are pruned as far as the first width to keep room for taught words, and as far as
# the second in a ROM that has none.
_NARROWEST_TEACHABLE, _NARROWEST = 256, 64


@dataclass(frozen=True)
class Finetuned:
    """The draft after fine-tuning, and what was learnt about the words."""

    draft: Draft
    generated: set[str]  # the words that were trained on generated speech
    seconds: dict[str, float]  # each fine-tuned word's typical length
    unspelt: set[str]  # those whose names say nothing of their sound
    spare_words: list[Samples]  # other words, which training has not heard
    trials: Trials | None  # generated speech that training has not heard


@dataclass(frozen=True)
class _Chain:
    """A chain of states with output units of its own, which is one class to the loss."""

    word: str
    units: range
    part_lengths: tuple[int, ...]  # a path may pause between two parts

    @property
    def path(self) -> WordPath:
        edges = accumulate(self.part_lengths, initial=self.units.start)
        return tuple((tuple(range(*ends)),) for ends in pairwise(edges))


def finetune_words(
    draft: Draft,
    sources: Sources,
    budget: Budget,
    reader: Reader,
    others: Others,
    generator: Generator | None,
    batches: int | None,
    random: np.random.Generator,
    progress: Progress,
) -> Finetuned:
    """Give the words output units of their own, and prune and fine-tune the network.

    With a `generator`, every word whose name says how it sounds is trained on generated speech as
    well as on any recordings. Without one, a word that has no recordings keeps the base's units.
    """
    vocabulary, base = draft.vocabulary, draft.base
    segments = reader.words(sources.clips) if sources.clips else []
    counts = {word: 0 for word in vocabulary.words if word not in draft.grammars}
    for clip, _ in segments:
        counts[clip.word] += 1
    require_enough({word: n for word, n in counts.items() if word not in sources.pronounced})
    supply = Supply(len(segments), len({clip.speaker for clip, _ in segments}))
    starts = _starts(base, [word for word in counts if counts[word]], segments, sources, supply)
    unspelt = {word for word, start in starts.items() if not start.spelt}
    require_enough({word: counts[word] for word in unspelt})

    spelt = {word: own for word, own in sources.pronounced.items() if word not in unspelt}
    readings = spelt_readings(generator, spelt) if generator else []
    by_sound = {word: own for word, own in starts.items() if not readings or word in unspelt}
    draft, chains = _with_chains(draft, readings, by_sound)

    noises, generated, trials = reader.noises(sources.noise), None, None
    if generator and readings:
        generated, held = generate(generator, readings, spelt, random, progress)
        numbers = np.array([vocabulary.words.index(own.word) for own in readings], int)
        trials = replace(trials_of(held, noises, random), labels=numbers[held.labels])
    batches = batches or (specialising_batches if readings else batches_for)(len(segments))
    spare, bank = _other_words(vocabulary.words, batches, random) if segments else ([], [])
    labels = {word: _label(word, chains, readings, start) for word, start in starts.items()}
    recorded = [(labels[clip.word], variants) for clip, variants in segments]
    data = reader.data(recorded, others, noises, bank, generated)
    del segments, recorded, generated

    schedule = supply.schedule(batches, 2 * len(unspelt) < len(counts), bool(readings))
    free = tuple(unit for chain in chains if chain.word in unspelt for unit in chain.units)
    lengths = _lengths(data, chains)
    for word, frames in lengths.items():
        start = by_sound.get(word)
        draft = _with_rule(draft, word, start, frames, counts[word], sources)
    rivals = [
        initial_units.units_of(min(own.sounds)).tolist()
        for word, own in sources.pronounced.items()
        if word not in lengths
    ]
    # The more a word is fine-tuned on recordings, the better it rejects speech without this cost.
    share = (1 - supply.plenty) * (1 if readings else 0.4 if schedule.blocks else 0.75)
    stray = round(base.thresholds.stray_cost * share)
    draft = replace(
        draft,
        stray_costs=dict.fromkeys(lengths, stray),
        pause_steps=max(_pause_steps(data), draft.pause_steps if rivals or readings else 0),
    )

    usual = int(max(np.quantile(own, 0.9) for own in lengths.values()) + TAIL_FRAMES)
    steps = max(usual // layout.STEP_FRAMES, *(len(chain.units) for chain in chains)) + 3
    recorded_part = max(supply.recorded_part, len(unspelt) / len(counts)) if readings else 1
    examples = WordBatches(data, steps, base.network.shape.memory_steps, recorded_part)
    heard = [number for number, chain in enumerate(chains) if counts[chain.word]]
    sampler = Tuning(
        base,
        examples,
        [*(chain.units for chain in chains), *rivals],
        nesting(readings),
        heard,
        bool(draft.grammars),
    )
    inputs = typical_inputs(sampler, random)
    with progress("training", batches) as advance:
        network = pruned(draft.base.network, _width(draft, budget), inputs)
        network = finetune(network, sampler, replace(schedule, free=free), random, advance)
    for chain in chains:
        allowance = supply.allowance(chain.word not in unspelt)
        bonus = allowance if chain.word in by_sound else GENERATED_ALLOWANCE
        network.weights["unit bias"][chain.units] += bonus
    frame_seconds = STEP_SECONDS / layout.STEP_FRAMES
    seconds = {word: float(np.median(own)) * frame_seconds for word, own in lengths.items()}
    draft = replace(draft, base=base.tuned(network, inputs))
    return Finetuned(draft, {own.word for own in readings}, seconds, unspelt, spare, trials)


def _starts(
    base: Checkpoint,
    words: Sequence[str],
    segments: Sequence[tuple[Clip, list[Segment]]],
    sources: Sources,
    supply: Supply,
) -> dict[str, initial_units.Start]:
    """Find out from some of each word's recordings whether they sound as its name does."""
    firsts = {word: [own[0].energies for c, own in segments if c.word == word] for word in words}
    firsts = {word: own[:: -(-len(own) // _SEGMENTS_TO_START_FROM)] for word, own in firsts.items()}
    # With plenty of data each state can model more, and shorter chains leave more of the decoder's
    # tokens to each word.
    share = 1 - 0.25 * supply.plenty
    return initial_units.starts(base, firsts, sources.pronounced, share) if words else {}


def _with_chains(
    draft: Draft, readings: Sequence[Spelt], by_sound: Mapping[str, initial_units.Start]
) -> tuple[Draft, list[_Chain]]:
    """Add output units and a path for each reading, and then for each of the other words."""
    designs = [
        (own.word, *draft.base.units(sum(own.parts, ())), tuple(map(len, own.parts)))
        for own in readings
    ]
    designs += [(word, own.units, own.bias, (len(own.bias),)) for word, own in by_sound.items()]
    words, units, bias, parts = zip(*designs, strict=True)
    edges = pairwise(accumulate(map(len, bias), initial=OWN_UNITS.start))
    chains = list(map(_Chain, words, starmap(range, edges), parts))
    paths = [
        [chain.path for chain in chains if chain.word == word] or typed_paths
        for word, typed_paths in zip(draft.vocabulary.words, draft.word_paths, strict=True)
    ]
    base = replace(draft.base, network=with_units(draft.base, units, bias))
    return replace(draft, base=base, word_paths=paths), chains


def _label(
    word: str, chains: Sequence[_Chain], readings: Sequence[Spelt], start: initial_units.Start
) -> int:
    """Choose the chain that a word's recordings train: that of the reading which they fit."""
    for number, own in enumerate(readings):
        if own.word == word and start.spelt in Pronounced((own.reading,), (), {}).sounds:
            return number
    return [chain.word for chain in chains].index(word)


def _other_words(
    words: Sequence[str], batches: int, random: np.random.Generator
) -> tuple[list[Samples], list[Samples]]:
    """Split the bank of synthetic words into some to hold out and as many as training can use."""
    sounds = [sound for text, sound in word_bank().items() if not says_any(text, words)]
    bank = [sounds[index] for index in random.permutation(len(sounds))]
    used = _BANK_WORDS_A_BATCH * max(batches, 100)
    return bank[:_HELD_BANK_WORDS], bank[_HELD_BANK_WORDS:][:used]


def _with_rule(
    draft: Draft,
    word: str,
    start: initial_units.Start | None,
    frames: Indices,
    recordings: int,
    sources: Sources,
) -> Draft:
    """Set a word's thresholds and longest duration, given the `frames` of each of its utterances.

    `start` is given for a word that is trained on its recordings alone.
    """
    words, word_paths = list(draft.words), list(draft.word_paths)
    number = draft.vocabulary.words.index(word)
    longest = int(np.quantile(frames, 0.97)) // layout.STEP_FRAMES + 3
    if not start:
        longest = max(longest, words[number].longest_steps)
    elif recordings < _SEGMENTS_OF_EVERY_KIND:
        # A few recordings show one pace and one pronunciation, so allow the others that the
        # spelling gives.
        longest = max(longest, typed.longest_steps(len(start.bias) / 2))
        if start.spelt:
            rest = typed.without(typed.word_paths(sources.pronounced[word]), start.spelt)
            word_paths[number] = [*rest, *word_paths[number]]
    rate = draft.vocabulary.rate(word)
    words[number] = typed.tuned_rule(word, longest, rate, draft.base.thresholds)
    if not start:
        words[number] = replace(words[number], threshold=_GENERATED_THRESHOLD)
    return replace(draft, words=words, word_paths=word_paths)


def _width(draft: Draft, budget: Budget) -> int:
    """Find the most hidden units that each block can keep within the ROM budget."""
    blocks = draft.base.model.blocks
    groups = [weights.group_bytes(block) for block in blocks]
    needed = 0
    for make in candidates(draft, budget):
        whole = rom_needed(model := make(0))
        narrowest = _NARROWEST_TEACHABLE if model.teaching else _NARROWEST
        for width in range(max(len(b.hidden) for b in blocks), narrowest - 1, -weights.GROUP):
            cut = [max(len(block.hidden) - width, 0) // weights.GROUP for block in blocks]
            if (needed := whole - int(np.dot(cut, groups))) <= budget.rom_bytes:
                return width
    raise too_large(draft, budget, needed)


def _pause_steps(data: TrainingData) -> int:
    """Choose the pause for the endpoint: longer than the gaps inside the words and phrases."""
    needed = typed.PAUSE_STEPS
    for pieces in _by_label(data.recorded).values() if data.recorded else ():
        gaps = []
        for piece in pieces[:200, 0]:
            first, start, stop, end = data.pool.pieces[piece]
            heard = speech_frames(data.pool.energies[first:end])[start - first : stop - first]
            gaps.append(np.diff(np.flatnonzero(heard)).max(initial=0))
        needed = max(needed, int(np.quantile(gaps, 0.85)) // layout.STEP_FRAMES + 1)
    return min(needed, _LONGEST_PAUSE_STEPS)


def _lengths(data: TrainingData, chains: Sequence[_Chain]) -> dict[str, Indices]:
    """Return the number of frames in each utterance of each word."""
    found: dict[str, list[Indices]] = {chain.word: [] for chain in chains}
    for speech in data.speech:
        for label, pieces in _by_label(speech).items():
            _, starts, stops, _ = data.pool.pieces[pieces.ravel()].T
            found[chains[label].word].append(stops - starts)
    return {word: np.concatenate(own) for word, own in found.items()}


def _by_label(speech: Recorded | Generated) -> dict[int, Indices]:
    return {label: speech.words[speech.labels == label] for label in np.unique(speech.labels)}
