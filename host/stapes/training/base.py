"""The pretrained network that every ROM starts from. It scores the halves of English phonemes."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stapes.engine.link import link
from stapes.engine.model import Model
from stapes.paths import DATA, write_whole
from stapes.rom.parse import parse
from stapes.training.network import Floats, Network, Shape
from stapes.training.spoken import PHONES


@dataclass(frozen=True, eq=False)
class Base:
    network: Network
    # The same in integers, with no words: its blocks, and what it needs to be taught.
    model: Model
    # What to add to the log of each half's chance for its score against "anything else".
    offsets: Floats

    def scoring_bias(self, network: Network) -> Floats:
        """The units' biases, of this network or one tuned from it, as the decoder needs them."""
        bias = network.weights["unit bias"].copy()
        bias[PHONES] += self.offsets
        return bias


def load_base(path: Path = DATA / "base.npz") -> Base:
    with np.load(path) as stored:
        arrays = dict(stored)
    model = parse(arrays.pop("rom").tobytes())
    norms, offsets = arrays.pop("norms"), arrays.pop("offsets")
    kept = tuple(block.kept_frames for block in model.blocks)
    shape = Shape(kept, tuple(len(block.wide) for block in model.blocks))
    return Base(Network(shape, arrays, norms), model, offsets)


def save_base(base: Base, path: Path) -> None:
    image = np.frombuffer(link(base.model).image, np.uint8)
    arrays = base.network.weights | {"norms": base.network.norms, "offsets": base.offsets}
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, rom=image, **arrays)
    write_whole(path, file.getvalue())
