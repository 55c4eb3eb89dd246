"""The pretrained network that every ROM starts from. It scores the halves of English phonemes."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.quantize import quantize_blocks
from stapes.acoustic.tdnn import Floats, Network, Shape
from stapes.acoustic.units import EMBEDDING, EMBEDDING_ZERO, NEIGHBOUR_SHIFT, STATE_UNITS
from stapes.paths import DATA
from stapes.rom.link import link
from stapes.rom.model import Model
from stapes.rom.parse import parse
from stapes.storage import write_whole
from stapes.toolchain.source import layout


@dataclass(frozen=True, eq=False)
class Contexts:
    """For each half, and each neighbour."""

    units: NDArray[np.float16]  # what to add to the half's weights, and last to its bias
    worth: NDArray[np.float16]  # the nats a step that this gains, on average


@dataclass(frozen=True, eq=False)
class Checkpoint:
    network: Network
    # The same in integers, with no words: its blocks, and what it needs to be taught.
    model: Model
    # What to add to the log of each half's chance for its score against "anything else".
    offsets: Floats
    contexts: Contexts

    def units(self, states: Sequence[int]) -> tuple[Floats, Floats]:
        """The weights and the biases that score these states, as the decoder needs them."""
        weights, bias = self.network.weights["units"], self.network.weights["unit bias"].copy()
        bias[EMBEDDING] += EMBEDDING_ZERO
        bias[STATE_UNITS] += self.offsets
        neighbours, units = _parts(states)
        found, beside = np.vstack([weights, bias])[:, units], neighbours > 0
        found[:, beside] += self.contexts.units[
            units[beside] - STATE_UNITS.start, neighbours[beside]
        ].T
        return found[:-1], found[-1]

    def tuned(self, network: Network, inputs: NDArray[np.uint8]) -> "Checkpoint":
        """With a network that has learnt more. `inputs` are typical of its lessons."""
        model = replace(self.model, blocks=quantize_blocks(network, inputs))
        return replace(self, network=network, model=model)

    def worth(self, state: int) -> float:
        """Of scoring a half beside its neighbour, and not by itself."""
        (neighbour,), (unit,) = _parts([state])
        return float(self.contexts.worth[unit - STATE_UNITS.start, neighbour])


def _parts(states: Sequence[int]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    return np.array(states) >> NEIGHBOUR_SHIFT, np.array(states) & layout.STATE_UNIT


def load_checkpoint(path: Path = DATA / "base.npz") -> Checkpoint:
    with np.load(path) as stored:
        arrays = dict(stored)
    model = parse(arrays.pop("rom").tobytes())
    norms, offsets = arrays.pop("norms"), arrays.pop("offsets")
    contexts = Contexts(arrays.pop("context units"), arrays.pop("context worth"))
    kept = tuple(block.context_frames for block in model.blocks)
    shape = Shape(kept, tuple(len(block.hidden) for block in model.blocks))
    return Checkpoint(Network(shape, arrays, norms), model, offsets, contexts)


def save_checkpoint(base: Checkpoint, path: Path) -> None:
    image = np.frombuffer(link(base.model).image, np.uint8)
    arrays = base.network.weights | {"norms": base.network.norms, "offsets": base.offsets}
    arrays |= {"context units": base.contexts.units, "context worth": base.contexts.worth}
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, rom=image, **arrays)
    write_whole(path, file.getvalue())
