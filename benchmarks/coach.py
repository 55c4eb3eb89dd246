"""Measures how well the reading coach follows and marks children and adults."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.readings import BAD, GOOD, Reading, changed_pages, readings
from benchmarks.sounds import sounds
from benchmarks.sphinx_alignment import Aligner
from benchmarks.tables import rows
from recipes.reading import OLDEST_CHILD
from stapes.acoustic.checkpoint import Checkpoint, load_checkpoint
from stapes.chip.base import StoryEvent
from stapes.chip.pc import PcChip
from stapes.coaching.marking import READ, Marks
from stapes.coaching.stories import open_story
from stapes.report.budget import measure
from stapes.report.metrics import Share
from stapes.rom import Rom
from stapes.sound.dataset import transcripts
from stapes.sound.files import RATE, Samples
from stapes.toolchain.source import protocol
from stapes.training.build.story_model import (
    COSTS,  # noqa
    READING_NETWORK,
    story_model,
)
from stapes.training.build.story_speech import specialised
from stapes.vocabulary.lexicon import pronunciations
from stapes.vocabulary.story import story_of

Outcomes = defaultdict[str, list[bool]]

_BOOK_EVERY = 6  # one sentence in this many of reading/dev is used
_PEER_EVERY = 3  # the same for the adults' sentences that PocketSphinx hears
_STORY_WORDS = 600
_OTHER_SENTENCES = 3
_NOISE_SECONDS = 8
_MARKING = "blamed", "skipped", "misread"
_ROWS = {
    "blamed": "good words blamed",
    "skipped": "a skipped word caught",
    "misread": "a word said as another caught",
    "clean": "readings that end with nothing blamed",
    "repeat": "the same, with a word repeated",
    "restart": "the same, with a restart",
    "pause": "the same, with a pause of 3 s",
    "correction": "the same, with a wrong word that is corrected after the next",
    "stall": "a stall reported on the right word",
    "end": "the sentence's end found within a second",
    "place": "the place within one word of the true one",
    "other": "another sentence passes as a reading",
    "half": "another sentence has more than half of the words read",
}


class Page:
    """A chip that follows some words, as `stapes coach` would for a text file."""

    def __init__(self, words: Sequence[str], network: Checkpoint | None = None) -> None:
        model = story_model(story_of(" ".join(words)), base=network or _general())
        self.chip = PcChip(Rom("page", model))

    def events(self, samples: Samples, start: int = 0) -> list[StoryEvent]:
        self.chip.reset()
        self.chip.read_from(start)
        events = [*self.chip.feed(samples), *self.chip.finish(len(samples), samples[-1])]
        return [event for event in events if isinstance(event, StoryEvent)]

    def are_read(self, events: Sequence[StoryEvent]) -> list[bool]:
        return [own == READ for own in Marks(self.chip.rom.story, events).verdicts]

    def hear(self, samples: Samples, start: int = 0) -> list[bool]:
        return self.are_read(self.events(samples, start))


@cache
def _general() -> Checkpoint:
    return load_checkpoint(READING_NETWORK)


def _pool(group: Sequence[Reading]) -> list[str]:
    return [word for own in group for word in own.words if pronunciations(word)]


def _count_blame(found: Outcomes, reading: Reading, are_read: Sequence[bool]) -> None:
    marked = list(zip(are_read, reading.marks, strict=True))
    found["blamed"] += [not own for own, mark in marked if mark >= GOOD]
    found["bad"] += [not own for own, mark in marked if mark < BAD]


def outcomes(group: Sequence[Reading]) -> Outcomes:
    """Run every kind of trial on some readings, each of which has a page of its own."""
    found, pool = Outcomes(list), _pool(group)
    pages, cuts = np.random.default_rng(0), np.random.default_rng(1)
    for reading in group:
        page, ends = Page(reading.words), reading.spans[:, 1] / RATE
        events = page.events(np.concatenate([reading.samples, reading.quiet(1.5)]))
        _count_blame(found, reading, page.are_read(events))
        found["clean"].append(all(page.are_read(events)))
        finished = (own.time for own in events if own.kind == protocol.FINISHED)
        found["end"].append(reading.spans[-1, 0] / RATE < next(finished, 0) <= ends[-1] + 1)
        found["place"] += [
            abs(own.index - (ends <= own.time).sum()) <= 1
            for own in events
            if own.kind == protocol.PLACE and reading.spans[0, 0] / RATE <= own.time <= ends[-1]
        ]
        for kind, words, at in changed_pages(reading, pool, pages):
            found[kind].append(not Page(words).hear(reading.samples)[at])
        at = int(cuts.integers(1, len(reading.words)))
        found["repeat"].append(all(page.hear(reading.with_repeat(at))))
        found["restart"].append(all(page.hear(reading.with_restart(at))))
        found["pause"].append(all(page.hear(reading.with_pause(at))))
        found["correction"].append(all(page.hear(reading.with_correction(at - 1))))
        stuck = (e.index for e in page.events(reading.with_stall(at)) if e.kind == protocol.STUCK)
        found["stall"].append(next(stuck, None) == at)
        for other in (group[n] for n in cuts.integers(len(group), size=_OTHER_SENTENCES)):
            if other.words != reading.words:
                are_read = page.hear(other.samples)
                found["other"].append(all(are_read))
                found["half"].append(2 * sum(are_read) > len(are_read))
    return found


def in_a_story(group: Sequence[Reading], network: Callable[[list[str]], Checkpoint]) -> Outcomes:
    """Put sentences together as one long story, which leaves less ROM for output units.

    Of each three sentences, one has a word added to the page and one has a word replaced. The story
    is made three times, so that each sentence has each fate. `network` is given all of the words.
    The chip is started at each sentence in turn.
    """
    found, pool, random = Outcomes(list), _pool(group), np.random.default_rng(0)
    chosen = [group[at] for at in random.permutation(len(group))]
    chosen = chosen[: np.searchsorted(np.cumsum([len(own.words) for own in chosen]), _STORY_WORDS)]
    versions = [[("", own.words, 0), *changed_pages(own, pool, random)] for own in chosen]
    own_network = network([word for own in versions for _, words, _ in own for word in words])
    for turn in range(3):
        pages = [own[(number + turn) % len(own)] for number, own in enumerate(versions)]
        story = [word for _, words, _ in pages for word in (*words[:-1], words[-1] + ".")]
        page, start = Page(story, own_network), 0
        for reading, (kind, words, at) in zip(chosen, pages, strict=True):
            are_read = page.hear(reading.samples, start)[start:][: len(words)]
            start += len(words)
            if kind:
                found[kind].append(not are_read[at])
            else:
                _count_blame(found, reading, are_read)
    return found


def by_sphinx(group: Sequence[Reading], blamed: float) -> Outcomes:
    """Mark the same pages by alignment, with the threshold that blames this share of good words."""
    aligner, pool, random = Aligner(), _pool(group), np.random.default_rng(0)
    scores = defaultdict[str, list[float]](list)
    for reading in group:
        for kind, words, at in [("", reading.words, 0), *changed_pages(reading, pool, random)]:
            if aligner.knows(words):
                own = aligner.scores(words, reading.samples)
                marked = zip(own, reading.marks, strict=False)
                scores[kind] += [own[at]] if kind else [s for s, mark in marked if mark >= GOOD]
    scores["blamed"] = scores.pop("")
    threshold = np.quantile(scores["blamed"], blamed, method="lower")
    return Outcomes(list, {kind: [s <= threshold for s in own] for kind, own in scores.items()})


def _noises(corpus: Path) -> list[Samples]:
    found = (
        own for part in ("noise", "household") for own in sounds(corpus / part / "dev").values()
    )
    return [
        np.zeros(_NOISE_SECONDS * RATE, np.int16),
        *(own[: _NOISE_SECONDS * RATE] for own in found),
    ]


def _specialised(words: list[str]) -> Checkpoint:
    return specialised(story_of(" ".join(words)), 0, None, lambda *_: nullcontext(lambda: None))


def figures(corpus: Path) -> dict[str, object]:
    learners, books = list(readings(corpus / "learners" / "dev")), corpus / "reading" / "dev"
    children = [own for own in learners if own.age <= OLDEST_CHILD]
    adults = [own for own in learners if own.age > OLDEST_CHILD]
    groups = children, adults, list(readings(books, [*transcripts(books)][::_BOOK_EVERY]))
    found = [outcomes(group) for group in groups]
    noises = zip(cycle(children), _noises(corpus))
    in_noise = [Page(own.words).hear(noise) for own, noise in noises]
    stories = {
        "`stapes coach`, or `train --story --quick`": in_a_story(children, lambda _: _general()),
        "`train --story`": in_a_story(children, _specialised),
    }
    peers = [
        by_sphinx(group[:: _PEER_EVERY if number else 1], Share.of(own["blamed"]).rate)
        for number, (group, own) in enumerate(zip(groups, found, strict=True))
    ]
    return {
        "sentences": [len(group) for group in groups],
        "good": [len(own["blamed"]) for own in found],
        "coach": rows({row: [Share.of(own[kind]) for own in found] for kind, row in _ROWS.items()}),
        "bad": Share.of(found[0]["bad"] + found[1]["bad"]),
        "noise": Share.of(map(all, in_noise)),
        "peer": rows({_ROWS[kind]: [Share.of(own[kind]) for own in peers] for kind in _MARKING}),
        "stories": rows({n: [Share.of(own[k]) for k in _MARKING] for n, own in stories.items()}),
        "used": measure(open_story("night-ferry")[0]),
    }
