"""The limits that an evaluation must meet for a build to pass."""

from collections.abc import Iterator
from dataclasses import dataclass

from stapes.report import metrics
from stapes.report.evaluation import Evaluation
from stapes.report.sentences import Sentences

_OF_WORDS = ("min_accepted", "min_word")
_OF_SENTENCES = ("max_word_error", "max_sentence_error", "min_slots")


@dataclass(frozen=True)
class Limits:
    """The limits of `stapes eval`. Shares run from 0 to 1, and None sets no limit."""

    min_accepted: float | None = None
    min_word: float | None = None
    max_false_accepts: float | None = None
    max_false_per_hour: float | None = None
    max_word_error: float | None = None
    max_sentence_error: float | None = None
    min_slots: float | None = None

    def __post_init__(self) -> None:
        for name in (*_OF_WORDS, *_OF_SENTENCES, "max_false_accepts"):
            if not 0 <= (getattr(self, name) or 0) <= 1:
                raise ValueError(f"{name} is {getattr(self, name)}: give a share from 0 to 1")

    def breaches(self, result: Evaluation) -> list[str]:
        """Return the reasons that the build fails, if any.

        A limit that could not be measured is a reason too, and so is a file that could not be read.
        """
        found = [str(problem) for problem in result.unreadable]
        if not result.clips:
            return [*found, "no clip of the ROM's words could be played"]
        sentences = isinstance(result, Sentences)
        found += self._of_sentences(result) if sentences else self._of_words(result)
        found += [
            f"--{name.replace('_', '-')} is no limit for {'sentences' if sentences else 'words'}, "
            "which were measured: leave it out"
            for name in (_OF_WORDS if sentences else _OF_SENTENCES)
            if getattr(self, name) is not None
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

    def _of_words(self, result: Evaluation) -> Iterator[str]:
        if self.min_accepted is not None and not result.accepted.rate >= self.min_accepted:
            yield f"accepted {result.accepted}, below {_percent(self.min_accepted)}"
        for word, clips in result.by_word.items():
            if self.min_word and (share := metrics.accepted(clips)).rate < self.min_word:
                yield f'accepted {share} of "{word}", below {_percent(self.min_word)}'

    def _of_sentences(self, result: Sentences) -> Iterator[str]:
        for name, rate, most in [
            ("word", result.errors.word_error.value, self.max_word_error),
            ("sentence", result.errors.sentence_error.value, self.max_sentence_error),
        ]:
            if most is not None and rate > most:
                yield f"the {name} error rate is {rate:.1%}, above {_percent(most)}"
        if self.min_slots is not None and not result.slots_right.total:
            yield "slots have a limit, but no transcript is a sentence of the grammar"
        elif self.min_slots is not None and result.slots_right.rate < self.min_slots:
            yield f"all slots right in {result.slots_right}, below {_percent(self.min_slots)}"


def _percent(share: float) -> str:
    return f"the limit of {100 * share:g}%"
