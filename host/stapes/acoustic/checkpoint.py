"""A checkpoint: the pretrained acoustic model that every ROM starts from, as one file.

It holds the TDNN's weights, the identity of the front end that they were trained for, the
thresholds that were fitted to them, and a record of how they were made. The file is NumPy's .npz.
"""

import io
import json
import math
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.endings import ENDING_UNITS
from stapes.acoustic.quantize import quantize_blocks
from stapes.acoustic.tdnn import Floats, Network, Shape
from stapes.acoustic.thresholds import Thresholds
from stapes.acoustic.units import (
    EMBEDDING,
    EMBEDDING_ZERO,
    FILLER,
    NEIGHBOUR_SHIFT,
    NEIGHBOURS,
    STATE_UNITS,
)
from stapes.errors import StapesError
from stapes.frontend.identity import identity
from stapes.paths import DATA
from stapes.rom.link import link
from stapes.rom.model import RSC164, Model
from stapes.rom.parse import BadRomError, parse
from stapes.storage import write_whole
from stapes.toolchain.source import layout

BASE = DATA / "base.npz"
LARGE = DATA / "large.npz"  # for a budget with room for twice the weights
NARROW = DATA / "narrow.npz"  # for a web form, whose grammars need a quarter of the default ROM
_FORMAT_VERSION = 1
_ENDINGS_SHAPE = ENDING_UNITS, layout.MAX_OUTPUTS + 1

States = Sequence[int] | NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Contexts:
    """Corrections that make an HMM state's output unit depend on the neighbouring phoneme.

    Both arrays are indexed by the state, and then by the neighbour.
    """

    units: NDArray[np.float16]  # what to add to the state's weights and, last, to its bias
    worth: NDArray[np.float16]  # the mean gain from doing so, in nats for each step


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A pretrained TDNN, with everything that is needed to build a ROM from it."""

    network: Network
    # The quantized network, with no vocabulary: its blocks, and its settings for taught words.
    model: Model
    # Adding these to the HMM states' log posteriors gives their scores against the filler.
    offsets: Floats
    contexts: Contexts
    thresholds: Thresholds
    provenance: Mapping[str, object]  # the data and the recipe that made it, in any form of JSON
    # These are corrections as in `Contexts.units`, for the endings of numbers in a grammar.
    endings: Floats = field(default_factory=lambda: np.zeros(_ENDINGS_SHAPE, np.float32))

    @cached_property
    def is_large(self) -> bool:
        """Whether the network is too large for the default budget."""
        return len(link(self.model).image) > RSC164.rom_bytes

    def units(self, states: States) -> tuple[Floats, Floats]:
        """Return the weights and the biases that score these states, as the decoder needs them."""
        weights, bias = self.network.weights["units"], self.network.weights["unit bias"].copy()
        bias[EMBEDDING] += EMBEDDING_ZERO
        bias[STATE_UNITS] += self.offsets
        neighbours, units = _parts(states)
        known, own = units != FILLER, neighbours >= NEIGHBOURS
        beside = (neighbours > 0) & ~own
        found = np.vstack([weights, bias])[:, units * known] * known
        found[:, beside] += self.contexts.units[
            units[beside] - STATE_UNITS.start, neighbours[beside]
        ].T
        found[:, own] += self.endings[neighbours[own] - NEIGHBOURS].T
        return found[:-1], found[-1]

    def corrected(self, states: NDArray[np.int64], corrections: Floats) -> "Checkpoint":
        """Return a copy that has these corrections for these context-dependent states."""
        (neighbours, units), beside = _parts(states), self.contexts.units.copy()
        own, endings = neighbours >= NEIGHBOURS, self.endings.copy()
        beside[units[~own] - STATE_UNITS.start, neighbours[~own]] = corrections[~own]
        endings[neighbours[own] - NEIGHBOURS] = corrections[own]
        return replace(self, contexts=replace(self.contexts, units=beside), endings=endings)

    def tuned(self, network: Network, inputs: NDArray[np.uint8]) -> "Checkpoint":
        """Return a copy that holds a fine-tuned network, quantized again.

        `inputs` must be typical of the batches that it was fine-tuned on.
        """
        model = replace(self.model, blocks=quantize_blocks(network, inputs))
        return replace(self, network=network, model=model)

    def worth(self, state: int) -> float:
        """Return the nats per step that a state gains from a context-dependent output unit."""
        (neighbour,), (unit,) = _parts([state])
        if neighbour >= NEIGHBOURS:
            return math.inf
        return float(self.contexts.worth[unit - STATE_UNITS.start, neighbour])


def _parts(states: States) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Split state numbers into their phonetic contexts and their output units."""
    return np.array(states) >> NEIGHBOUR_SHIFT, np.array(states) & layout.STATE_UNIT


def load_checkpoint(path: Path = BASE) -> Checkpoint:
    """Read a checkpoint, which by default is the one that ships."""
    try:
        with np.load(path) as stored:
            arrays = dict(stored)
        metadata = json.loads(arrays.pop("metadata").item())
        _require_usable(path, metadata)
        model = parse(arrays.pop("rom").tobytes())
        norms, offsets, endings = map(arrays.pop, ("norms", "offsets", "endings"))
        contexts = Contexts(arrays.pop("context units"), arrays.pop("context worth"))
        thresholds, provenance = Thresholds(**metadata["thresholds"]), metadata["provenance"]
    except OSError as error:
        raise StapesError(f"cannot read the checkpoint {path}: {error.strerror}") from error
    except (BadRomError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise StapesError(f"{path} is damaged, or is no checkpoint: copy it again") from error
    context_frames = tuple(block.context_frames for block in model.blocks)
    shape = Shape(context_frames, tuple(len(block.hidden) for block in model.blocks))
    network = Network(shape, arrays, norms)
    return Checkpoint(network, model, offsets, contexts, thresholds, provenance, endings)


def save_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    """Write a checkpoint, as one that was trained for this release's front end."""
    network, contexts = checkpoint.network, checkpoint.contexts
    metadata = {
        "format": _FORMAT_VERSION,
        "front_end": f"{identity().front_end:08x}",
        "thresholds": asdict(checkpoint.thresholds),
        "provenance": dict(checkpoint.provenance),
    }
    arrays = network.weights | {
        "metadata": np.array(json.dumps(metadata)),
        "rom": np.frombuffer(link(checkpoint.model).image, np.uint8),
        "norms": network.norms,
        "offsets": checkpoint.offsets,
        "endings": checkpoint.endings,
        "context units": contexts.units,
        "context worth": contexts.worth,
    }
    np.savez_compressed(file := io.BytesIO(), **arrays)  # pyright: ignore[reportArgumentType]
    write_whole(path, file.getvalue())


def _require_usable(path: Path, metadata: dict) -> None:
    if metadata["format"] != _FORMAT_VERSION:
        raise StapesError(
            f"{path} is a checkpoint of format {metadata['format']}, and this release reads "
            f"{_FORMAT_VERSION}: upgrade Stapes"
        )
    if metadata["front_end"] != (own := f"{identity().front_end:08x}"):
        raise StapesError(
            f"{path} was trained for the front end {metadata['front_end']}, and this one is {own}: "
            "undo the change to the front end, or train the networks again with `invoke networks`"
        )
