"""The TDNN in PyTorch. It computes what `stapes.acoustic.tdnn` does, from the same weights."""

import numpy as np
import torch  # pyright: ignore[reportMissingImports]
from numpy.typing import NDArray

from stapes.acoustic.tdnn import BOTTLENECK, ENERGIES, Shape, Weights, rounded
from stapes.toolchain.source import layout

_VARIANCE_FLOOR = 1e-4


class Tdnn(torch.nn.Module):
    """Blocks of a wide ReLU layer and a batch-normalised bottleneck, and then linear outputs.

    The parameters have the names that a checkpoint gives them. The matrices are transposed, since
    PyTorch's layers and optimisers expect [outputs, inputs].
    """

    def __init__(self, shape: Shape, weights: Weights) -> None:
        super().__init__()
        self.shape = shape
        for name, value in weights.items():
            self.register_parameter(name, torch.nn.Parameter(torch.tensor(value.T.copy())))

    def weights(self) -> Weights:
        """A copy of the parameters, as `stapes.acoustic.tdnn` takes them."""
        return {name: own.detach().cpu().numpy().T.copy() for name, own in self.named_parameters()}

    def forward(self, inputs: NDArray[np.uint8], quantized: bool) -> torch.Tensor:
        """From the front end's [steps, examples, inputs] to each output unit's scores.

        If `quantized`, the blocks' weights are rounded to 4 bits as on the chip, and gradients pass
        straight through the rounding.
        """
        used: dict[str, torch.Tensor] = dict(self.named_parameters())
        device, linear = used["units"].device, torch.nn.functional.linear
        if quantized:
            for name, value in rounded(self.weights()).items():
                whole = torch.as_tensor(value.T, device=device)
                used[name] = used[name] + (whole - used[name]).detach()
        frames = torch.as_tensor(ENERGIES.decode(inputs), device=device)
        for block, kept in enumerate(self.shape.context_frames):
            if block:  # The front end has already spliced the first block's frames.
                ages = [frames[kept - age : len(frames) - age] for age in range(kept + 1)]
                frames = torch.cat(ages, -1)
            hidden = linear(frames, used[f"hidden {block}"], used[f"bias {block}"]).relu()
            sums = linear(hidden, used[f"bottleneck {block}"])
            if self.shape.carries(block):
                sums = sums + frames[..., : layout.BOTTLENECK_WIDTH]
            normalised = torch.nn.functional.batch_norm(
                sums.flatten(0, 1), None, None, training=True, eps=_VARIANCE_FLOOR
            )
            frames = (normalised.view_as(sums) + used[f"shift {block}"]).clamp(*BOTTLENECK.range)
        return linear(frames, used["units"], used["unit bias"])
