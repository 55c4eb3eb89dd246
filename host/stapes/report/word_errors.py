"""Word and sentence error rates, from what was said and what was heard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stapes.errors import StapesError
from stapes.report.metrics import Share
from stapes.vocabulary.aloud import read_aloud

_DRAWS = 2000


class Edits(NamedTuple):
    substitutions: int
    deletions: int
    insertions: int


class Rate(NamedTuple):
    """With its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class WordErrors:
    sentences: int
    words: int  # that were said
    edits: Edits
    word_error: Rate
    sentence_error: Rate
    each: tuple[Edits, ...]  # for each sentence


def edits(said: Sequence[str], heard: Sequence[str]) -> Edits:
    """The fewest that make `heard` of `said`."""
    row = [(count, 0, 0, count) for count in range(len(heard) + 1)]
    for count, word in enumerate(said, 1):
        above, row = row, [(count, 0, count, 0)]
        for at, other in enumerate(heard):
            wrong = int(word != other)
            moves = (above[at], wrong, 0, 0), (above[at + 1], 0, 1, 0), (row[at], 0, 0, 1)
            row.append(
                min((n + s + d + i, ns + s, nd + d, ni + i) for (n, ns, nd, ni), s, d, i in moves)
            )
    return Edits(*row[-1][1:])


def word_errors(references: Sequence[str], hypotheses: Sequence[str]) -> WordErrors:
    """Both are read as typed text is. The hypothesis for no match is empty.

    A reference such as "101" is taken in whichever of its readings is nearest. Errors come in runs,
    so the words' interval is from drawing the sentences again at random. Draws cannot show errors
    that never occurred, so it is at least as wide as the exact one for independent words.
    """
    each, lengths = [], []
    for reference, hypothesis in zip(references, hypotheses, strict=True):
        heard = readings(hypothesis)[0]
        said = min(readings(reference), key=lambda words: sum(edits(words, heard)))
        each.append(edits(said, heard))
        lengths.append(len(said))
    if not sum(lengths):
        raise StapesError("the transcripts have no words to count errors against")
    errors, words, count = np.sum(each, 1), np.array(lengths), len(each)
    random = np.random.default_rng(0)
    draws = (random.integers(count, size=count) for _ in range(_DRAWS))
    drawn = [errors[picks].sum() / max(words[picks].sum(), 1) for picks in draws]
    low, high = np.percentile(drawn, [2.5, 97.5]).tolist()
    total = Edits(*np.sum(each, 0).tolist())
    exact = Share(min(sum(total), sum(lengths)), sum(lengths)).interval
    word = Rate(sum(total) / sum(lengths), min(low, exact[0]), max(high, exact[1]))
    wrong = Share.of(map(any, each))
    sentence = Rate(wrong.rate, *wrong.interval)
    return WordErrors(count, sum(lengths), total, word, sentence, tuple(each))


def readings(text: str) -> list[list[str]]:
    """In lower case. A recorded word's name may be in any script, and then stands as it is."""
    try:
        return [[word.lower() for word in words] for words in read_aloud(text)]
    except StapesError:
        return [text.lower().split()]
