"""Stage 4, train: pretrains one TDNN in PyTorch, and resumes where an earlier run was stopped."""

import io
import json
import pickle
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch  # pyright: ignore[reportMissingImports]
from threadpoolctl import threadpool_limits

from recipes.networks.alignments import load_alignments, score_offsets
from recipes.networks.features import load_features
from recipes.networks.growth import grown
from recipes.networks.losses import LossWeights, batch_loss
from recipes.networks.sampler import DataMix, Sampler
from recipes.networks.tdnn import Tdnn
from recipes.stages import Output
from stapes.acoustic.tdnn import Floats, Network, Pass, Shape, Weights, initial_weights, rounded
from stapes.acoustic.units import STATE_UNITS, STATES
from stapes.storage import write_whole
from stapes.training.finetune.words import pruned

SAVE_EVERY_STEPS = 100

_NETWORK, _HISTORY, _PROGRESS = "network.pickle", "history.json", "progress.pt"
_BATCHES_PER_STEP = 2  # Each is normalised and contrasted by itself, and their gradients are added.
_WARM_UP_STEPS = 50
_QUANTIZED_FROM = 0.8  # This far through the training, the weights begin to be rounded to 4 bits.
_ADAM_RATE = 0.4  # as a share of Muon's


@dataclass(frozen=True)
class Training:
    """The settings of one network's training."""

    shape: Shape
    mix: DataMix
    loss_weights: LossWeights
    steps: int
    peak_rate: float = 0.02
    seed: int = 0


def train(
    folder: Path,
    features: Output,
    aligned: Output,
    settings: Training,
    start: Output | None,
    device: str,
) -> None:
    """Train a network from random weights, or grow or prune it from that of the stage `start`.

    A step's random numbers depend only on the seed and the step's number. So the weights and the
    optimisers' state are all that a run needs in order to resume exactly.
    """
    shape = settings.shape
    data, alignments = load_features(features), load_alignments(aligned)
    sampler = Sampler(data, alignments, settings.mix, shape.memory_steps)
    offsets = score_offsets(data, alignments)
    del data  # the sampler has its own copy
    model = Tdnn(shape, _initial(settings, start, sampler)).to(device)
    trainer = _Trainer(model, sampler, offsets, settings, folder / _PROGRESS)
    # NumPy's matrices are small here, and its threads would only compete with PyTorch's.
    with threadpool_limits(1, "blas"):
        trainer.run()

    weights = model.weights()
    inputs = sampler.typical_inputs(np.random.default_rng(settings.seed))
    network = Network(shape, weights, Pass(shape, rounded(weights), inputs).norms)
    write_whole(folder / _NETWORK, pickle.dumps(network))
    record = {
        "settings": asdict(settings),
        "hours": sampler.hours(),
        "pytorch": str(torch.__version__),
        "device": device,
        "losses": trainer.log,
    }
    history = [*(load_history(start) if start else []), record]
    write_whole(folder / _HISTORY, json.dumps(history, indent=1).encode())


def load_network(stage: Output) -> Network:
    return pickle.loads((stage / _NETWORK).read_bytes())


def load_history(stage: Output) -> list[dict]:
    """A record of each training that the network has been through, the earliest first."""
    return json.loads((stage / _HISTORY).read_bytes())


def _initial(settings: Training, start: Output | None, sampler: Sampler) -> Weights:
    random = np.random.default_rng(settings.seed)
    if start:
        earlier, width = load_network(start), max(settings.shape.hidden_units)
        if width < max(earlier.shape.hidden_units):
            earlier = pruned(earlier, width, sampler.typical_inputs(random.spawn(1)[0]))
        return grown(earlier, settings.shape, random)
    weights = initial_weights(settings.shape, STATE_UNITS.stop, random)
    weights["unit bias"][STATE_UNITS] = -np.log(STATES)
    return weights


class _Trainer:
    """Muon trains the blocks' matrices, and Adam the biases and the output layer."""

    def __init__(
        self, model: Tdnn, sampler: Sampler, offsets: Floats, settings: Training, progress: Path
    ) -> None:
        self._model, self._sampler, self._settings = model, sampler, settings
        self._offsets, self._progress = offsets, progress
        matrices, rest = [], []
        for name, parameter in model.named_parameters():
            (matrices if name.startswith(("hidden", "bottleneck")) else rest).append(parameter)
        decay = min(4.5 / settings.steps**0.5, 0.15)
        self._muon = torch.optim.Muon(matrices, weight_decay=decay, momentum=0.95)
        self._adam = torch.optim.Adam(rest, betas=(0.95, 0.99))
        self._saved = {"model": model, "muon": self._muon, "adam": self._adam}
        self.log: list[dict[str, float]] = []  # at each save, the step and the mean of each figure

    def run(self) -> None:
        """Do whichever steps have not been done."""
        if self._progress.exists():
            state = torch.load(self._progress, map_location="cpu")
            for name, part in self._saved.items():
                part.load_state_dict(state[name])
            self.log = state["log"]
        done, steps = int(self.log[-1]["step"]) if self.log else 0, self._settings.steps
        for first in range(done, steps, SAVE_EVERY_STEPS):
            end = min(first + SAVE_EVERY_STEPS, steps)
            figures = [own for step in range(first, end) for own in self._step(step)]
            means = {n: round(float(np.nanmean([f[n] for f in figures])), 4) for n in figures[0]}
            self.log.append({"step": end, **means})
            state = {name: part.state_dict() for name, part in self._saved.items()}
            torch.save({**state, "log": self.log}, file := io.BytesIO())
            write_whole(self._progress, file.getvalue())
            shown = ", ".join(f"{name} {mean:.3f}" for name, mean in means.items())
            print(f"  step {end} of {steps}: {shown}", flush=True)

    def _step(self, step: int) -> list[dict[str, float]]:
        settings = self._settings
        random, done = np.random.default_rng([settings.seed, 1, step]), step / settings.steps
        self._model.zero_grad()
        figures = []
        for _ in range(_BATCHES_PER_STEP):
            batch = self._sampler.draw(random)
            scores = self._model(batch.frames.inputs, quantized=done >= _QUANTIZED_FROM)
            loss, own = batch_loss(scores, batch, self._offsets, settings.loss_weights, random)
            loss.backward()
            figures.append(own)
        rate = settings.peak_rate * min((step + 1) / _WARM_UP_STEPS, 1 - done)
        for optimiser, share in (self._muon, 1), (self._adam, _ADAM_RATE):
            optimiser.param_groups[0]["lr"] = share * rate
            optimiser.step()
        return figures
