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
    """Hear one saying at the chip's strictness. It leaves the chip in the mode for that."""
    chip.tune(tuning.VERIFY)
    events = [event for event in chip.listen(blocks) if event.confidence]
    if not events:
        return Verdict(None, None, 0)
    closest = max(events, key=lambda event: event.confidence)
    return Verdict(closest.word, closest.best, round(255 * closest.confidence))
