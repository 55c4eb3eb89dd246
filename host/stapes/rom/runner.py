"""Runs a linked ROM image with the build of the engine for this PC."""

import numpy as np
from numpy.typing import NDArray

from stapes.rom.link import EMPTY_TABLE, TEMPLATES_AT, Linked
from stapes.rom.model import MAX_TABLE_BYTES
from stapes.toolchain.native import compiled
from stapes.toolchain.source import layout


class Runner:
    """Holds one ROM image and one arena, and calls the engine on them.

    The engine checks no bounds, so the image must come from `link` and never straight from a file.
    """

    def __init__(self, linked: Linked, table: bytes = EMPTY_TABLE) -> None:
        self.arena = np.zeros(linked.arena_bytes, np.uint8)
        self._memory = np.zeros(TEMPLATES_AT + MAX_TABLE_BYTES, np.uint8)
        self._memory[: len(linked.image)] = np.frombuffer(linked.image, np.uint8)
        self._addresses = self.arena.ctypes.data, self._memory.ctypes.data
        self._entry = compiled().entry
        self.put_table(table)

    def put_table(self, table: bytes) -> None:
        """Replace the table of templates. The arena must be reset before the next call."""
        self._memory[TEMPLATES_AT:][: len(table)] = np.frombuffer(table, np.uint8)

    def enter(self, samples: NDArray[np.int16]) -> int:
        """Call the entry point on contiguous samples, and return how many it used."""
        return self._entry(*self._addresses, samples.ctypes.data, len(samples))

    def hear_energies(self, energies: NDArray[np.uint8]) -> int:
        """Hear contiguous frames in place of the filterbank's, and return how many were used.

        As `enter` does, it stops at an event. The arena must have heard some samples first.
        """
        return compiled().hear_energies(*self._addresses, energies.ctypes.data, len(energies))

    def match_inputs(self, templates: int) -> NDArray[np.uint8]:
        """Return the match network's input for the arena's utterance against each template."""
        inputs = np.empty((templates, layout.MATCHER_INPUTS), np.uint8)
        compiled().tap_matches(*self._addresses, templates, inputs.ctypes.data)
        return inputs

    def password_score(self) -> int:
        """Return the score of the utterance so far. The engine must be in a password mode."""
        return compiled().speaker_score(*self._addresses, 0) >> layout.STAGE_BITS
