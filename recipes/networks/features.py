"""Stage 2, features: the log filterbank energies of each recording, at each of six speeds.

The work is written in shards, so an interrupted run loses one shard for each process at the most.
"""

import pickle
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from recipes.corpus import Corpus
from recipes.networks.manifest import Entry, read_manifest
from recipes.stages import Output
from stapes.sound import synthetic
from stapes.sound.files import RATE, Samples, read
from stapes.storage import write_whole
from stapes.training.data.segments import Segment, noise_segments, voice_segments

_SHARD_FILES = 500
_SHORTEST_SAMPLES = RATE // 5
_NOISE_SAMPLES = 5 * RATE
_NOISE_VARIANTS = 2


@dataclass(frozen=True)
class Recording:
    entry: Entry
    variants: list[Segment]  # speech at each of SPEEDS, the first as it was recorded


@dataclass(frozen=True)
class Features:
    """What the stage made, in the manifests' order."""

    speech: list[Recording]
    noise: list[list[Segment]]  # the variants of each piece of noise


def extract(
    folder: Path, corpus: Corpus, real: Output, synthesised: Output, noises: int, jobs: int
) -> None:
    """Compute the features of both manifests' recordings, and of `noises` synthetic noises."""
    files = [(e, corpus.train_folder(e.source) / e.file) for e in read_manifest(real.folder)]
    files += [(e, synthesised / e.file) for e in read_manifest(synthesised.folder)]
    files += [(Entry("synthetic noise", str(number)), None) for number in range(noises)]
    shards = {
        folder / f"{start // _SHARD_FILES:05}.pickle": files[start : start + _SHARD_FILES]
        for start in range(0, len(files), _SHARD_FILES)
    }
    Parallel(jobs)(delayed(_shard)(path, own) for path, own in shards.items() if not path.exists())


def load_features(stage: Output) -> Features:
    shards = sorted(stage.folder.glob("*.pickle"))
    recordings = [own for path in shards for own in pickle.loads(path.read_bytes())]
    return Features(
        [own for own in recordings if own.entry.kind != "noise"],
        [own.variants for own in recordings if own.entry.kind == "noise"],
    )


def _shard(path: Path, files: Sequence[tuple[Entry, Path | None]]) -> None:
    recordings = []
    for entry, file in files:
        # Each file has a seed of its own, so its variants do not depend on the rest of the corpus.
        random = np.random.default_rng(zlib.crc32(f"{entry.source}/{entry.file}".encode()))
        samples = read(file) if file else synthetic.noise(random)
        if not _has_sound(samples):
            print(f"{file} is silent or too short, and is left out.")
        elif entry.kind == "noise":
            pieces = np.array_split(samples, max(len(samples) // _NOISE_SAMPLES, 1))
            recordings += [
                Recording(entry, noise_segments(piece, _NOISE_VARIANTS, random))
                for piece in filter(_has_sound, pieces)
            ]
        else:
            # The foreign words teach what sets voices apart, which harsh distortion would drown.
            distortion = 0.1 if entry.is_english else 0.03
            is_one_burst = entry.kind == "words" or entry.source == "synthetic"
            variants = voice_segments(samples, is_one_burst, random, distortion)
            recordings.append(Recording(entry, variants))
    write_whole(path, pickle.dumps(recordings))


def _has_sound(samples: Samples) -> bool:
    return len(samples) >= _SHORTEST_SAMPLES and samples.std() > 0.5
