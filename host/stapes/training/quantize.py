"""From the trained network to the engine's integers, a block at a time.

Each block's scales are measured on what the integer blocks before it put out, so rounding errors
are corrected as they arise and do not add up.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from stapes.engine.model import Block, Integers
from stapes.engine.source import layout
from stapes.engine.weights import spills
from stapes.training.network import LEVELS, NARROW, Floats, Network, nibbles, stack


def quantize_blocks(network: Network, inputs: NDArray[np.uint8]) -> tuple[Block, ...]:
    """`inputs` is a lesson's: typical of what the network was trained on."""
    measured = network.run(inputs).norms
    frames = inputs.astype(np.int64)
    blocks = []
    for number, kept in enumerate(network.shape.kept_frames):
        stacked = stack(frames, kept) if number else frames
        rows = stacked.reshape(-1, stacked.shape[2])
        blocks.append(_block(network, measured, number, rows))
        frames = blocks[-1].outputs(rows).reshape(*stacked.shape[:2], -1)
    return tuple(blocks)


def quantize_units(matrix: Floats, bias: Floats) -> tuple[Integers, Integers, int]:
    """Output units' weights and biases, and the shift that makes scores of their sums."""
    matrix = matrix.T * layout.SCORES_PER_NAT / NARROW.per_unit
    shift = int(np.clip(np.log2(127 / np.abs(matrix).max()), 0, 16))
    whole = _whole(np.clip(matrix * 2**shift, -127, 127))
    centred = _whole((bias * layout.SCORES_PER_NAT + 0.5) * 2**shift)
    return whole, centred - NARROW.zero * whole.sum(1), shift


def _whole(values: NDArray[np.floating]) -> Integers:
    return np.round(values).astype(np.int64)


def _block(network: Network, measured: Floats, number: int, rows: Integers) -> Block:
    shape, weights = network.shape, network.weights
    source, target = NARROW if number else LEVELS, NARROW
    wide, wide_step = nibbles(weights[f"wide {number}"])
    narrow, narrow_step = nibbles(weights[f"narrow {number}"])
    sum_step = wide_step / source.per_unit
    bias = weights[f"bias {number}"] / sum_step - source.zero * wide.sum(0)

    # The busiest steps nearly use up the allowance; the engine would cut off any that went over.
    busiest = np.quantile(np.maximum(rows.astype(np.float32) @ wide + bias, 0).sum(1), 0.998)
    gain = min(0.9 * layout.MAX_ACTIVITY / max(float(busiest), 1), 1)
    wide, bias = _within_lanes(_whole(wide.T), _whole(bias + 0.5 / gain))
    none = np.zeros(narrow.shape[1], np.int64)
    block = Block(wide, bias, max(round(gain * 2**16), 1), _whole(narrow), none, none, none)

    lane_step = sum_step / gain * narrow_step
    carry_step = shape.carries(number) / source.per_unit
    sums = block.activity(rows).astype(np.float32) @ narrow * lane_step
    if shape.carries(number):
        sums += rows[:, : layout.BANDS] * carry_step
    (mean, spread), (usual_mean, usual_spread) = (
        norms[number, :, : len(none)] for norms in (measured, network.norms)
    )
    scale = spread / usual_spread / np.sqrt(sums.var(0, np.float64) + 1e-4)
    scale *= 2**layout.NARROW_SHIFT * target.per_unit
    centre = weights[f"shift {number}"] + (mean - usual_mean) / usual_spread
    centre = centre * target.per_unit + target.zero + 0.5
    return replace(
        block,
        scale_q14=np.minimum(_whole(scale * lane_step), 2**15),
        carry_q14=np.minimum(_whole(scale * carry_step), 2**16 - 1),
        offset_q14=_whole(centre * 2**layout.NARROW_SHIFT - scale * sums.mean(0, np.float64)),
    )


def _within_lanes(wide: Integers, bias: Integers) -> tuple[Integers, Integers]:
    """Shrink the rare unit that some input could drive past 16 bits."""
    while (over := spills(wide, bias)).any():
        wide[over], bias[over] = _whole(0.8 * wide[over]), _whole(0.8 * bias[over])
    return wide, bias
