"""Measures what `stapes train` makes by default, which is specialised on generated speech.

The checkpoint and the generator never heard `commands`, `phrases` or `wake`.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks import building, lamp, teaching
from benchmarks.commands import trials
from benchmarks.sounds import sounds
from benchmarks.spotting import PHRASES, Bench, hear, hits
from benchmarks.tables import rows
from benchmarks.typed import childlike, from_many, from_two
from recipes.networks.build import UNHEARD_BASE
from stapes.acoustic.checkpoint import load_checkpoint
from stapes.report import metrics
from stapes.report.metrics import Share
from stapes.rom import Rom
from stapes.sound.dataset import Clip, scan
from stapes.sound.files import RATE

_CLIPS = 20
_SENSITIVITIES = 0, 5

Job = tuple[Sequence[str], Sequence[Clip]]


def made(words: Sequence[str], clips: Sequence[Clip], specialise: bool = True) -> Rom:
    base = load_checkpoint(UNHEARD_BASE)
    return Rom("made", building.trained(words, clips, base, specialise).model)


def jobs(corpus: Path) -> tuple[dict[str, Job], dict[str, Job]]:
    """The vocabularies and recordings of the commands' rows, and of the keywords'."""
    recorded = scan(corpus / "commands" / "train").words
    words, phrases = list(recorded), scan(corpus / "phrases" / "train").words
    some = {word: recorded[word] for word in words[::2]}
    commands = {
        "typed only": [],
        "typed, and up to 5 clips a word from two people": from_two(recorded, 0),
        f"typed, and {_CLIPS} clips of every second word": from_many(some, _CLIPS, 0),
    }
    keywords = {
        "typed": (PHRASES, []),
        "typed, from `wake`": (list(scan(corpus / "wake" / "dev").words), []),
        f"with {_CLIPS} clips": (PHRASES, [c for own in phrases.values() for c in own[-_CLIPS:]]),
    }
    return {name: (words, clips) for name, clips in commands.items()}, keywords


def _commands_row(corpus: Path, job: Job) -> list[Share]:
    dev, other_words = (sounds(corpus / part / "dev") for part in ("commands", "takes"))
    heard = trials(rom := made(*job), dev)
    rejected = metrics.rejected(trials(rom, other_words, labelled=False))
    raised = metrics.closed_set(trials(rom, dev, childlike))
    return [metrics.closed_set(heard), metrics.accepted(heard), rejected, raised]


def _keyword_rows(corpus: Path, name: str, rom: Rom) -> tuple[dict[str, list[object]], float]:
    """A row for each keyword, and the hours of sound in which its false alarms were counted."""
    bench = Bench(corpus)
    clips = bench.phrases | sounds(corpus / "wake" / "dev")
    household, table = sounds(corpus / "household" / "dev"), {}
    for sensitivity in _SENSITIVITIES:
        alarms = bench.false_alarms(rom, sensitivity)
        events = (event for sound in household.values() for event in hear(rom, sound, sensitivity))
        alarms.update(event.word for event in events if event.word)
        for word in (word.name for word in rom.model.words):
            examples = bench.examples(clips, word, noisy=True)
            missed = Share.of(not hits(rom, example, word, sensitivity) for example in examples)
            table.setdefault(f"{word}, {name}", [missed.total]).extend([missed, alarms[word]])
    return table, sum(map(len, (bench.reading | bench.noise | household).values())) / RATE / 3600


def _taught(corpus: Path, rom: Rom) -> Share:
    """Closed-set accuracy on as many taught words as the ROM has room for."""
    found = []
    assert rom.model.teaching
    for voice in teaching.voices(corpus, "arabic"):
        words = np.random.default_rng(0).permutation(list(voice))[: rom.model.teaching.words]
        own = {word: voice[word] for word in words.tolist()}
        found += teaching.trials(teaching.learn(rom, teaching.first_takes(own))[0], own)
    return metrics.closed_set(found)


def figures(corpus: Path) -> dict[str, object]:
    commands, keywords = jobs(corpus)
    closed = [_commands_row(corpus, job) for job in commands.values()]
    made_for = {name: made(*job) for name, job in keywords.items()}
    spotted = [_keyword_rows(corpus, *item) for item in made_for.items()]
    taught = [_taught(corpus, own) for own in (made(*keywords["typed"], False), made_for["typed"])]
    return {
        "commands": rows(dict(zip(commands, closed, strict=True))),
        "keywords": rows({name: row for table, _ in spotted for name, row in table.items()}),
        "lamp": lamp.table(corpus),
        "hours": spotted[0][1],
        "taught": taught,
    }
