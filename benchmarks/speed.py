"""Measures how long the commands take on this PC, and how that grows with the data."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.building import copy_clips
from benchmarks.sounds import CLEAR_WORDS, sounds
from benchmarks.typed import from_many
from stapes.sound.dataset import scan
from stapes.sound.files import RATE, find_sounds, wav_bytes

_CLIPS_A_WORD = (20, 200)
_MINUTES = (10, 100)
_RUNS = 5


def run(*arguments: object) -> tuple[float, float]:
    """Run `stapes`, and return its seconds and its main process's peak megabytes."""
    # A child process's peak memory starts at its parent's size, so a small process launches it.
    watcher = (
        "import resource, subprocess, sys, time\nstart = time.monotonic()\n"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True)\n"
        "print(time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", watcher, sys.executable, "-m", "stapes", *map(str, arguments)]
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    seconds, kilobytes = subprocess.check_output(command, env=settings).split()
    return float(seconds), int(kilobytes) / 1024


def _again(*arguments: object) -> float:
    """Return the median seconds of several runs, after one that warms the caches."""
    return float(np.median([run(*arguments)[0] for _ in range(1 + _RUNS)][1:]))


def figures(corpus: Path) -> dict[str, object]:
    recorded = scan(corpus / "commands" / "train").words
    talk = np.concatenate(list(sounds(corpus / "reading" / "dev").values()))
    clip = find_sounds(CLEAR_WORDS)[0]
    with tempfile.TemporaryDirectory() as name:
        top, rom = Path(name), Path(name, "made.rom")
        found: dict[str, object] = {
            "short": _again("listen", "commands", clip),
            "typed": _again("train", "--quick", "--words", ",".join(recorded), "-o", rom),
        }
        listening, training = [], []
        for minutes in _MINUTES:
            (top / "talk.wav").write_bytes(wav_bytes(np.resize(talk, 60 * minutes * RATE)))
            listening.append(run("listen", "commands", top / "talk.wav"))
        for count in _CLIPS_A_WORD:
            copy_clips(from_many(recorded, count, 0), top / str(count))
            training.append(run("train", "--quick", top / str(count), "-o", rom))
    return found | {
        "listening": listening,
        "listening_ratio": listening[1][0] / listening[0][0],
        "training": training,
        "training_ratio": training[1][0] / training[0][0],
        "cores": os.cpu_count(),
    }
