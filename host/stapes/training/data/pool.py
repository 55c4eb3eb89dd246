"""Keeps the features of all the recordings in a few flat arrays, which compiled code can index."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stapes.training.data.segments import Segment

Indices = NDArray[np.int64]


class Pool(NamedTuple):
    """The frames of every segment, end to end, and the pieces that examples are made from."""

    energies: NDArray[np.uint8]  # [frames, bands]
    power: NDArray[np.float32]
    speech: NDArray[np.bool_]
    # A row for each piece: its first frame, the first frame of its speech, the frame after its
    # speech, and the frame after its last.
    pieces: Indices


@dataclass(frozen=True)
class Recorded:
    """Speech that began as sound. Each group is [recordings, variants] of pieces in the pool."""

    words: Indices
    labels: Indices  # the chain of states that each row of `words` belongs to
    others: Indices  # other words, from people
    bank: Indices  # other words, from speech synthesisers
    talk: Indices  # stretches of running speech
    real_talk: int  # how many of the stretches are not synthetic


@dataclass(frozen=True)
class Generated:
    """Speech from the generator, in groups of the same form."""

    words: Indices
    labels: Indices
    near_misses: Indices
    remarks: Indices
    talk: Indices


@dataclass(frozen=True)
class TrainingData:
    """What a network is trained on: recorded speech, generated speech or both, and noise."""

    pool: Pool
    recorded: Recorded | None
    generated: Generated | None
    noise: Indices
    beeps: Indices

    @property
    def speech(self) -> list[Recorded | Generated]:
        return [kind for kind in (self.recorded, self.generated) if kind]


class PoolBuilder:
    """Collects segments into a pool, and numbers their pieces."""

    def __init__(self) -> None:
        self._segments: list[Segment] = []
        self._pieces: list[tuple[int, int, int, int]] = []
        self._frames = 0

    def add_whole(self, recordings: Sequence[Sequence[Segment]]) -> Indices:
        """Add each segment as one piece, and return their numbers as [recordings, variants]."""
        rows = []
        for segments in recordings:
            rows.append([])
            for segment in segments:
                at, length = self._keep(segment), len(segment.energies)
                spoken = np.flatnonzero(segment.speech) if segment.speech.any() else [0, length - 1]
                rows[-1].append(self._piece(at, at + spoken[0], at + spoken[-1] + 1, at + length))
        return np.array(rows, np.int64)

    def add_stretches(self, recordings: Sequence[Sequence[Segment]], frames: int) -> Indices:
        """Add a piece for about every `frames` of each segment, with the rest of it as margins.

        Returns their numbers as [stretches, variants].
        """
        rows = []
        for segments in recordings:
            count = max(len(segments[0].energies) // frames, 1)
            columns = []
            for segment in segments:
                at, length = self._keep(segment), len(segment.energies)
                edges = (at + np.arange(count + 1) * length // count).tolist()
                columns.append(
                    [self._piece(at, edges[i], edges[i + 1], at + length) for i in range(count)]
                )
            rows += zip(*columns, strict=True)
        return np.array(rows, np.int64)

    def pool(self) -> Pool:
        return Pool(
            np.concatenate([segment.energies for segment in self._segments]),
            np.concatenate([segment.power for segment in self._segments]),
            np.concatenate([segment.speech for segment in self._segments]),
            np.array(self._pieces, np.int64),
        )

    def _keep(self, segment: Segment) -> int:
        self._segments.append(segment)
        self._frames += len(segment.energies)
        return self._frames - len(segment.energies)

    def _piece(self, first: int, start: int, stop: int, end: int) -> int:
        self._pieces.append((first, start, stop, end))
        return len(self._pieces) - 1
