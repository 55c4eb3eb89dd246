"""Trains the pretrained networks, and writes them where Stapes finds them."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from recipes.networks import matching
from recipes.networks.contexts import fit_contexts
from recipes.networks.corpus import Recording, gather
from recipes.networks.flat_start import align_again, align_all
from recipes.networks.sampler import DataMix, Pretraining
from recipes.networks.teachable import is_held, teachable
from stapes.acoustic.checkpoint import Checkpoint, Contexts, save_checkpoint
from stapes.acoustic.quantize import quantize_blocks
from stapes.acoustic.tdnn import Network, Pass, Shape, Weights, initial_weights, rounded
from stapes.acoustic.units import (
    EMBEDDING,
    EMBEDDING_ZERO,
    PASSWORD_EMBEDDING,
    SILENCE,
    STATE_UNITS,
    STATES,
)
from stapes.paths import DATA
from stapes.rom import save
from stapes.rom.link import link
from stapes.rom.model import RSC164, Model
from stapes.training.align.forced import Alignment
from stapes.training.build.assemble import SPARE_BYTES
from stapes.training.data.segments import Segment
from stapes.training.finetune.loop import fit, typical_inputs

# A base that has heard nothing of these, for measuring typed words on them.
UNHEARD = ("commands", "phrases")
UNHEARD_BASE = Path(__file__).parents[2] / "benchmarks" / "base-unheard.npz"

_BASE = Shape((2, 2, 2), (336, 352, 344))
_TEACH = Shape((2, 2, 2), (248, 248, 264))
_PASSWORDS = 8
_CONTEXT_DRAWS = 1000
_FOLLOWED_THRESHOLD = 28  # beside trained words, tokens follow a template and no network judges it
# A half's score is the log of its chance, less this much of the log of its share, plus a bonus.
_PRIOR_WEIGHT, _BONUS_NATS = 0.65, -0.35

_SOUNDS = {"reading": 53, "connected": 14, "others": 2, "bank": 12, "synthetic": 14}
_SOUNDS |= {"numbers": 20, "arabic": 3, "takes": 5}
_ALL_SOUNDS = _SOUNDS | {"commands": 22, "phrases": 3}
_WORDS = {"arabic": 30, "takes": 30, "reading": 28, "connected": 12}
_ALL_WORDS = _WORDS | {"reading": 18, "commands": 12}
_VOICES = {"arabic": 30, "takes": 25, "commands": 30, "connected": 15}

ROUGH = DataMix(64, _SOUNDS, 0, {}, 0, {}, (0.1, 0, 0))
FIRST = DataMix(64, _SOUNDS, 16, _WORDS, 0, {}, (0.1, 0.5, 0))
WHOLE = DataMix(64, _ALL_SOUNDS, 16, _ALL_WORDS, 0, {}, (0.1, 0.5, 0))
TEACHING = DataMix(
    28,
    _ALL_SOUNDS | {"arabic": 15, "takes": 45},
    44,
    _ALL_WORDS | {"tones": 20},
    36,
    _VOICES,
    (0.1, 1.2, 1),
)
_ONE_WORD = DataMix(0, _SOUNDS, 0, {}, 16, {"arabic": 2, "takes": 2, "commands": 1}, (0, 0, 0))


class Trainer:
    def __init__(
        self,
        recordings: Sequence[Recording],
        alignments: Sequence[Alignment | None],
        noise: Sequence[Sequence[Segment]],
    ) -> None:
        self._recordings, self._noise = recordings, noise
        pairs = zip(recordings, alignments, strict=True)
        self._known = [(r, aligned) for r, aligned in pairs if aligned and not is_held(r)]
        self._random = np.random.default_rng(1)

    def train(
        self,
        shape: Shape,
        mix: DataMix,
        batches: int,
        rate: float = 0.02,
        start: Weights | None = None,
        advance: Callable[[], object] = lambda: None,
    ) -> Network:
        weights = initial_weights(shape, STATE_UNITS.stop, self._random)
        weights["unit bias"][STATE_UNITS] = -np.log(STATES)
        weights |= {name: value.copy() for name, value in (start or {}).items()}
        sampler = self._sampler(mix)
        fit(shape, weights, sampler, batches, rate, self._random, advance)
        return Network(
            shape,
            weights,
            Pass(shape, rounded(weights), typical_inputs(sampler, self._random)).norms,
        )

    def base(self, network: Network, mix: DataMix) -> Checkpoint:
        said = np.concatenate([a.states for r, a in self._known if r.source == "reading"])
        counts = np.bincount(said[said >= SILENCE], minlength=STATES) + 50
        offsets = _BONUS_NATS - _PRIOR_WEIGHT * np.log(counts / counts[SILENCE + 1 :].sum())
        model = self._teachable(network, mix, passwords=0)
        assert model.teaching
        model = replace(model, teaching=replace(model.teaching, threshold=_FOLLOWED_THRESHOLD))
        return Checkpoint(network, model, offsets.astype(np.float32), self.contexts(network, mix))

    def contexts(self, network: Network, mix: DataMix) -> Contexts:
        sampler = self._sampler(mix)
        return fit_contexts(network, (sampler.sounds(self._random) for _ in range(_CONTEXT_DRAWS)))

    def teach(self, network: Network) -> Model:
        """All that the network and the code leave of the ROM is for templates."""
        model = self._teachable(network, TEACHING, _PASSWORDS)
        assert model.teaching
        room = (RSC164.rom_bytes - SPARE_BYTES - len(link(model).image)) // 4 * 4
        return replace(model, teaching=replace(model.teaching, table_bytes=room))

    def _teachable(self, network: Network, mix: DataMix, passwords: int) -> Model:
        blocks = quantize_blocks(network, typical_inputs(self._sampler(mix), self._random))
        count = PASSWORD_EMBEDDING.stop if passwords else EMBEDDING.stop
        units, bias = network.weights["units"][:, :count], network.weights["unit bias"][:count]
        bias = bias + (np.arange(count) > 0) * np.float32(EMBEDDING_ZERO)
        if passwords:
            voices = matching.voice_units(network, self._sampler(_ONE_WORD), self._random)
            units, bias = np.hstack([units, voices[0]]), np.hstack([bias, voices[1]])
        return teachable(blocks, (units, bias), self._recordings, self._noise, passwords)

    def _sampler(self, mix: DataMix) -> Pretraining:
        sources = {*mix.sound_shares, *mix.word_shares, *mix.voice_shares}
        recordings, aligned = zip(*(k for k in self._known if k[0].source in sources), strict=True)
        return Pretraining(recordings, aligned, self._noise, mix, _BASE.memory_steps)


def build(corpus: Path) -> None:
    recordings, noise = gather(corpus)
    rough = Trainer(recordings, align_all(recordings), noise).train(_BASE, ROUGH, 1200)
    trainer = Trainer(recordings, align_again(recordings, rough), noise)
    first = trainer.train(_BASE, FIRST, 9000)
    save_checkpoint(trainer.base(first, FIRST), UNHEARD_BASE)
    whole = trainer.train(_BASE, WHOLE, 4000, 0.012, first.weights)
    save_checkpoint(trainer.base(whole, WHOLE), DATA / "base.npz")
    save(trainer.teach(trainer.train(_TEACH, TEACHING, 10000)), DATA / "teach.rom")


if __name__ == "__main__":
    build(Path(sys.argv[1]))
