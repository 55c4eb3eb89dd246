"""Stage 5, export: from a trained network to the integers that the engine runs."""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import linalg

from recipes.networks.alignments import load_alignments, score_offsets
from recipes.networks.features import load_features
from recipes.networks.sampler import DataMix, Sampler
from recipes.networks.teachable import teachable, with_passwords
from recipes.networks.train import load_network
from recipes.networks.trials import Trials
from recipes.stages import Output
from stapes.acoustic.checkpoint import Contexts
from stapes.acoustic.quantize import quantize_blocks
from stapes.acoustic.tdnn import Floats, Network
from stapes.acoustic.units import EMBEDDING, EMBEDDING_ZERO, PASSWORD_EMBEDDING
from stapes.rom import save
from stapes.rom.link import link
from stapes.rom.model import RSC164, Model
from stapes.storage import write_whole
from stapes.toolchain.source import layout
from stapes.training.build.assemble import SPARE_BYTES
from stapes.training.finetune.contexts import fit_contexts

TEACH_ROM = "teach.rom"

_EXPORTED = "exported.pickle"
_PASSWORDS = 8
# Beside trained words, the decoder's tokens follow a template and no matcher judges it.
_FOLLOWED_THRESHOLD = 28
_SPEAKER_MIX = DataMix(0, {}, 0, {}, 8, {"arabic": 2, "takes": 2, "commands": 1})
_SPEAKER_SPREAD = 45  # the most that a speaker unit's byte may vary from step to step
_LARGEST_WEIGHT = 3.9  # Past this, the weights of every output unit would lose a bit.


@dataclass(frozen=True)
class Exported:
    """A checkpoint but for its thresholds and its provenance."""

    network: Network
    model: Model
    offsets: Floats
    contexts: Contexts


def export_base(
    folder: Path, features: Output, aligned: Output, trained: Output, mix: DataMix, batches: int
) -> None:
    """Quantize a base network, and fit its priors and its context tables on `batches` batches."""
    data, alignments = load_features(features), load_alignments(aligned)
    network, random = load_network(trained), np.random.default_rng(0)
    sampler = Sampler(data, alignments, mix, network.shape.memory_steps)
    blocks = quantize_blocks(network, sampler.typical_inputs(random))
    model = teachable(blocks, _embedding_units(network, EMBEDDING), data)
    assert model.teaching
    model = replace(model, teaching=replace(model.teaching, threshold=_FOLLOWED_THRESHOLD))
    contexts = fit_contexts(network, (sampler.draw_singles(random) for _ in range(batches)))
    exported = Exported(network, model, score_offsets(data, alignments), contexts)
    write_whole(folder / _EXPORTED, pickle.dumps(exported))


def load_exported(stage: Output) -> Exported:
    return pickle.loads((stage / _EXPORTED).read_bytes())


def export_teach(
    folder: Path,
    features: Output,
    aligned: Output,
    trained: Output,
    mix: DataMix,
    batches: int,
    password_trials: int,
) -> None:
    """Make the `teach` ROM, with speaker units that are fitted on `batches` batches."""
    data, alignments = load_features(features), load_alignments(aligned)
    network, random = load_network(trained), np.random.default_rng(0)
    memory = network.shape.memory_steps
    blocks = quantize_blocks(network, Sampler(data, alignments, mix, memory).typical_inputs(random))
    weights, bias = _embedding_units(network, PASSWORD_EMBEDDING)
    speaker_weights, speaker_bias = _speaker_units(
        network, Sampler(data, alignments, _SPEAKER_MIX, memory), batches, random
    )
    units = np.hstack([weights, speaker_weights]), np.hstack([bias, speaker_bias])
    model = teachable(blocks, units, data, _PASSWORDS)
    model = with_passwords(model, Trials(model, data), password_trials)
    assert model.teaching
    # Whatever the network and the code leave of the ROM is for templates.
    room = (RSC164.rom_bytes - SPARE_BYTES - len(link(model).image)) // 4 * 4
    save(replace(model, teaching=replace(model.teaching, table_bytes=room)), folder / TEACH_ROM)


def _embedding_units(network: Network, last: slice) -> tuple[Floats, Floats]:
    """The weights and biases of the voice activity unit, and of the embeddings up to `last`."""
    bias = network.weights["unit bias"][: last.stop].copy()
    bias[EMBEDDING.start :] += EMBEDDING_ZERO
    return network.weights["units"][:, : last.stop], bias


def _speaker_units(
    network: Network, sampler: Sampler, batches: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Linear discriminant analysis of the last bottleneck's mean over an utterance, by speaker."""
    within, between, frames = [], [], []
    for _ in range(batches):
        run = network.run(sampler.draw(random).frames.inputs)
        speech = run.scores[..., :1] > 0
        means = (run.features * speech).sum(0) / np.maximum(speech.sum(0), 1)
        within.append(means[::2] - means[1::2])
        between.append(means[::2] - np.roll(means[1::2], 1, 0))
        frames.append(run.features[speech[..., 0]])
    within, between, frames = map(np.concatenate, (within, between, frames))
    ratios, axes = linalg.eigh(between.T @ between, within.T @ within)
    axes = (axes * np.sqrt(np.maximum(1 - 1 / ratios, 0)))[:, -layout.SPEAKER_UNITS :]
    axes *= min(
        _SPEAKER_SPREAD / layout.SCORES_PER_NAT / (frames @ axes).std(0).max(),
        _LARGEST_WEIGHT / np.abs(axes).max(),
    )
    bias = 128 / layout.SCORES_PER_NAT - frames.mean(0) @ axes
    return axes.astype(np.float32), bias.astype(np.float32)
