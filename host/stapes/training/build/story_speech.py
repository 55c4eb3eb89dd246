"""Specialises the reading coach's output units for one story, on speech from the generator.

The TDNN itself is left as it is. It has learnt from real children, and fine-tuning it on generated
speech makes it worse for them.
"""

from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from stapes.acoustic.checkpoint import Checkpoint, load_checkpoint
from stapes.generator import scripts
from stapes.generator.speech import load_generator
from stapes.progress import Progress
from stapes.training.build.story_model import READING_NETWORK
from stapes.training.data.generated import segments_of
from stapes.training.data.labelled import LabelledBatch, LabelledSpeech
from stapes.training.data.reader import Reader
from stapes.training.finetune.contexts import fit_contexts
from stapes.vocabulary.story import Text

_BATCHES, _MOST_BATCHES, _EXAMPLES = 300, 1000, 64
_UTTERANCES_A_BATCH = 3
_PHRASE_WORDS, _VARIANTS = 6, 4
_GENERATED_SHARE = 0.4  # of each correction; the rest is what real speech gave it


def specialised(text: Text, seed: int, batches: int | None, progress: Progress) -> Checkpoint:
    """Fit the context-dependent units again, on the story's phrases in many generated voices."""
    base, generator = load_checkpoint(READING_NETWORK), load_generator()
    random, batches = np.random.default_rng(seed), min(batches or _BATCHES, _MOST_BATCHES)
    count = _UTTERANCES_A_BATCH * batches
    ways = tuple(word.ways for word in text.words)
    starts = islice(cycle(random.permutation(len(ways))), count)
    wanted = [scripts.sentence(ways[at : at + _PHRASE_WORDS], random) for at in starts]
    # A correction says how a state differs from its usual sound, so other talk is needed too.
    wanted += [script for _, script in scripts.talk(generator, 1 + count // 3, random)]
    with progress("generating the story", len(wanted)) as advance:
        said = generator.say(wanted, random, advance)
    spoken = LabelledSpeech(
        [segments_of(generator, own, _VARIANTS, False, random) for own in said],
        [own.states for own in said],
        Reader(random, progress, print).noises([]),
        range(count, len(said)),
    )
    drawn = (_batch(spoken, base, random) for _ in range(batches))
    with progress("specialising", 1) as advance:
        fitted = fit_contexts(base.network, drawn)
        advance()
    general = base.contexts.units
    units = np.where(fitted.worth[..., None] > 0, fitted.units, general)
    units = (general + _GENERATED_SHARE * (units - general)).astype(np.float16)
    return replace(base, contexts=replace(base.contexts, units=units))


def _batch(spoken: LabelledSpeech, base: Checkpoint, random: np.random.Generator) -> LabelledBatch:
    lengths, memory = spoken.lengths, base.network.shape.memory_steps
    recordings = random.choice(len(lengths), _EXAMPLES, p=lengths / lengths.sum())
    variants = random.integers(_VARIANTS, size=_EXAMPLES)
    return spoken.draw_stretches(recordings, variants, 0.5, memory, random, True)
