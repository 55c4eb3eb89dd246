"""Says whose password a recording is."""

from collections.abc import Iterable
from dataclasses import dataclass

from stapes.chip.base import Chip, Samples, tuning


@dataclass(frozen=True)
class Verdict:
    """`score` runs from 0, for no speech, to 255. `best` is the nearest person either way."""

    speaker: str | None
    best: str | None
    score: int

    @property
    def accepted(self) -> bool:
        return self.speaker is not None


def verify(chip: Chip, blocks: Iterable[Samples]) -> Verdict:
    """Judge the first saying at the chip's strictness. It leaves the chip in the mode for that.

    Later sayings do not count, as on a board, so that one recording is one attempt.
    """
    chip.tune(tuning.VERIFY)
    events = list(chip.listen(blocks))  # to the end, so that a damaged file is still an error
    if not events or not events[0].confidence:
        return Verdict(None, None, 0)
    first = events[0]
    return Verdict(first.word, first.best, round(255 * first.confidence))
