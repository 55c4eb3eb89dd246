"""Runs a linked image with the PC's build of the engine."""

import numpy as np
from numpy.typing import NDArray

from stapes.engine.fast import compiled
from stapes.engine.link import Linked


class Runner:
    """One arena and one ROM. The engine checks no bounds: the image must come from `link`."""

    def __init__(self, linked: Linked) -> None:
        self.arena = np.zeros(linked.arena_bytes, np.uint8)
        self._image = np.frombuffer(linked.image, np.uint8)
        self._addresses = self.arena.ctypes.data, self._image.ctypes.data
        self._entry = compiled().entry

    def enter(self, samples: NDArray[np.int16]) -> int:
        """Call the entry point on contiguous samples, and return how many it used."""
        return self._entry(*self._addresses, samples.ctypes.data, len(samples))
