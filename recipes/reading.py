"""Adapts the base network to people who read aloud: `python -m recipes.reading CORPUS`.

The result is the general network of the reading coach. It is trained on no story, and children
make up far more of its training than of the base network's.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from recipes.corpus import Corpus, Utterance
from stapes.acoustic.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from stapes.acoustic.units import SILENCE, UNKNOWN
from stapes.sound.files import read
from stapes.training.align.forced import Sentence
from stapes.training.build.story_model import READING_NETWORK
from stapes.training.data.reader import Reader
from stapes.training.data.segments import noise_segments, voice_segments
from stapes.training.finetune.adapt import Labelled, adapt, aligned
from stapes.vocabulary.lexicon import pronunciations

OLDEST_CHILD = 12

_BATCHES = 3600
# A word whose worst sound was marked under this is not an example of its phonemes.
_LEAST_MARK = 1


def marks_of(folder: Path) -> dict[Path, dict]:
    """Return the speaker's `age` and each word's `worst_sound` for each recording of learners."""
    labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))
    return {folder / name: own for name, own in labels.items()}


def _labelled(
    base: Checkpoint,
    utterances: Sequence[Utterance],
    marks: dict[Path, dict],
    random: np.random.Generator,
) -> Iterator[tuple[Path, Labelled]]:
    for own in utterances:
        variants = voice_segments(read(own.path), False, random)
        sentence = Sentence([pronunciations(word) for word in own.text.split()])
        if alignment := aligned(base, variants[0], sentence):
            worst = marks[own.path]["worst_sound"] if own.path in marks else ()
            for (start, stop), mark in zip(alignment.words, worst, strict=False):
                if mark < _LEAST_MARK:
                    alignment.states[start:stop] = UNKNOWN
            yield own.path, Labelled(variants, alignment.states)


def reading_network(corpus: Corpus, batches: int = _BATCHES) -> Checkpoint:
    base, random = load_checkpoint(), np.random.default_rng(0)
    marks = marks_of(corpus.train_folder("learners"))
    heard = [own for own in corpus.utterances() if not own.held_out]
    chosen = ([own for own in heard if own.source == part] for part in ("learners", "reading"))
    learners = dict(_labelled(base, next(chosen), marks, random))
    books = [own for _, own in _labelled(base, next(chosen)[::2], marks, random)]
    children = [own for path, own in learners.items() if marks[path]["age"] <= OLDEST_CHILD]
    noise = [noise_segments(read(path), 2, random) for path in corpus.noises()["noise"][::2]]
    # The network is held to its old outputs on these, so that it keeps other kinds of voice.
    words = Reader(random, lambda *_: nullcontext(lambda: None), print).any_words()
    others = books + [Labelled(own, np.where(own[0].speech, UNKNOWN, SILENCE)) for own in words]
    # `adapt` gives a fifth of its examples to its second list. It is meant for generated speech,
    # so passing the books there also has the spectra varied and the contexts fitted again.
    recorded = [*learners.values(), *children, *books[::3]]
    tuned = adapt(base, recorded, books, others, noise, batches, random, lambda: None)
    adapted = {"recipe": "recipes/reading.py", "data": ["learners", "reading"], "batches": batches}
    return replace(tuned, provenance={**base.provenance, "adapted": adapted})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    save_checkpoint(reading_network(Corpus(parser.parse_args().corpus)), READING_NETWORK)
