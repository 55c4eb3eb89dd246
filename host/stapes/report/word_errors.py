"""Word and sentence error rates, from reference transcripts and the recogniser's hypotheses."""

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
    """A rate and the two ends of its 95% confidence interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class WordErrors:
    sentences: int
    words: int  # the number of words in the references
    edits: Edits
    word_error: Rate
    sentence_error: Rate
    each: tuple[Edits, ...]  # for each sentence


def edits(said: Sequence[str], heard: Sequence[str]) -> Edits:
    """Return the fewest substitutions, deletions and insertions that turn `said` into `heard`."""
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
    """Score hypotheses against references, after normalising both as typed text.

    The hypothesis for no match is empty. A reference with several readings, such as "101", is
    scored by the nearest one. Errors come in runs, so the word error rate's interval comes from a
    bootstrap over sentences. A bootstrap cannot show errors that never occurred, so the interval is
    made at least as wide as the exact one for independent words.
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
    """Return the ways to read `text` aloud, as lists of lower-case words.

    Text that cannot be read, such as a recorded word's name in another script, is only split at
    spaces.
    """
    try:
        return [[word.lower() for word in words] for words in read_aloud(text)]
    except StapesError:
        return [text.lower().split()]
