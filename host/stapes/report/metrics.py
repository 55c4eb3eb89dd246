"""From the events that each file gave to figures. Nothing here touches a file or a chip."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, gammaincinv

from stapes.chip import Event

_TAIL = 0.025  # intervals are two-sided, at 95%


class Miss(Enum):
    """The ways to give neither the right word once nor a wrong one."""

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
    """So many out of so many."""

    count: int
    total: int

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> "Share":
        listed = list(outcomes)
        return cls(sum(listed), len(listed))

    @property
    def rate(self) -> float:
        """NaN out of none, which is neither above nor below any limit."""
        return self.count / self.total if self.total else float("nan")

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, which holds for the few clips that users have."""
        rest = self.total - self.count
        return (
            float(betaincinv(self.count, rest + 1, _TAIL)) if self.count else 0.0,
            float(betaincinv(self.count + 1, rest, 1 - _TAIL)) if rest else 1.0,
        )

    def __str__(self) -> str:
        return f"{self.rate:.1%} ({self.count:,} of {self.total:,})" if self.total else "no clips"


@dataclass(frozen=True)
class Hourly:
    """So many in so long."""

    count: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.count * 3600 / self.seconds if self.seconds else float("nan")

    @property
    def interval(self) -> tuple[float, float]:
        """The exact interval for a Poisson count."""
        if not self.seconds:
            return 0.0, float("inf")
        low = float(gammaincinv(self.count, _TAIL)) if self.count else 0.0
        high = float(gammaincinv(self.count + 1, 1 - _TAIL))
        return low * 3600 / self.seconds, high * 3600 / self.seconds


@dataclass(frozen=True)
class Confusion:
    """`clips` of one word were nearer to another, and `answered` of them were given that word."""

    said: str
    taken_for: str
    clips: int
    answered: int


@dataclass(frozen=True)
class Curve:
    """The shares that would follow if a word were given whenever confidence reached a threshold."""

    thresholds: NDArray[np.float64]
    accepted: NDArray[np.float64]
    wrong: NDArray[np.float64]
    rejected: NDArray[np.float64]  # NaN without other sounds

    def accepted_when(self, rejected: float) -> float:
        """The most that is accepted at any threshold that rejects this share of other sounds."""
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
    """How many files there are for each (word said, outcome)."""
    return Counter((trial.word, trial.outcome) for trial in trials)


def confusions(clips: Sequence[Trial]) -> list[Confusion]:
    """The pairs of words that were mixed up, the commonest first."""
    pairs: dict[tuple[str, str], list[bool]] = {}
    for clip in clips:
        event = clip.wrong or clip.surest
        if event and clip.word is not None and event.best != clip.word:
            pairs.setdefault((clip.word, event.best), []).append(clip.wrong is not None)
    found = [Confusion(*pair, len(given), sum(given)) for pair, given in pairs.items()]
    return sorted(found, key=lambda pair: (-pair.clips, -pair.answered, pair.said, pair.taken_for))


def curve(clips: Sequence[Trial], others: Sequence[Trial]) -> Curve:
    """One point for each confidence that occurred, and a last one above them all."""
    confidences = {event.confidence for trial in (*clips, *others) for event in trial.events}
    thresholds = np.array([*sorted(confidences | {0.0}), np.nextafter(1, 2)])

    def reaching(values: Iterable[float], total: int) -> NDArray[np.float64]:
        ordered = np.sort(list(values))
        return (len(ordered) - np.searchsorted(ordered, thresholds)) / (total or np.nan)

    # A clip is accepted while its surest event passes and its next surest does not.
    right = [_ranked(clip.events) for clip in clips if clip.nearest_is_right]
    first, second = (reaching((row[rank] for row in right), len(clips)) for rank in (0, 1))
    wrong = (_ranked(e for e in clip.events if e.best != clip.word)[0] for clip in clips)
    false = reaching((_ranked(other.events)[0] for other in others), len(others))
    return Curve(thresholds, first - second, reaching(wrong, len(clips)), 1 - false)


def failures(trials: Sequence[Trial]) -> list[Trial]:
    """The files that went wrong. Wrong words come first, and then misses by how far they missed."""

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
    """Confidences from the highest down, then two that reach no threshold."""
    return [*sorted((event.confidence for event in events), reverse=True), -1, -1]
