"""What an evaluation must reach for a build to pass."""

from dataclasses import dataclass

from stapes.report import metrics
from stapes.report.evaluation import Evaluation


@dataclass(frozen=True)
class Limits:
    """Shares run from 0 to 1. None sets no limit."""

    min_accepted: float | None = None
    min_word: float | None = None
    max_false_accepts: float | None = None
    max_false_per_hour: float | None = None

    def __post_init__(self) -> None:
        for name in ("min_accepted", "min_word", "max_false_accepts"):
            if not 0 <= (getattr(self, name) or 0) <= 1:
                raise ValueError(f"{name} is {getattr(self, name)}: give a share from 0 to 1")

    def breaches(self, result: Evaluation) -> list[str]:
        """Why the build fails. So does a limit that could not be measured, or an unread file."""
        found = [str(problem) for problem in result.unreadable]
        if not result.clips:
            return [*found, "no clip of the ROM's words could be played"]
        if self.min_accepted is not None and not result.accepted.rate >= self.min_accepted:
            found.append(f"accepted {result.accepted}, below {_percent(self.min_accepted)}")
        if self.min_word is not None:
            found += [
                f'accepted {share} of "{word}", below {_percent(self.min_word)}'
                for word, clips in result.by_word.items()
                if not (share := metrics.accepted(clips)).rate >= self.min_word
            ]
        most, most_hourly = self.max_false_accepts, self.max_false_per_hour
        if not result.others and (most, most_hourly) != (None, None):
            return [*found, "false accepts have a limit, but there are no other sounds: add some"]
        if most is not None and not result.false_accepts.rate <= most:
            found.append(
                f"{result.false_accepts} of other sounds gave a word, above {_percent(most)}"
            )
        if most_hourly is not None and not result.false_words.rate <= most_hourly:
            found.append(
                f"{result.false_words.rate:.1f} false words an hour, above {most_hourly:g}"
            )
        return found


def _percent(share: float) -> str:
    return f"the limit of {100 * share:g}%"
