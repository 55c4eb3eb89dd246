"""Makes room in an old ROM when a later release's code has outgrown the bytes that it left spare.

The budget, the words and the room for taught words must all be kept. Only the TDNN can give way. It
has about a thousand hidden units, and this module prunes the few that affect its outputs least.
"""

from dataclasses import replace

import numpy as np

from stapes.errors import StapesError
from stapes.paths import DATA
from stapes.rom import weights
from stapes.rom.model import Block, Integers, Model, stack


def shrunk(model: Model, excess_bytes: int) -> Model:
    """Prune hidden units, eight at a time, until the model is `excess_bytes` smaller."""
    inputs = _typical_inputs()
    while excess_bytes > 0:
        choices, frames = [], inputs
        for number, block in enumerate(model.blocks):
            rows = stack(frames, block.context_frames) if number else frames
            if len(block.hidden) > weights.GROUP:
                choices.append((*_pruned(block, rows), number))
            frames = block.outputs(rows)
        if not choices:
            raise StapesError("the ROM cannot fit its budget with this release: train it again")
        _, block, number = min(choices, key=lambda choice: choice[0])
        model = replace(model, blocks=(*model.blocks[:number], block, *model.blocks[number + 1 :]))
        excess_bytes -= weights.group_bytes(block)
    return model


def _pruned(block: Block, rows: Integers) -> tuple[float, Block]:
    """Prune a block's least useful units. Return the mean squared error, and the new block."""
    activations = block.activity(rows)
    effects = block.bottleneck * block.scale_q14  # the effect of each hidden unit on each output
    order = np.argsort(activations.var(0) * np.square(effects, dtype=float).sum(1), kind="stable")
    gone, staying = order[: weights.GROUP], np.sort(order[weights.GROUP :])
    # The pruned units' mean contribution is folded into the outputs' offsets.
    mean = np.round(activations[:, gone].mean(0) @ effects[gone]).astype(np.int64)
    smaller = replace(
        block,
        hidden=block.hidden[staying],
        bias=block.bias[staying],
        bottleneck=block.bottleneck[staying],
        offset_q14=block.offset_q14 + mean,
    )
    return float(np.square(smaller.outputs(rows) - block.outputs(rows)).mean()), smaller


def _typical_inputs() -> Integers:
    """Return the network's input at each step of the demo's synthetic speech."""
    # These are slow to import, and hardly any ROM needs them.
    from stapes.frontend import features
    from stapes.sound.files import find_sounds, read

    paths = (path for folder in sorted(DATA.glob("demo*")) for path in find_sounds(folder))
    energies = features.log_energies(np.concatenate([read(path) for path in paths]))
    return features.inputs(energies[None])[0].astype(np.int64)
