"""Plays labelled clips and other sounds to a chip, and collects its events."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from stapes.chip import Chip, Event
from stapes.report import metrics
from stapes.report.metrics import Hourly, Share, Trial
from stapes.rom import Rom
from stapes.sound.dataset import Clip
from stapes.sound.decoding import SoundError
from stapes.sound.files import RATE, Samples, read, stream

Change = Callable[[Samples], Samples]  # what is done to a whole clip before it is played


@dataclass(frozen=True)
class Evaluation:
    """What a ROM answered to `clips` of its words, and to `others` that should give no word."""

    rom: str
    words: tuple[str, ...]
    clips: list[Trial]
    others: list[Trial]
    unreadable: Sequence[SoundError] = ()

    @property
    def closed_set(self) -> Share:
        """The share of clips whose most confident event has the right nearest word."""
        return metrics.closed_set(self.clips)

    @property
    def accepted(self) -> Share:
        """The share of clips that gave the right word exactly once, and no other word."""
        return metrics.accepted(self.clips)

    @property
    def missed(self) -> Share:
        """The share of clips that did not give their word."""
        return metrics.missed(self.clips)

    @property
    def wrong_word(self) -> Share:
        """The share of clips that gave a word that was not said."""
        return metrics.wrong_word(self.clips)

    @property
    def rejected(self) -> Share:
        """The share of other sounds that gave no word."""
        return metrics.rejected(self.others)

    @property
    def false_accepts(self) -> Share:
        """The share of other sounds that gave a word."""
        return metrics.wrong_word(self.others)

    @property
    def false_words(self) -> Hourly:
        """The hourly rate of words that were reported in the other sounds."""
        return metrics.false_words(self.others)

    def is_right(self, trial: Trial, event: Event) -> bool:
        """Whether an event that gave a word gave one that was said."""
        return event.word == trial.word

    @property
    def answers(self) -> list[tuple[float, bool]]:
        """The confidence of every event that gave a word, and whether it was right."""
        trials = *self.clips, *self.others
        return [(e.confidence, self.is_right(t, e)) for t in trials for e in t.events if e.word]

    @property
    def obeyed(self) -> Share:
        """The share of clips that would have made an application do just what was meant."""
        return self.accepted

    @property
    def misheard(self) -> Share:
        """The share of all the files that gave anything that was not said."""
        return Share.of(
            any(event.word and not self.is_right(trial, event) for event in trial.events)
            for trial in (*self.clips, *self.others)
        )

    @property
    def by_word(self) -> dict[str, list[Trial]]:
        """The clips of each word that has any, in the ROM's order."""
        grouped: dict[str | None, list[Trial]] = {}
        for clip in self.clips:
            grouped.setdefault(clip.word, []).append(clip)
        return {word: grouped[word] for word in self.words if word in grouped}

    @property
    def failures(self) -> list[Trial]:
        """The files that went wrong, the worst first."""
        return metrics.failures([*self.clips, *self.others])


def evaluate(
    chip: Chip,
    clips: Sequence[Clip],
    others: Sequence[Path] = (),
    advance: Callable[[], object] | None = None,
    change: Change | None = None,
) -> Evaluation:
    """Play every file. A clip of a word that the ROM lacks counts as another sound.

    `advance` is called after each file.
    """
    rom = chip.rom
    files = [(clip.path, clip.word if clip.word in rom.words else None, None) for clip in clips]
    files += [(path, None, None) for path in others]
    return play_all(chip, files, advance, change)


def play_all(
    chip: Chip,
    files: Sequence[tuple[Path, str | None, str | None]],
    advance: Callable[[], object] | None = None,
    change: Change | None = None,
) -> Evaluation:
    """Play each file and collect the results.

    Each item of `files` is a path, what is said in it (None for another sound) and the set to start
    in (None to choose it by the word).
    """
    trials, unreadable = [], []
    for file in files:
        try:
            trials.append(play(chip, *file, change))
        except SoundError as problem:
            # Keep a copy, because the original's traceback holds on to the decoder's buffers.
            unreadable.append(SoundError(problem.path, problem.cause))
        if advance:
            advance()
    labelled = [trial for trial in trials if trial.word is not None]
    unlabelled = [trial for trial in trials if trial.word is None]
    return Evaluation(chip.rom.name, chip.rom.words, labelled, unlabelled, unreadable)


def first_set_with(rom: Rom, word: str | None) -> str | None:
    """Return the first set that has `word`, or None if a reset already leaves that set active."""
    for number, members in enumerate(rom.members):
        if word in members:
            return rom.sets[number] if number else None
    return None


def play(
    chip: Chip,
    path: Path,
    word: str | None = None,
    start: str | None = None,
    change: Change | None = None,
) -> Trial:
    """Stream one file to the chip, starting in the set `start` or else the first with `word`."""
    samples = 0

    def counted() -> Iterator[Samples]:
        nonlocal samples
        for block in [change(read(path))] if change else stream(path):
            samples += len(block)
            yield block

    events = tuple(chip.listen(counted(), start or first_set_with(chip.rom, word)))
    return Trial(path, word, events, samples / RATE)
