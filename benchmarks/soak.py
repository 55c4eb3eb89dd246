"""Plays one hour of keywords, talk and noise 24 times with no reset, and scores each hour."""

import sys
from pathlib import Path

import numpy as np

from benchmarks.sounds import joined, tight
from benchmarks.spotting import Bench
from stapes.chip.pc import PcChip
from stapes.rom import load
from stapes.sound.files import RATE
from stapes.sound.living_room import whole

_HOUR = 3600 * RATE


def main(corpus: Path) -> int:
    bench, random = Bench(corpus), np.random.default_rng(0)
    wakes = [tight(clip) for path, clip in bench.phrases.items() if path.parent.name == "computer"]
    commands, noises = list(bench.commands.items()), list(bench.noise.values())
    mixer = bench.mixer()
    parts, wanted, length = [], [], 0
    while length < _HOUR - 30 * RATE:
        path, clip = commands[random.integers(len(commands))]
        talk = mixer.in_talk(joined(wakes[random.integers(len(wakes))], 0, tight(clip)))
        talk = whole(mixer.noisy(talk, float(talk.std()), 20) * 10 ** random.uniform(-1, 0.5))
        wanted.append((path.parent.name, (length + len(talk)) / RATE - 2))
        parts += [talk, noises[random.integers(len(noises))][: 5 * RATE], np.zeros(RATE, np.int16)]
        length += sum(map(len, parts[-3:]))
    hour = np.pad(np.concatenate(parts), (0, _HOUR - length))

    chip = PcChip(load("computer"))
    scores = []
    for number in range(24):
        events = [(event.word, event.time - 3600 * number) for event in chip.feed(hour)]
        obeyed = sum(any(w == word and abs(t - end) < 1 for w, t in events) for word, end in wanted)
        scores.append((obeyed, len(events)))
        print(f"hour {number + 1}: {obeyed} of {len(wanted)} commands obeyed, {len(events)} events")
    # The first hour alone starts from a reset, so one answer on the edge may differ.
    return int(not scores[0][0] or np.abs(np.subtract(scores[-1], scores[0])).max() > 2)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
