"""Runs the integer engine on held-out sound, to see the margins that its answers have."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stapes.frontend.features import LogEnergies, log_energies
from stapes.rom.graph import narrowed
from stapes.rom.link import link
from stapes.rom.model import ANY_PART, MARGINS, Model, WordSet
from stapes.rom.runner import Runner
from stapes.sound.files import RATE, Samples
from stapes.toolchain.source import abi, layout
from stapes.vocabulary.sets import WAIT_STEPS

# With a lower threshold, part of a word would often give an event and hide the margin of the whole
# word.
PROBE_THRESHOLD = -3 * layout.SCORES_PER_NAT


class Answer(NamedTuple):
    margin: int
    best: int  # the number of the nearest word


def ended(samples: Samples) -> LogEnergies:
    """The features of a recording, followed by enough silence to end its last word."""
    return log_energies(np.pad(samples, (0, RATE), "edge"))


def any_part(model: Model) -> Model:
    """The model with no limit on worst parts, whose margins do not depend on its thresholds."""
    return replace(model, words=tuple(replace(word, worst_part=ANY_PART) for word in model.words))


class Probe:
    """Listens for some of a set's words, and gives every answer whose margin is at all high."""

    def __init__(self, model: Model, own: WordSet, words: Collection[int], mode: str) -> None:
        self.words = {word: word for word in own.leads if word in words}
        eager = tuple(replace(word, spot_threshold=PROBE_THRESHOLD) for word in model.words)
        graph = narrowed(own.graph, self.words)
        only = replace(own, graph=graph, wait_steps=WAIT_STEPS, timeout_steps=0, then=0)
        # With this table, the confidence that the engine reports is the index of its margin.
        steps = np.arange(layout.CONFIDENCE_STEPS)
        probe = replace(
            model, words=eager, sets=(only,), mode=mode, confidence=steps, teaching=None
        )
        self._runner = Runner(link(probe))

    @classmethod
    def spotting(cls, model: Model, word: int) -> "Probe":
        """Listen for one word in running speech."""
        return cls(model, next(own for own in model.sets if word in own.leads), [word], "spot")

    def hear(self, energies: LogEnergies) -> list[Answer]:
        """Return each answer to some log filterbank energies, from a reset."""
        arena, energies = self._runner.arena, np.ascontiguousarray(energies)
        arena[:] = 0
        self._runner.enter(np.zeros(layout.CHUNK_SAMPLES, np.int16))
        answers = []
        while len(energies):
            energies = energies[self._runner.hear_energies(energies) :]
            if arena[abi.A_EVENT]:
                margin = int(MARGINS[arena[abi.A_CONFIDENCE]])
                answers.append(Answer(margin, int(arena[abi.A_BEST])))
        return answers
