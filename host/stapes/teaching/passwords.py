"""Speaker verification: decides whose spoken password a recording is."""

from collections.abc import Iterable
from dataclasses import dataclass

from stapes.chip.base import Chip, Samples, tuning


@dataclass(frozen=True)
class Verdict:
    """The result of one attempt at a password.

    `speaker` is the person who was accepted, or None. `best` is the nearest person, whether or not
    they were accepted. `score` runs from 0, which means no speech, to 255.
    """

    speaker: str | None
    best: str | None
    score: int

    @property
    def accepted(self) -> bool:
        return self.speaker is not None


def verify(chip: Chip, blocks: Iterable[Samples]) -> Verdict:
    """Verify the first utterance at the chip's strictness, and leave the chip in verify mode.

    Later utterances are ignored, as they are on a board, so that one recording is one attempt.
    """
    chip.tune(tuning.VERIFY)
    events = list(chip.listen(blocks))  # Read to the end, so that a damaged file is still an error.
    if not events or not events[0].confidence:
        return Verdict(None, None, 0)
    first = events[0]
    return Verdict(first.word, first.best, first.score)
