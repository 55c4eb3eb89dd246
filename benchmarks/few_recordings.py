"""Trains on what a user has: a few clips a word, with no other sounds and no noise."""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.commands import trials
from benchmarks.sounds import sounds
from stapes.report import metrics
from stapes.rom import Rom
from stapes.sound.dataset import Clip, scan
from stapes.sound.files import read
from stapes.training.sources import choose
from stapes.training.train import train


def measure(corpus: Path, name: str, taught: list[Clip], tested: list[Clip]) -> None:
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        for clip in taught:
            Path(folder, clip.word).mkdir(exist_ok=True)
            shutil.copy(clip.path, Path(folder, clip.word))
        rom = Rom(name, train(choose([Path(folder)])).model)
    print(f"{name}, trained in {time.monotonic() - started:.0f} s")
    heard = trials(rom, {clip.path: read(clip.path) for clip in tested})
    print(f"  closed-set {metrics.closed_set(heard)}, accepted {metrics.accepted(heard)}")
    others = {
        part: trials(rom, sounds(corpus / part / "dev"), labelled=False)
        for part in ("takes", "reading", "noise")
    }
    false = metrics.false_words(others["reading"] + others["noise"])
    print(f"  takes rejected {metrics.rejected(others['takes'])}, {false.rate:.1f} words an hour")


def main(corpus: Path) -> None:
    arabic = scan(corpus / "arabic" / "train")
    people = sorted({str(clip.speaker) for clip in arabic.clips})[:3]
    own = [[c for c in clips if c.speaker in people] for clips in list(arabic.words.values())[:12]]
    family = [clip for clips in own for number, clip in enumerate(clips) if number % 10 < 7]
    rest = [clip for clips in own for clip in clips if clip not in family]
    measure(corpus, "12 Arabic words, 3 people, 7 takes each; on their other takes", family, rest)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
