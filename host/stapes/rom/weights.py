"""Packs a block's weights into the bytes that the TDNN kernels read, as `layout` describes them."""

import numpy as np
from numpy.typing import NDArray

from stapes.rom.model import Block, Integers
from stapes.toolchain.source import layout

GROUP = 8
_LANE_ZERO = 0x8000
_SHIFTS = np.array([0, 16, 4, 20, 8, 24, 12, 28])
SCALES = np.dtype([("scale", "<u2"), ("carry", "<u2"), ("offset", "<i4")])


def group_type(inputs: int, outputs: int) -> np.dtype:
    """Return the layout in a ROM of one group of eight hidden units."""
    rows = (GROUP, outputs // GROUP)
    return np.dtype(
        [("bias", "<u2", GROUP), ("hidden", "<u4", inputs), ("bottleneck", "<u4", rows)]
    )


def group_bytes(block: Block) -> int:
    """Return the bytes of ROM that each group of a block's hidden units takes."""
    return group_type(block.hidden.shape[1], block.bottleneck.shape[1]).itemsize


def _pack(weights: Integers) -> Integers:
    return ((weights + layout.WEIGHT_ZERO) << _SHIFTS).sum(-1)


def _unpack(words: NDArray[np.uint32]) -> Integers:
    return (words[..., None].astype(np.int64) >> _SHIFTS & 15) - layout.WEIGHT_ZERO


def pack_weights(block: Block) -> bytes:
    (units, inputs), outputs = block.hidden.shape, block.bottleneck.shape[1]
    groups = np.zeros(units // GROUP, group_type(inputs, outputs))
    groups["bias"] = block.bias.reshape(-1, GROUP) + _LANE_ZERO
    groups["hidden"] = _pack(block.hidden.reshape(-1, GROUP, inputs).transpose(0, 2, 1))
    groups["bottleneck"] = _pack(block.bottleneck.reshape(-1, GROUP, outputs // GROUP, GROUP))
    return groups.tobytes()


def pack_scales(block: Block) -> bytes:
    columns = [block.scale_q14, block.carry_q14, block.offset_q14]
    return np.rec.fromarrays(columns, dtype=SCALES).tobytes()


def unpack_block(
    groups: NDArray[np.void], scales: NDArray[np.void], gain_q16: int, frame_width: int
) -> Block:
    """Rebuild a block from the arrays that `pack_weights` and `pack_scales` stored."""
    units = GROUP * len(groups)
    return Block(
        hidden=_unpack(groups["hidden"]).transpose(0, 2, 1).reshape(units, -1),
        bias=groups["bias"].astype(np.int64).ravel() - _LANE_ZERO,
        gain_q16=gain_q16,
        bottleneck=_unpack(groups["bottleneck"]).reshape(units, -1),
        scale_q14=scales["scale"].astype(np.int64),
        carry_q14=scales["carry"].astype(np.int64),
        offset_q14=scales["offset"].astype(np.int64),
        frame_width=frame_width,
    )


def spills(hidden: Integers, bias: Integers) -> NDArray[np.bool_]:
    """Return a mask of the hidden units whose sum some input could drive past 16 bits."""
    highest = bias + layout.MAX_INPUT * np.maximum(hidden, 0).sum(1)
    lowest = bias + layout.MAX_INPUT * np.minimum(hidden, 0).sum(1)
    return (highest >= _LANE_ZERO) | (lowest < -_LANE_ZERO)


def overflow(block: Block) -> str | None:
    """Name what could overflow in this block for the worst possible input, or return None."""
    if spills(block.hidden, block.bias).any():
        return "a hidden unit's sum"
    if not 0 < block.gain_q16 <= 2**16:
        return "the hidden units' gain"
    total = layout.WEIGHT_ZERO * layout.MAX_ACTIVATION * block.scale_q14
    total += layout.MAX_INPUT * block.carry_q14 + np.abs(block.offset_q14)
    widest = max(block.scale_q14.max(), block.carry_q14.max())
    if total.max() >= 2**31 or widest >= 2**16 or block.carry_q14[block.frame_width :].any():
        return "a bottleneck unit's sum"
    return None
