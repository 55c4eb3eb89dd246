"""Measures what `stapes train` makes by default, which is specialised on generated speech.

The checkpoint and the generator never heard `commands`, `phrases` or `wake`.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks import teaching
from benchmarks.commands import trials
from benchmarks.sounds import sounds
from benchmarks.spotting import PHRASES, Bench, both_right, hear, hits
from benchmarks.tables import rows
from benchmarks.typed import childlike, copy_clips, from_many, from_two
from recipes import roms
from recipes.networks.build import UNHEARD_BASE
from stapes.acoustic.checkpoint import load_checkpoint
from stapes.report import metrics
from stapes.report.metrics import Share
from stapes.rom import Rom
from stapes.sound.dataset import Clip, scan
from stapes.sound.files import RATE
from stapes.training.sources import choose
from stapes.training.train import train

_CLIPS = 20
_SENSITIVITIES = 0, 5

Job = tuple[Sequence[str] | Path, Sequence[Clip]]


def made(words: Sequence[str] | Path, clips: Sequence[Clip], specialise: bool = True) -> Rom:
    with tempfile.TemporaryDirectory() as top:
        copy_clips(clips, Path(top))
        sources = choose([Path(top)] * bool(clips), words)
        base = load_checkpoint(UNHEARD_BASE)
        return Rom("made", train(sources, base=base, specialise=specialise).model)


def jobs(corpus: Path) -> tuple[dict[str, Job], dict[str, Job], Job]:
    """The vocabularies and recordings of the commands' rows, the keywords' and the wake word's."""
    recorded = scan(corpus / "commands" / "train").words
    words, phrases = list(recorded), scan(corpus / "phrases" / "train").words
    some = {word: recorded[word] for word in words[::2]}
    commands = {
        "typed only": [],
        "typed, and up to 5 clips a word from two people": from_two(recorded, 0),
        f"typed, and {_CLIPS} clips of every second word": from_many(some, _CLIPS, 0),
        f"typed, and {_CLIPS} clips a word": from_many(recorded, _CLIPS, 0),
    }
    keywords = {
        "typed": (PHRASES, []),
        "typed, from `wake`": (list(scan(corpus / "wake" / "dev").words), []),
        f"with {_CLIPS} clips": (PHRASES, [c for own in phrases.values() for c in own[-_CLIPS:]]),
    }
    waking = Path(roms.__file__).with_name("computer.toml"), []
    return {name: (words, clips) for name, clips in commands.items()}, keywords, waking


def _commands_row(corpus: Path, job: Job) -> list[Share]:
    dev, other_words = (sounds(corpus / part / "dev") for part in ("commands", "takes"))
    heard = trials(rom := made(*job), dev)
    rejected = metrics.rejected(trials(rom, other_words, labelled=False))
    raised = metrics.closed_set(trials(rom, dev, childlike))
    return [metrics.closed_set(heard), metrics.accepted(heard), rejected, raised]


def _keyword_rows(corpus: Path, name: str, job: Job) -> tuple[dict[str, list[object]], float]:
    """A row for each keyword, and the hours of sound in which its false alarms were counted."""
    bench, rom = Bench(corpus), made(*job)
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


def _waking_row(corpus: Path, job: Job, specialise: bool) -> list[Share]:
    """How often a wake word and then a command are both heard, in quiet and in talk and noise."""
    rom = made(*job, specialise)
    return [*both_right(Bench(corpus), rom, 0, cut=False).values()]


def _taught(corpus: Path, job: Job, specialise: bool) -> Share:
    """Closed-set accuracy on as many taught words as the ROM has room for."""
    rom, found = made(*job, specialise), []
    assert rom.model.teaching
    for voice in teaching.voices(corpus, "arabic"):
        words = np.random.default_rng(0).permutation(list(voice))[: rom.model.teaching.words]
        own = {word: voice[word] for word in words.tolist()}
        found += teaching.trials(teaching.learn(rom, teaching.first_takes(own))[0], own)
    return metrics.closed_set(found)


def figures(corpus: Path) -> dict[str, object]:
    commands, keywords, waking = jobs(corpus)
    kinds = {"`--quick`": False, "by default": True}
    closed = [_commands_row(corpus, job) for job in commands.values()]
    spotted = [_keyword_rows(corpus, *item) for item in keywords.items()]
    woken = [_waking_row(corpus, waking, own) for own in kinds.values()]
    taught = [_taught(corpus, keywords["typed"], own) for own in kinds.values()]
    return {
        "commands": rows(dict(zip(commands, closed, strict=True))),
        "keywords": rows({name: row for table, _ in spotted for name, row in table.items()}),
        "hours": spotted[0][1],
        "waking": rows({k: [*row, own] for k, row, own in zip(kinds, woken, taught, strict=True)}),
    }
