"""Measures keyword spotting: misses against false alarms an hour, at several sensitivities."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stapes.chip import Chip, Event
from stapes.chip.pc import PcChip
from stapes.names import spelling
from stapes.report.evaluation import Evaluation, first_set_with
from stapes.report.metrics import Trial
from stapes.sound import labels
from stapes.sound.dataset import Clip
from stapes.sound.decoding import SoundError
from stapes.sound.files import RATE, Samples, stream
from stapes.vocabulary.lexicon import times_said

SENSITIVITIES = (-10, -6, -3, 0, 3, 6, 10)

# An event up to this long after a label's end still belongs to that label.
_LATE_S = 0.6


@dataclass(frozen=True)
class Spotting:
    """An evaluation at each sensitivity.

    `sensitivity` is the chip's own setting, which is measured on the chip. The others are measured
    on the PC engine.
    """

    sensitivity: int
    results: dict[int, Evaluation]

    @property
    def result(self) -> Evaluation:
        return self.results[self.sensitivity]


def evaluate_spotting(
    chip: Chip,
    clips: Sequence[Clip],
    recordings: Sequence[Path],
    transcripts: dict[Path, str],
    advance: Callable[[], object] = lambda: None,
) -> Spotting:
    """Play the clips and the recordings at every sensitivity.

    A keyword that is heard in a recording is a false alarm, unless a label or the transcript has
    it.
    """
    chips: dict[int, Chip] = {level: PcChip(chip.rom) for level in SENSITIVITIES}
    for level, other in chips.items():
        other.tune("spot", level)
    chips = dict(sorted({**chips, chip.sensitivity: chip}.items()))
    words = {spelling(word): word for word in chip.rom.words}
    marked = {path: labels.beside(path) for path in recordings}
    # A label that is not a keyword may be a sentence, and is treated as part of the transcript.
    said = {
        path: " ".join(
            [
                transcripts.get(path, ""),
                *(one.text for one in own if spelling(one.text) not in words),
            ]
        )
        for path, own in marked.items()
    }

    trials: dict[int, list[Trial]] = {level: [] for level in chips}
    unreadable = []
    for path, word in [(clip.path, clip.word) for clip in clips] + [(p, None) for p in recordings]:
        try:
            heard, seconds = _play_to_all(list(chips.values()), path, word)
        except SoundError as problem:
            unreadable.append(SoundError(problem.path, problem.cause))
        else:
            for level, events in zip(chips, heard, strict=True):
                if word is None:
                    trials[level] += _labelled(path, events, marked[path], words)
                trials[level].append(Trial(path, word, tuple(events), seconds))
        advance()
    results = {
        level: Evaluation(
            chip.rom.name,
            chip.rom.words,
            [trial for trial in played if trial.word is not None],
            unsaid((trial for trial in played if trial.word is None), said),
            unreadable,
        )
        for level, played in trials.items()
    }
    return Spotting(chip.sensitivity, results)


def _play_to_all(
    chips: list[Chip], path: Path, word: str | None
) -> tuple[list[list[Event]], float]:
    """Decode the file once, and return each chip's events and the file's length in seconds."""
    heard: list[list[Event]] = [[] for _ in chips]
    for chip in chips:
        chip.reset()
        if start := first_set_with(chip.rom, word):
            chip.enter(start)
    count, last = 0, 0
    block: Samples
    for block in stream(path):
        count, last = count + len(block), int(block[-1])
        for chip, events in zip(chips, heard, strict=True):
            events += chip.feed(block)
    for chip, events in zip(chips, heard, strict=True):
        events += chip.finish(count, last)
    return heard, count / RATE


def _labelled(
    path: Path, events: list[Event], marked: list[labels.Label], words: dict[str, str]
) -> list[Trial]:
    """Return a trial for each label of a keyword, and remove any matching event from `events`."""
    waiting = sorted(
        ((label, words[spelling(label.text)]) for label in marked if spelling(label.text) in words),
        key=lambda pair: -pair[0].start,
    )
    trials, spare = [], []
    open_: list[tuple[labels.Label, str]] = []
    for event in events:
        while waiting and waiting[-1][0].start <= event.time:
            open_.append(waiting.pop())
        trials += [_trial(path, *pair) for pair in open_ if pair[0].end + _LATE_S < event.time]
        open_ = [pair for pair in open_ if pair[0].end + _LATE_S >= event.time]
        if found := next((pair for pair in open_ if pair[1] == event.word), None):
            open_.remove(found)
            trials.append(_trial(path, *found, event))
        else:
            spare.append(event)
    events[:] = spare
    return trials + [_trial(path, *pair) for pair in open_ + waiting[::-1]]


def _trial(path: Path, label: labels.Label, word: str, *events: Event) -> Trial:
    return Trial(path, word, events, label.end + _LATE_S, at=label.end)


def unsaid(trials: Iterable[Trial], transcripts: Mapping[Path, str]) -> list[Trial]:
    """Return the trials without the events for words that really were said.

    Each occurrence of a word in a file's transcript removes one event that gave the word.
    """
    left = []
    for trial in trials:
        text, answers = transcripts.get(trial.path, ""), set(trial.answers)
        excuses = Counter({word: times_said(text, word) for word in answers})
        events = []
        for event in trial.events:
            if event.word and excuses[event.word]:
                excuses[event.word] -= 1
            else:
                events.append(event)
        left.append(replace(trial, events=tuple(events)))
    return left
