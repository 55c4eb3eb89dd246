"""Trains the pretrained networks, and writes them where Stapes finds them."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from recipes.networks import matching
from recipes.networks.contexts import fit_contexts
from recipes.networks.corpus import Recording, gather
from recipes.networks.course import Pretraining, Syllabus
from recipes.networks.flat_start import align_again, align_all
from recipes.networks.teachable import is_held, teachable
from stapes.engine.link import link
from stapes.engine.model import RSC164, Model
from stapes.paths import DATA
from stapes.rom import save
from stapes.training.align import HALVES, SILENCE, Alignment
from stapes.training.assemble import SPARE_BYTES
from stapes.training.base import Base, Contexts, save_base
from stapes.training.fit import fit, typical_inputs
from stapes.training.network import Network, Pass, Shape, Weights, initial_weights, rounded
from stapes.training.quantize import quantize_blocks
from stapes.training.spoken import PASSWORD_SKETCH, PHONES, SKETCH, SKETCH_ZERO
from stapes.training.takes import Take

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

ROUGH = Syllabus(64, _SOUNDS, 0, {}, 0, {}, (0.1, 0, 0))
FIRST = Syllabus(64, _SOUNDS, 16, _WORDS, 0, {}, (0.1, 0.5, 0))
WHOLE = Syllabus(64, _ALL_SOUNDS, 16, _ALL_WORDS, 0, {}, (0.1, 0.5, 0))
TEACHING = Syllabus(
    28,
    _ALL_SOUNDS | {"arabic": 15, "takes": 45},
    44,
    _ALL_WORDS | {"tones": 20},
    36,
    _VOICES,
    (0.1, 1.2, 1),
)
_ONE_WORD = Syllabus(0, _SOUNDS, 0, {}, 16, {"arabic": 2, "takes": 2, "commands": 1}, (0, 0, 0))


class School:
    def __init__(
        self,
        recordings: Sequence[Recording],
        alignments: Sequence[Alignment | None],
        noise: Sequence[Sequence[Take]],
    ) -> None:
        self._recordings, self._noise = recordings, noise
        pairs = zip(recordings, alignments, strict=True)
        self._known = [(r, aligned) for r, aligned in pairs if aligned and not is_held(r)]
        self._random = np.random.default_rng(1)

    def train(
        self,
        shape: Shape,
        syllabus: Syllabus,
        lessons: int,
        rate: float = 0.02,
        start: Weights | None = None,
        advance: Callable[[], object] = lambda: None,
    ) -> Network:
        weights = initial_weights(shape, PHONES.stop, self._random)
        weights["unit bias"][PHONES] = -np.log(HALVES)
        weights |= {name: value.copy() for name, value in (start or {}).items()}
        course = self._course(syllabus)
        fit(shape, weights, course, lessons, rate, self._random, advance)
        return Network(
            shape,
            weights,
            Pass(shape, rounded(weights), typical_inputs(course, self._random)).norms,
        )

    def base(self, network: Network, syllabus: Syllabus) -> Base:
        said = np.concatenate([a.halves for r, a in self._known if r.source == "reading"])
        counts = np.bincount(said[said >= SILENCE], minlength=HALVES) + 50
        offsets = _BONUS_NATS - _PRIOR_WEIGHT * np.log(counts / counts[SILENCE + 1 :].sum())
        model = self._teachable(network, syllabus, passwords=0)
        assert model.teaching
        model = replace(model, teaching=replace(model.teaching, threshold=_FOLLOWED_THRESHOLD))
        return Base(network, model, offsets.astype(np.float32), self.contexts(network, syllabus))

    def contexts(self, network: Network, syllabus: Syllabus) -> Contexts:
        course = self._course(syllabus)
        return fit_contexts(network, (course.sounds(self._random) for _ in range(_CONTEXT_DRAWS)))

    def teach(self, network: Network) -> Model:
        """All that the network and the code leave of the ROM is for templates."""
        model = self._teachable(network, TEACHING, _PASSWORDS)
        assert model.teaching
        room = (RSC164.rom_bytes - SPARE_BYTES - len(link(model).image)) // 4 * 4
        return replace(model, teaching=replace(model.teaching, table_bytes=room))

    def _teachable(self, network: Network, syllabus: Syllabus, passwords: int) -> Model:
        blocks = quantize_blocks(network, typical_inputs(self._course(syllabus), self._random))
        count = PASSWORD_SKETCH.stop if passwords else SKETCH.stop
        units, bias = network.weights["units"][:, :count], network.weights["unit bias"][:count]
        bias = bias + (np.arange(count) > 0) * np.float32(SKETCH_ZERO)
        if passwords:
            voices = matching.voice_units(network, self._course(_ONE_WORD), self._random)
            units, bias = np.hstack([units, voices[0]]), np.hstack([bias, voices[1]])
        return teachable(blocks, (units, bias), self._recordings, self._noise, passwords)

    def _course(self, syllabus: Syllabus) -> Pretraining:
        sources = {*syllabus.sound_shares, *syllabus.word_shares, *syllabus.voice_shares}
        recordings, aligned = zip(*(k for k in self._known if k[0].source in sources), strict=True)
        return Pretraining(recordings, aligned, self._noise, syllabus, _BASE.memory_steps)


def build(corpus: Path) -> None:
    recordings, noise = gather(corpus)
    rough = School(recordings, align_all(recordings), noise).train(_BASE, ROUGH, 1200)
    school = School(recordings, align_again(recordings, rough), noise)
    first = school.train(_BASE, FIRST, 9000)
    save_base(school.base(first, FIRST), UNHEARD_BASE)
    whole = school.train(_BASE, WHOLE, 4000, 0.012, first.weights)
    save_base(school.base(whole, WHOLE), DATA / "base.npz")
    save(school.teach(school.train(_TEACH, TEACHING, 10000)), DATA / "teach.rom")


if __name__ == "__main__":
    build(Path(sys.argv[1]))
