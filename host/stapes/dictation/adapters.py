# pyright: reportMissingImports=false
"""The small part of an acoustic model that learns a voice, and the file that keeps it."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import safetensors
import safetensors.torch
import torch

from stapes.dictation.acoustic import AcousticModel
from stapes.errors import StapesError
from stapes.storage import FileKind

PROFILE = FileKind("a voice profile", "me.voice", b"stapes voice 1\n")

_RANK = 16
_DIGEST_BYTES = 32
_MOST_BYTES = 50_000_000


class Profile(NamedTuple):
    path: Path
    identity: bytes  # of the acoustic model that it was made for
    weights: dict[str, torch.Tensor]


class Adapters(torch.nn.Module):
    """A residual adapter before each Transformer layer: a gain, a bias and a low-rank map.

    New adapters change nothing. They have 32 bits, whatever the network has.
    """

    def __init__(self, model: AcousticModel) -> None:
        super().__init__()
        self._layers = list(model.network.base_model.encoder.layers)
        self._identity = model.identity
        layers, width = len(self._layers), model.network.config.hidden_size
        random = torch.Generator().manual_seed(0)
        down = torch.randn(layers, width, _RANK, generator=random) / width**0.5
        self.gain = torch.nn.Parameter(torch.zeros(layers, width))
        self.bias = torch.nn.Parameter(torch.zeros(layers, width))
        self.down = torch.nn.Parameter(down)
        self.up = torch.nn.Parameter(torch.zeros(layers, _RANK, width))

    @contextmanager
    def attached(self) -> Iterator[None]:
        """Adapt the model for the length of a `with` block."""
        with ExitStack() as hooks:
            for at, layer in enumerate(self._layers):
                hook = layer.register_forward_pre_hook(
                    lambda _, inputs, at=at: (self(inputs[0], at), *inputs[1:])
                )
                hooks.callback(hook.remove)
            yield

    def forward(self, hidden: torch.Tensor, layer: int) -> torch.Tensor:
        exact = hidden.float()
        change = exact * self.gain[layer] + self.bias[layer]
        return (exact + change + exact @ self.down[layer] @ self.up[layer]).to(hidden.dtype)

    def profile(self) -> bytes:
        """Return the magic, a checksum of the rest, the model's identity, and safetensors."""
        content = self._identity + safetensors.torch.save(self.state_dict())
        return PROFILE.magic + hashlib.sha256(content).digest() + content

    @classmethod
    def from_profile(cls, model: AcousticModel, profile: Profile) -> "Adapters":
        adapters = cls(model)
        shapes = {name: own.shape for name, own in adapters.state_dict().items()}
        fits = shapes == {name: own.shape for name, own in profile.weights.items()}
        if profile.identity != model.identity or not fits:
            raise StapesError(
                f"{profile.path} was made for another acoustic model: name that one with --model, "
                "or make the profile again with --learn"
            )
        adapters.load_state_dict(profile.weights)
        return adapters


def read_profile(path: Path) -> Profile:
    try:
        with path.open("rb") as file:
            magic, digest = file.read(len(PROFILE.magic)), file.read(_DIGEST_BYTES)
            content = file.read(_MOST_BYTES)
    except OSError as error:
        raise StapesError(f"cannot read {path}: {error.strerror}") from error
    if magic != PROFILE.magic:
        raise StapesError(f"{path} is not a voice profile: make one with stapes dictate --learn")
    if hashlib.sha256(content).digest() == digest:
        with suppress(safetensors.SafetensorError):
            weights = safetensors.torch.load(content[_DIGEST_BYTES:])
            return Profile(path, content[:_DIGEST_BYTES], weights)
    raise StapesError(f"{path} is damaged: copy it again, or make it again with --learn")
