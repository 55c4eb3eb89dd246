"""Makes a trained TDNN wider and deeper, so that a larger network can start from what it knows."""

import numpy as np

from stapes.acoustic.tdnn import Network, Shape, Weights, initial_weights

# New hidden units start with this share of a random network's effect on their block's outputs.
_FAINTNESS = 0.1


def grown(network: Network, shape: Shape, random: np.random.Generator) -> Weights:
    """Return weights of a shape that is at least as large, which compute nearly the same outputs.

    New blocks go before the last one. Each has a residual connection, so it begins by passing its
    input on.
    """
    old, last = network.weights, len(network.shape.hidden_units) - 1
    new = initial_weights(shape, len(old["unit bias"]), random)
    new["units"], new["unit bias"] = old["units"], old["unit bias"]
    for block in range(len(shape.hidden_units)):
        source = last if block == len(shape.hidden_units) - 1 else min(block, last - 1)
        new[f"shift {block}"] = old[f"shift {source}"]
        new[f"bottleneck {block}"] *= _FAINTNESS
        if block < last or source == last:
            width = network.shape.hidden_units[source]
            new[f"hidden {block}"][:, :width] = old[f"hidden {source}"]
            new[f"bias {block}"][:width] = old[f"bias {source}"]
            new[f"bottleneck {block}"][:width] = old[f"bottleneck {source}"]
    return new
