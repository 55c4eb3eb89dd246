"""Measures what learning five minutes of a speaker does for the rest of their sentences."""

from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np

from benchmarks.dictation_scoring import HARD, Errors, Sentence, errors, heard
from benchmarks.tables import rows
from stapes.dictation.acoustic import AcousticModel
from stapes.dictation.english import general_english
from stapes.dictation.learning import learn
from stapes.dictation.readings import Example
from stapes.dictation.search import Search
from stapes.dictation.windows import Scorer
from stapes.sound.files import RATE

_SECONDS = 300

Result = tuple[bool, Errors, Errors]  # whether a profile was kept; the errors before and after


def split(sentences: Sequence[Sentence]) -> tuple[list[Example], Sequence[Sentence]]:
    """Return one speaker's first five minutes as examples, and the rest."""
    ends = np.cumsum([len(own.samples) for own in sentences])
    count = int(np.searchsorted(ends, _SECONDS * RATE))
    return [Example(own.samples, own.text) for own in sentences[:count]], sentences[count:]


def adapted(model: AcousticModel, plain: Scorer, sentences: Sequence[Sentence]) -> Result:
    search, (examples, rest) = Search(model.alphabet, general_english()), split(sentences)
    before = errors(rest, heard(plain, search, rest))
    adapters = learn(model, search, examples, lambda *_: nullcontext(lambda: None)).adapters
    if not adapters:
        return False, before, before
    with adapters.attached():
        return True, before, errors(rest, heard(model, search, rest))


def figures(
    model: AcousticModel, plain: Scorer, sentences: Sequence[Sentence]
) -> dict[str, object]:
    found = {
        speaker: adapted(model, plain, [own for own in sentences if own.speaker == speaker])
        for speaker in sorted({own.speaker for own in sentences})
    }
    groups = {f"speaker {speaker}": [found[speaker]] for speaker in HARD}
    groups["the ten ordinary speakers"] = [own for at, own in found.items() if at not in HARD]
    groups["all"] = list(found.values())
    table = {}
    for name, group in groups.items():
        kept, befores, afters = zip(*group, strict=True)
        before, after = Errors.total(befores), Errors.total(afters)
        counts = before.words, before.wrong, after.wrong
        table[name] = [f"{sum(kept)} of {len(kept)}", *counts, after.fewer_than(before)]
    return {"voices": rows(table)}
