"""Computes accuracy figures from each file's events. Nothing here touches a file or a chip."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, gammaincinv

from stapes.chip import Event

_TAIL = 0.025  # Confidence intervals are two-sided, at 95%.
_CONFIDENCE_EDGES = (0, 0.5, 0.8, 0.9, 0.95, 1)


class Miss(Enum):
    """The outcomes in which a file gives no wrong word, but not the right word exactly once."""

    NO_MATCH = "no match"
    NOTHING = "nothing heard"
    REPEATED = "heard twice"


@dataclass(frozen=True)
class Trial:
    """One file, played from a reset. `word` is None for a sound that should give no word."""

    path: Path
    word: str | None
    events: tuple[Event, ...]
    seconds: float
    at: float | None = None  # where the word ends, if it is a label in a long file

    @property
    def surest(self) -> Event | None:
        return _surest(self.events)

    @property
    def answers(self) -> list[str]:
        return [event.word for event in self.events if event.word is not None]

    @property
    def nearest_is_right(self) -> bool:
        return self.surest is not None and self.surest.best == self.word

    @property
    def accepted(self) -> bool:
        return self.answers == [self.word]

    @property
    def wrong(self) -> Event | None:
        """The most confident event that gave a word which was not said."""
        return _surest(event for event in self.events if event.word not in (None, self.word))

    @property
    def outcome(self) -> str | Miss:
        """The file's column in the confusion matrix."""
        if self.wrong:
            return self.wrong.best
        if self.answers:
            return self.answers[0] if self.accepted else Miss.REPEATED
        return Miss.NO_MATCH if self.events else Miss.NOTHING


