"""A chip that answers what a sound file tells it to, so tests of the commands know every event."""

from dataclasses import replace

import numpy as np

from models import random_model
from stapes.chip import Chip, Event
from stapes.rom import Rom
from stapes.rom.graph import narrowed
from stapes.rom.model import WordSet
from stapes.sound.files import RATE, wav_bytes

WORDS = ("go", "lights on", "[red]<b>灯:smile:")
NO_MATCH = "no match"
_CODES = {name: 1000 * (number + 1) for number, name in enumerate([*WORDS, NO_MATCH])}


class ScriptedChip(Chip):
    def __init__(self):
        model = random_model(0)
        words = tuple(replace(model.words[0], name=name) for name in WORDS)
        sets = (WordSet("main", narrowed(model.sets[0].graph, {0: 0, 1: 1, 2: 2}), 2, 2),)
        super().__init__(Rom("scripted", replace(model, words=words, sets=sets, mode="word")))

    def reset(self):
        self.heard = 0

    def feed(self, samples):
        events = []
        for name, code in _CODES.items():
            for at in np.flatnonzero(samples == code).tolist():
                time = (self.heard + at) / RATE
                if name == NO_MATCH:
                    events.append(Event(time, None, WORDS[0], 0.25))
                else:
                    events.append(Event(time, name, name, 0.75))
        self.heard += len(samples)
        return sorted(events, key=lambda event: event.time)


def record(path, *answers, after_s=0):
    """A file that gives these answers, one in the middle of each second from `after_s`."""
    samples = np.zeros((after_s + max(1, len(answers))) * RATE, np.int16)
    for second, answer in enumerate(answers, after_s):
        samples[second * RATE + RATE // 2] = _CODES[answer]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(wav_bytes(samples))
    return path
