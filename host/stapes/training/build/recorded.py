"""Gives each recorded word output units of its own, and fine-tunes the network for them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from stapes.rom import weights
from stapes.rom.model import STEP_SECONDS, Budget
from stapes.sound.files import Samples
from stapes.sound.synthetic import word_bank
from stapes.toolchain.source import layout
from stapes.training.build import initial_units, typed
from stapes.training.build.assemble import Draft, candidates, rom_needed, too_large
from stapes.training.data.augment import TAIL_FRAMES
from stapes.training.data.pool import Indices, TrainingData
from stapes.training.data.reader import Others, Progress, Reader
from stapes.training.data.segments import speech_frames
from stapes.training.data.word_batches import WordBatches
from stapes.training.finetune.loop import finetune, typical_inputs
from stapes.training.finetune.words import (
    OWN_UNITS,
    Supply,
    Tuning,
    batches_for,
    pruned,
    with_units,
)
from stapes.training.sources import Sources, require_enough
from stapes.vocabulary.lexicon import says_any

_LONGEST_PAUSE_STEPS = 10
_HELD_BANK_WORDS, _BANK_WORDS_A_BATCH = 200, 3
_SEGMENTS_TO_START_FROM, _SEGMENTS_OF_EVERY_KIND = 30, 50
# Hidden layers are pruned as far as the first width to keep room for taught words, and as far as
# the second in a ROM that has none.
_NARROWEST_TEACHABLE, _NARROWEST = 256, 64


@dataclass(frozen=True)
class Finetuned:
    """The draft after fine-tuning, and what was learnt about the recorded words."""

    draft: Draft
    seconds: dict[str, float]  # each recorded word's typical length
    unspelt: set[str]  # those whose names say nothing of their sound
    spare_words: list[Samples]  # other words, which training has not heard


def finetune_words(
    draft: Draft,
    sources: Sources,
    budget: Budget,
    reader: Reader,
    others: Others,
    batches: int | None,
    random: np.random.Generator,
    progress: Progress,
) -> Finetuned:
    """Read the recordings, add their words' output units, and prune and fine-tune the network."""
    vocabulary, base = draft.vocabulary, draft.base
    segments = reader.words(sources.clips)
    counts = {word: 0 for word in vocabulary.words if word not in draft.grammars}
    for clip, _ in segments:
        counts[clip.word] += 1
    require_enough({word: n for word, n in counts.items() if word not in sources.pronounced})
    if not (names := [word for word, count in counts.items() if count]):
        return Finetuned(draft, {}, set(), [])
    batches = batches or batches_for(len(segments))
    spare, bank = _other_words(vocabulary.words, batches, random)
    data = reader.data(names, segments, others, sources.noise, bank)

    firsts = {
        word: [own[0].energies for clip, own in segments if clip.word == word] for word in names
    }
    firsts = {word: own[:: -(-len(own) // _SEGMENTS_TO_START_FROM)] for word, own in firsts.items()}
    supply = Supply(len(segments), len({clip.speaker for clip, _ in segments}))
    del segments
    # With plenty of data each state can model more, and shorter chains leave more of the decoder's
    # tokens to each word.
    starts = initial_units.starts(base, firsts, sources.pronounced, 1 - 0.25 * supply.plenty)
    unspelt = {word for word, start in starts.items() if not start.spelt}
    require_enough({word: counts[word] for word in unspelt})
    edges = accumulate((len(start.bias) for start in starts.values()), initial=OWN_UNITS.start)
    chains = {word: range(*ends) for word, ends in zip(starts, pairwise(edges), strict=True)}
    schedule = supply.schedule(batches, 2 * len(unspelt) < len(counts))
    schedule = replace(schedule, free=tuple(unit for word in unspelt for unit in chains[word]))

    lengths = dict(zip(names, _lengths(data), strict=True))
    for word, start in starts.items():
        draft = _with_word(draft, word, chains[word], start, lengths[word], counts[word])
    rivals = [
        initial_units.units_of(min(p.sounds)).tolist()
        for w, p in sources.pronounced.items()
        if w not in starts
    ]
    # The more a word is fine-tuned, the better it rejects other speech without this cost.
    stray = round(base.thresholds.stray_cost * (1 - supply.plenty) / (2 if schedule.blocks else 1))
    draft = replace(
        draft,
        base=replace(
            base,
            network=with_units(
                base, [s.units for s in starts.values()], [s.bias for s in starts.values()]
            ),
        ),
        stray_costs=dict.fromkeys(starts, stray),
        pause_steps=max(_pause_steps(data), draft.pause_steps if rivals else 0),
    )

    usual = int(max(np.quantile(own, 0.9) for own in lengths.values()) + TAIL_FRAMES)
    steps = max(usual // layout.STEP_FRAMES, *map(len, chains.values())) + 3
    examples = WordBatches(data, steps, base.network.shape.memory_steps)
    sampler = Tuning(base, examples, [*chains.values(), *rivals])
    inputs = typical_inputs(sampler, random)
    with progress("training", batches) as advance:
        network = pruned(draft.base.network, _width(draft, budget), inputs)
        network = finetune(network, sampler, schedule, random, advance)
    for word, chain in chains.items():
        network.weights["unit bias"][chain] += supply.allowance(word not in unspelt)
    frame_seconds = STEP_SECONDS / layout.STEP_FRAMES
    seconds = {word: float(np.median(own)) * frame_seconds for word, own in lengths.items()}
    return Finetuned(replace(draft, base=base.tuned(network, inputs)), seconds, unspelt, spare)


def _other_words(
    words: Sequence[str], batches: int, random: np.random.Generator
) -> tuple[list[Samples], list[Samples]]:
    """Split the bank of synthetic words into some to hold out and as many as training can use."""
    sounds = [sound for text, sound in word_bank().items() if not says_any(text, words)]
    bank = [sounds[index] for index in random.permutation(len(sounds))]
    used = _BANK_WORDS_A_BATCH * max(batches, 100)
    return bank[:_HELD_BANK_WORDS], bank[_HELD_BANK_WORDS:][:used]


def _with_word(
    draft: Draft,
    word: str,
    chain: range,
    start: initial_units.Start,
    frames: Indices,
    segments: int,
) -> Draft:
    """Add a recorded word's chain of states and its thresholds to the draft.

    `frames` holds the length of each of its utterances.
    """
    words, word_paths = list(draft.words), list(draft.word_paths)
    number, rest = draft.vocabulary.words.index(word), []
    longest = int(np.quantile(frames, 0.97)) // layout.STEP_FRAMES + 3
    if segments < _SEGMENTS_OF_EVERY_KIND:
        # A few recordings show one pace and one pronunciation, so allow the others that the
        # spelling gives.
        longest = max(longest, typed.longest_steps(len(chain) / 2))
        rest = typed.without(word_paths[number], start.spelt) if start.spelt else []
    words[number] = typed.tuned_rule(
        word, longest, draft.vocabulary.rate(word), draft.base.thresholds
    )
    word_paths[number] = [*rest, tuple(typed.parts([tuple(chain)]))]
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
    for word in np.unique(data.labels):
        gaps = []
        for piece in data.words[data.labels == word][:200, 0]:
            first, start, stop, end = data.pool.pieces[piece]
            heard = speech_frames(data.pool.energies[first:end])[start - first : stop - first]
            gaps.append(np.diff(np.flatnonzero(heard)).max(initial=0))
        needed = max(needed, int(np.quantile(gaps, 0.85)) // layout.STEP_FRAMES + 1)
    return min(needed, _LONGEST_PAUSE_STEPS)


def _lengths(data: TrainingData) -> list[Indices]:
    """Return the number of frames in each utterance of each word."""
    pieces = data.pool.pieces[data.words]
    frames = pieces[..., 2] - pieces[..., 1]
    return [frames[data.labels == word] for word in range(data.labels.max() + 1)]
