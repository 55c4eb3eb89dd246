"""Quantizes the trained TDNN to the engine's integers, one block at a time.

Each block's scales are measured on what the integer blocks before it put out, so rounding errors
are corrected as they arise and do not add up.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.tdnn import BOTTLENECK, ENERGIES, Floats, Network, nibbles
from stapes.rom.model import Block, Integers, stack
from stapes.rom.weights import spills
from stapes.toolchain.source import layout


def quantize_blocks(network: Network, inputs: NDArray[np.uint8]) -> tuple[Block, ...]:
    """Quantize every block, with scales measured on `inputs`, a typical training batch."""
    measured = network.run(inputs).norms
    frames = inputs.astype(np.int64)
    blocks = []
    for number, kept in enumerate(network.shape.context_frames):
        stacked = stack(frames, kept) if number else frames
        rows = stacked.reshape(-1, stacked.shape[2])
        blocks.append(_block(network, measured, number, rows))
        frames = blocks[-1].outputs(rows).reshape(*stacked.shape[:2], -1)
    return tuple(blocks)


def quantize_units(matrix: Floats, bias: Floats) -> tuple[Integers, Integers, int]:
    """Quantize the output layer.

    Returns the units' integer weights and biases, and the right shift that turns their sums into
    the decoder's scores.
    """
    matrix = matrix.T * layout.SCORES_PER_NAT / BOTTLENECK.per_unit
    shift = int(np.clip(np.log2(127 / np.abs(matrix).max()), 0, 16))
    whole = _whole(np.clip(matrix * 2**shift, -127, 127))
    centred = _whole((bias * layout.SCORES_PER_NAT + 0.5) * 2**shift)
    return whole, centred - BOTTLENECK.zero * whole.sum(1), shift


def _whole(values: NDArray[np.floating]) -> Integers:
    return np.round(values).astype(np.int64)


def _block(network: Network, measured: Floats, number: int, rows: Integers) -> Block:
    """Quantize one block.

    `rows` are its integer inputs, and `measured` holds the floating-point network's normalisation
    statistics on the same batch.
    """
    shape, weights = network.shape, network.weights
    source, target = BOTTLENECK if number else ENERGIES, BOTTLENECK
    hidden, hidden_step = nibbles(weights[f"hidden {number}"])
    bottleneck, bottleneck_step = nibbles(weights[f"bottleneck {number}"])
    sum_step = hidden_step / source.per_unit
    bias = weights[f"bias {number}"] / sum_step - source.zero * hidden.sum(0)

    # Choose the gain so that the hidden activations of the busiest steps nearly add up to the
    # engine's limit. The engine would cut off any that went over it.
    busiest = np.quantile(np.maximum(rows.astype(np.float32) @ hidden + bias, 0).sum(1), 0.998)
    gain = min(0.9 * layout.MAX_ACTIVATION / max(float(busiest), 1), 1)
    hidden, bias = _within_lanes(_whole(hidden.T), _whole(bias + 0.5 / gain))
    width = layout.BOTTLENECK_WIDTH if number else layout.BANDS
    none = np.zeros(bottleneck.shape[1], np.int64)
    block = Block(
        hidden, bias, max(round(gain * 2**16), 1), _whole(bottleneck), none, none, none, width
    )

    lane_step = sum_step / gain * bottleneck_step
    carry_step = shape.carries(number) / source.per_unit
    sums = block.activity(rows).astype(np.float32) @ bottleneck * lane_step
    if shape.carries(number):
        sums += rows[:, : layout.BOTTLENECK_WIDTH] * carry_step
    (mean, spread), (usual_mean, usual_spread) = (
        norms[number, :, : len(none)] for norms in (measured, network.norms)
    )
    scale = spread / usual_spread / np.sqrt(sums.var(0, np.float64) + 1e-4)
    scale *= 2**layout.BOTTLENECK_SHIFT * target.per_unit
    centre = weights[f"shift {number}"] + (mean - usual_mean) / usual_spread
    centre = centre * target.per_unit + target.zero + 0.5
    return replace(
        block,
        scale_q14=np.minimum(_whole(scale * lane_step), 2**15),
        carry_q14=np.minimum(_whole(scale * carry_step), 2**16 - 1),
        offset_q14=_whole(centre * 2**layout.BOTTLENECK_SHIFT - scale * sums.mean(0, np.float64)),
    )


def _within_lanes(hidden: Integers, bias: Integers) -> tuple[Integers, Integers]:
    """Scale down the rare hidden unit whose sum some input could drive past 16 bits."""
    while (over := spills(hidden, bias)).any():
        hidden[over], bias[over] = _whole(0.8 * hidden[over]), _whole(0.8 * bias[over])
    return hidden, bias
