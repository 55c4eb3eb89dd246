"""Measures a ROM's grammars on recordings that have transcripts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from stapes.chip import Chip, Event
from stapes.report.evaluation import Change, Evaluation, play_all
from stapes.report.metrics import Share, Trial
from stapes.report.word_errors import WordErrors, readings, word_errors
from stapes.rom import Rom
from stapes.sound.dataset import Clip
from stapes.vocabulary.lexicon import says_any


@dataclass(frozen=True)
class Sentences(Evaluation):
    """An evaluation of grammars, in which each clip's `word` is its transcript.

    `meant` holds the expected slots of each clip whose transcript is a sentence of a grammar.
    """

    meant: Mapping[Path, dict] = field(default_factory=dict)

    @cached_property
    def errors(self) -> WordErrors:
        heard = [" ".join(clip.answers) for clip in self.clips]
        return word_errors([clip.word or "" for clip in self.clips], heard)

    @property
    def slots_right(self) -> Share:
        """The share of in-grammar clips that gave one sentence, with exactly the expected slots."""
        parsed = (clip for clip in self.clips if clip.path in self.meant)
        return Share.of(slots_heard(clip.events) == [self.meant[clip.path]] for clip in parsed)

    def is_right(self, trial: Trial, event: Event) -> bool:
        """A sentence is right if it has the slots that were meant, and a wake word if said."""
        if trial.word is None:
            return False
        if event.slots is None:
            return says_any(trial.word, [event.best])
        return event.slots == self.meant.get(trial.path)

    @property
    def obeyed(self) -> Share:
        return self.slots_right

    @property
    def failures(self) -> list[Trial]:
        """The files that went wrong: wrong sentences before no matches, each by error count."""
        counts = map(sum, self.errors.each) if self.clips else ()
        wrong = [(clip, count) for clip, count in zip(self.clips, counts, strict=True) if count]
        wrong.sort(key=lambda pair: (not pair[0].answers, -pair[1]))
        return [clip for clip, _ in wrong] + [other for other in self.others if other.wrong]


class _Meaning(NamedTuple):
    start: str  # the set to enter
    slots: dict | None  # None for a transcript that is in no grammar


def slots_heard(events: Sequence[Event]) -> list[dict]:
    return [event.slots for event in events if event.word and event.slots is not None]


def evaluate_sentences(
    chip: Chip,
    clips: Sequence[Clip],
    others: Sequence[Path] = (),
    advance: Callable[[], object] | None = None,
    change: Change | None = None,
) -> Sentences:
    """Play every file. Each clip's `word` is its transcript, and `advance` is called after each."""
    meanings = {clip.path: _meaning(chip.rom, clip.word) for clip in clips}
    files = [(clip.path, clip.word, meanings[clip.path].start) for clip in clips]
    played = play_all(chip, files + [(path, None, None) for path in others], advance, change)
    meant = {path: slots for path, (_, slots) in meanings.items() if slots is not None}
    return Sentences(played.rom, (), played.clips, played.others, played.unreadable, meant)


def _meaning(rom: Rom, text: str) -> _Meaning:
    """Return the set in which to play a transcript's clip, and the slots that it should give.

    A transcript that starts with a wake word is played in the first set, since the wake word leads
    to the grammar.
    """
    ways = readings(text)
    for name, sentence in rom.parse(ways).items():
        return _Meaning(name, sentence.slots)
    for wake in sorted(rom.members[0].difference(rom.grammars)):
        rests = [
            way[len(lead) :] for way in ways for lead in readings(wake) if way[: len(lead)] == lead
        ]
        if rests:
            return _Meaning(
                rom.sets[0], next((one.slots for one in rom.parse(rests).values()), None)
            )
    return _Meaning(rom.grammars[0], None)
