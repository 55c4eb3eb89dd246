"""The generator as one file of weights, and the speech that it makes from a script."""

import io
import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from stapes.acoustic.units import SILENCE
from stapes.errors import StapesError
from stapes.frontend.identity import identity
from stapes.generator import flow
from stapes.generator.durations import BreathGroup, Durations
from stapes.paths import DATA
from stapes.storage import write_whole
from stapes.toolchain.source import abi

GENERATOR = DATA / "generator.npz"

# The network works on (energy - CENTRE) / SPREAD, and was shown no energy below FLOOR.
CENTRE, SPREAD, FLOOR = 105, 25, 45

_MARGIN_FRAMES = 7  # of silence before and after an utterance
_PAUSE_FRAMES = 3, 22
_CHUNK_FRAMES = 1500  # which keeps a layer in the processor's cache
_THREADS = 2


class Script(NamedTuple):
    """What to say: breath groups with a pause between each two, and how slowly to say them."""

    groups: Sequence[BreathGroup]
    slowness: float = 1  # a factor on the durations of read speech


class Speech(NamedTuple):
    energies: NDArray[np.uint8]  # [frames, bands], as the front end's filterbank gives them
    states: NDArray[np.int8]  # the HMM state of each frame


@dataclass(frozen=True, eq=False)
class Generator:
    weights: Mapping[str, flow.Floats]
    durations: Durations
    # A unigram language model: common English words, and the probability of each.
    words: Sequence[str]
    word_probabilities: NDArray[np.floating]
    # What each band's energy, as a power, adds to the mean square of the frame's samples.
    band_powers: NDArray[np.floating]
    provenance: Mapping[str, object]

    def say(
        self,
        scripts: Sequence[Script],
        random: np.random.Generator,
        advance: Callable[[], object] = lambda: None,
        temperature: float = 1,
    ) -> list[Speech]:
        """Each script in a voice of its own. `advance` is called once for each.

        `temperature` scales the noise that the flow starts from.
        """
        states = [self._states(script, random) for script in scripts]
        chunks: list[list[int]] = [[]]
        for number in sorted(range(len(states)), key=lambda number: len(states[number])):
            if chunks[-1] and len(chunks[-1]) * len(states[number]) > _CHUNK_FRAMES:
                chunks.append([])
            chunks[-1].append(number)
        chunks = [chunk for chunk in chunks if chunk]
        said: dict[int, Speech] = {}
        with threadpool_limits(1), ThreadPoolExecutor(_THREADS) as threads:
            labels = ([states[number] for number in chunk] for chunk in chunks)
            made = threads.map(
                partial(self._sampled, temperature), labels, random.spawn(len(chunks))
            )
            for chunk, energies in zip(chunks, made, strict=True):
                for number, own in zip(chunk, energies, strict=True):
                    said[number] = Speech(own[: len(states[number])], states[number])
                    advance()
        return [said[number] for number in range(len(states))]

    def _states(self, script: Script, random: np.random.Generator) -> NDArray[np.int8]:
        parts = []
        for group in script.groups:
            pause = random.integers(*_PAUSE_FRAMES) if parts else 0
            parts += [
                np.full(pause, SILENCE),
                self.durations.states(group, script.slowness, random),
            ]
        return np.pad(np.concatenate(parts), _MARGIN_FRAMES).astype(np.int8)

    def _sampled(
        self, temperature: float, states: Sequence[NDArray[np.int8]], random: np.random.Generator
    ) -> NDArray[np.uint8]:
        frames = max(map(len, states))
        padded = np.stack([np.pad(own, (0, frames - len(own))) for own in states])
        # A voice is a trained one, moved a little of the way towards or away from another.
        one, other = random.choice(self.weights["voices"], (2, len(states)))
        voices = one + (other - one) * random.normal(0, 0.2, (len(states), 1)).astype(np.float32)
        noise = random.standard_normal((*padded.shape, abi.BANDS), np.float32) * temperature
        energies = CENTRE + SPREAD * flow.sample(self.weights, padded, voices, noise)
        return np.round(energies).clip(FLOOR, 255).astype(np.uint8)


def load_generator(path: Path = GENERATOR) -> Generator:
    """Read a generator, which by default is the one that ships."""
    with np.load(path) as stored:
        arrays = dict(stored)
    metadata = json.loads(arrays.pop("metadata").item())
    if metadata["filterbank"] != (own := f"{identity().filterbank:08x}"):
        raise StapesError(
            f"{path} was trained for the filterbank {metadata['filterbank']}, and this one is "
            f"{own}: undo the change to the filters, or run `invoke generator`"
        )
    arrays = {name: array.astype(np.float32) for name, array in arrays.items()}
    durations = Durations(arrays.pop("duration weights"), arrays.pop("duration spreads"))
    shares, powers = arrays.pop("word probabilities").astype(float), arrays.pop("band powers")
    words, provenance = metadata["words"].split(), metadata["provenance"]
    return Generator(arrays, durations, words, shares / shares.sum(), powers, provenance)


def save_generator(generator: Generator, path: Path) -> None:
    """Write a generator, with its network's weights in 16 bits."""
    metadata = {
        "filterbank": f"{identity().filterbank:08x}",
        "provenance": dict(generator.provenance),
        "words": " ".join(generator.words),
    }
    arrays = {name: array.astype(np.float16) for name, array in generator.weights.items()} | {
        "metadata": np.array(json.dumps(metadata)),
        "duration weights": generator.durations.weights,
        "duration spreads": generator.durations.spreads,
        "word probabilities": generator.word_probabilities.astype(np.float32),
        "band powers": generator.band_powers,
    }
    np.savez_compressed(file := io.BytesIO(), **arrays)  # pyright: ignore[reportArgumentType]
    write_whole(path, file.getvalue())
