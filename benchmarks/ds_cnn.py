# pyright: reportMissingImports=false
"""A depthwise-separable CNN (DS-CNN), trained on the same clips as Stapes for comparison.

It has the shape of MLPerf Tiny's keyword spotter. It needs PyTorch, from the optional `peers`
group.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from joblib import Memory
from torch import nn

from benchmarks import mel
from stapes.paths import cache_folder
from stapes.sound.files import Samples, find_sounds, read
from stapes.training.sources import choose

EPOCHS, CHECKS = 60, 6

_CHANNELS, _BLOCKS = 64, 4
_PLACES = 25 * 5  # positions in each layer's feature map, after the first layer's stride of 2
_BATCH, _RATE, _DECAY, _DROPOUT = 64, 0.01, 0.03, 0.2


@dataclass(frozen=True)
class DsCnn:
    words: list[str]
    network: nn.Sequential  # with its weights rounded to 8 bits
    held_out: list[float]  # closed-set accuracy on held-out speakers of train/, during training

    def best(self, clips: Sequence[Samples]) -> list[str]:
        """Return the highest-scoring word for each clip."""
        inputs = np.array([mel.second(clip) for clip in clips])
        return [self.words[n] for n in _choices(self.network, inputs)]

    @property
    def int8_bytes(self) -> int:
        """The size of the weights, with a 32-bit bias and scale for each channel.

        It counts no code and no front end.
        """
        return sum(own.numel() + 8 * len(own) for own in _kernels(self.network))

    @property
    def activation_bytes(self) -> int:
        """The RAM that one layer's 8-bit input and output need."""
        return 2 * _PLACES * _CHANNELS

    @property
    def multiply_adds(self) -> int:
        """The multiply-adds needed to classify one window of a second."""
        *convolutions, last = (own.numel() for own in _kernels(self.network))
        return _PLACES * sum(convolutions) + last


def _network(words: int) -> nn.Sequential:
    convolutions = [nn.Conv2d(1, _CHANNELS, (10, 4), 2, (5, 1), bias=False)]
    for _ in range(_BLOCKS):
        convolutions.append(nn.Conv2d(_CHANNELS, _CHANNELS, 3, 1, 1, groups=_CHANNELS, bias=False))
        convolutions.append(nn.Conv2d(_CHANNELS, _CHANNELS, 1, bias=False))
    layers = [n for own in convolutions for n in (own, nn.BatchNorm2d(_CHANNELS), nn.ReLU(True))]
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(_DROPOUT), nn.Linear(_CHANNELS, words)
    return nn.Sequential(*layers, *head).to(memory_format=torch.channels_last)  # pyright: ignore[reportCallIssue]


def _kernels(network: nn.Module) -> list[torch.Tensor]:
    return [own.data for own in network.parameters() if own.ndim > 1]


def _scores(network: nn.Module, inputs: np.ndarray) -> torch.Tensor:
    return network(torch.from_numpy(inputs.astype(np.float32))[:, None])


@torch.no_grad()
def _choices(network: nn.Module, inputs: np.ndarray) -> np.ndarray:
    return _scores(network, inputs).argmax(1).numpy()


def _in_eight_bits(network: nn.Sequential) -> nn.Sequential:
    rounded = copy.deepcopy(network).eval()
    for own in _kernels(rounded):
        step = own.abs().amax(tuple(range(1, own.ndim)), keepdim=True) / 127
        own.copy_((own / step).round() * step)
    return rounded


@Memory(cache_folder() / "peers", verbose=0).cache
def train(corpus: Path) -> DsCnn:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    sources, random = choose([corpus / "commands" / "train"]), np.random.default_rng(0)
    words = list(sources.vocabulary.words)
    labels, held_labels = (
        np.array([words.index(clip.word) for clip in clips])
        for clips in (sources.clips, sources.held_clips)
    )
    held = np.array([mel.second(read(clip.path)) for clip in sources.held_clips])
    examples = mel.Examples(sources.clips, find_sounds(corpus / "noise" / "train"), random)
    network, batches, curve = _network(len(words)), len(labels) // _BATCH, []
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_DECAY, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, EPOCHS * batches, pct_start=0.1)
    for epoch in range(1, EPOCHS + 1):
        for chosen in random.permutation(len(labels))[: batches * _BATCH].reshape(batches, -1):
            scores = _scores(network, examples.draw(chosen))
            nn.functional.cross_entropy(scores, torch.from_numpy(labels[chosen])).backward()
            optimiser.step()
            optimiser.zero_grad()
            rates.step()
        if epoch % (EPOCHS // CHECKS) == 0:
            curve.append(float(np.mean(_choices(_in_eight_bits(network), held) == held_labels)))
    return DsCnn(words, _in_eight_bits(network), curve)