@dataclass(frozen=True)
class Share:
    """A proportion, kept as a count and a total so that it has a confidence interval."""

    count: int
    total: int

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> "Share":
        listed = list(outcomes)
        return cls(sum(listed), len(listed))

    @property
    def rate(self) -> float:
        """The proportion. It is NaN if the total is 0, and so neither above nor below any limit."""
        return self.count / self.total if self.total else float("nan")

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Clopper-Pearson interval, which holds even for the few clips that users have."""
        rest = self.total - self.count
        return (
            float(betaincinv(self.count, rest + 1, _TAIL)) if self.count else 0.0,
            float(betaincinv(self.count + 1, rest, 1 - _TAIL)) if rest else 1.0,
        )

    def __str__(self) -> str:
        return f"{self.rate:.1%} ({self.count:,} of {self.total:,})" if self.total else "no clips"


@dataclass(frozen=True)
class Hourly:
    """A count of events in a length of time, such as false alarms, as a rate an hour."""

    count: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.count * 3600 / self.seconds if self.seconds else float("nan")

    @property
    def interval(self) -> tuple[float, float]:
        """The exact 95% interval of the rate, for a Poisson count."""
        if not self.seconds:
            return 0.0, float("inf")
        low = float(gammaincinv(self.count, _TAIL)) if self.count else 0.0
        high = float(gammaincinv(self.count + 1, 1 - _TAIL))
        return low * 3600 / self.seconds, high * 3600 / self.seconds


@dataclass(frozen=True)
class Confusion:
    """A pair of words that were mixed up.

    `clips` counts the clips of `said` that were nearer to `taken_for`. In `answered` of those, the
    chip reported that word and did not reject it.
    """

    said: str
    taken_for: str
    clips: int
    answered: int


@dataclass(frozen=True)
class Curve:
    """The accept/reject curve, as the shares that would result at each confidence threshold."""

    thresholds: NDArray[np.float64]
    accepted: NDArray[np.float64]
    wrong: NDArray[np.float64]
    rejected: NDArray[np.float64]  # NaN without other sounds

    def accepted_when(self, rejected: float) -> float:
        """Return the most that is accepted at a threshold that rejects this share of others."""
        return float(self.accepted[self.rejected >= rejected].max(initial=0))


def closed_set(clips: Sequence[Trial]) -> Share:
    return Share.of(clip.nearest_is_right for clip in clips)


def accepted(clips: Sequence[Trial]) -> Share:
    return Share.of(clip.accepted for clip in clips)


def missed(clips: Sequence[Trial]) -> Share:
    return Share.of(clip.word not in clip.answers for clip in clips)


def wrong_word(trials: Sequence[Trial]) -> Share:
    return Share.of(trial.wrong is not None for trial in trials)


def rejected(others: Sequence[Trial]) -> Share:
    return Share.of(not other.answers for other in others)


def false_words(others: Sequence[Trial]) -> Hourly:
    return Hourly(sum(len(other.answers) for other in others), sum(o.seconds for o in others))


def matrix(trials: Sequence[Trial]) -> Counter[tuple[str | None, str | Miss]]:
    """Return the confusion matrix, as a count of files for each (word said, outcome)."""
    return Counter((trial.word, trial.outcome) for trial in trials)


def confusions(clips: Sequence[Trial]) -> list[Confusion]:
    """Return the pairs of words that were mixed up, the most frequent first."""
    pairs: dict[tuple[str, str], list[bool]] = {}
    for clip in clips:
        event = clip.wrong or clip.surest
        if event and clip.word is not None and event.best != clip.word:
            pairs.setdefault((clip.word, event.best), []).append(clip.wrong is not None)
    found = [Confusion(*pair, len(given), sum(given)) for pair, given in pairs.items()]
    return sorted(found, key=lambda pair: (-pair.clips, -pair.answered, pair.said, pair.taken_for))


def curve(clips: Sequence[Trial], others: Sequence[Trial]) -> Curve:
    """Compute the curve, with a point at each confidence that occurred and one above them all."""
    confidences = {event.confidence for trial in (*clips, *others) for event in trial.events}
    thresholds = np.array([*sorted(confidences | {0.0}), np.nextafter(1, 2)])

    def reaching(values: Iterable[float], total: int) -> NDArray[np.float64]:
        ordered = np.sort(list(values))
        return (len(ordered) - np.searchsorted(ordered, thresholds)) / (total or np.nan)

    # A clip is accepted if its most confident event passes the threshold and its second does not.
    right = [_ranked(clip.events) for clip in clips if clip.nearest_is_right]
    first, second = (reaching((row[rank] for row in right), len(clips)) for rank in (0, 1))
    wrong = (_ranked(e for e in clip.events if e.best != clip.word)[0] for clip in clips)
    false = reaching((_ranked(other.events)[0] for other in others), len(others))
    return Curve(thresholds, first - second, reaching(wrong, len(clips)), 1 - false)


def calibration(answers: Sequence[tuple[float, bool]]) -> dict[tuple[float, float], Share]:
    """The share of answers that were right in each band of confidence that has any."""
    bands = defaultdict(list)
    for confidence, right in answers:
        bands[bisect_right(_CONFIDENCE_EDGES[1:-1], confidence)].append(right)
    edges = list(pairwise(_CONFIDENCE_EDGES))
    return {edges[at]: Share.of(bands[at]) for at in sorted(bands)}


def failures(trials: Sequence[Trial]) -> list[Trial]:
    """Return the files that went wrong: wrong words first, and then misses, the worst first."""

    def badness(trial: Trial) -> float:
        if trial.wrong:
            return 2 + trial.wrong.confidence
        if trial.surest is None:
            return 0
        return trial.surest.confidence * (-1 if trial.nearest_is_right else 1)

    failed = (trial for trial in trials if trial.wrong or (trial.word and not trial.accepted))
    return sorted(failed, key=badness, reverse=True)


def _surest(events: Iterable[Event]) -> Event | None:
    return max(events, key=lambda event: event.confidence, default=None)


def _ranked(events: Iterable[Event]) -> list[float]:
    """Return the confidences from the highest down, padded with two that reach no threshold."""
    return [*sorted((event.confidence for event in events), reverse=True), -1, -1]
