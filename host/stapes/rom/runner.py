"""Runs a linked image with the PC's build of the engine."""

import numpy as np
from numpy.typing import NDArray

from stapes.rom.link import EMPTY_TABLE, TEMPLATES_AT, Linked
from stapes.rom.model import MAX_TABLE_BYTES
from stapes.toolchain.native import compiled
from stapes.toolchain.source import layout


class Runner:
    """One arena and one ROM. The engine checks no bounds: the image must come from `link`."""

    def __init__(self, linked: Linked, table: bytes = EMPTY_TABLE) -> None:
        self.arena = np.zeros(linked.arena_bytes, np.uint8)
        self._memory = np.zeros(TEMPLATES_AT + MAX_TABLE_BYTES, np.uint8)
        self._memory[: len(linked.image)] = np.frombuffer(linked.image, np.uint8)
        self._addresses = self.arena.ctypes.data, self._memory.ctypes.data
        self._entry = compiled().entry
        self.put_table(table)

    def put_table(self, table: bytes) -> None:
        """Replace the records of taught words. Reset before the next call."""
        self._memory[TEMPLATES_AT:][: len(table)] = np.frombuffer(table, np.uint8)

    def enter(self, samples: NDArray[np.int16]) -> int:
        """Call the entry point on contiguous samples, and return how many it used."""
        return self._entry(*self._addresses, samples.ctypes.data, len(samples))

    def match_inputs(self, templates: int) -> NDArray[np.uint8]:
        """What the match network is given for the utterance in the arena, and each template."""
        inputs = np.empty((templates, layout.MATCHER_INPUTS), np.uint8)
        compiled().tap_matches(*self._addresses, templates, inputs.ctypes.data)
        return inputs

    def password_score(self) -> int:
        """That of what has been said so far, in a mode that follows passwords."""
        return compiled().speaker_score(*self._addresses, 0) >> layout.STAGE_BITS
