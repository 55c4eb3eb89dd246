"""The generator's training data: log filterbank energies, with an HMM state for every frame."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from recipes.corpus import Utterance
from stapes.acoustic.checkpoint import load_checkpoint
from stapes.acoustic.units import SILENCE
from stapes.sound.decoding import SoundError
from stapes.sound.files import read
from stapes.storage import write_whole
from stapes.training.align.forced import Sentence, state_log_posteriors
from stapes.training.data.segments import talk_segments
from stapes.vocabulary.lexicon import pronunciations

_SHARD_UTTERANCES = 400
_MARGIN_FRAMES = 20  # of silence that are kept on each side of an utterance


@dataclass(frozen=True)
class Aligned:
    """Many utterances, end to end."""

    energies: NDArray[np.uint8]  # [frames, bands]
    power: NDArray[np.float32]  # [frames]: the mean square of each frame's samples
    states: NDArray[np.int8]  # [frames]
    word_starts: NDArray[np.bool_]  # [frames]
    lengths: NDArray[np.int64]  # [utterances], in frames
    numbers: NDArray[np.int64]  # [utterances]: each one's place in the list that was aligned
    # [utterances]: how far the aligned states' log posteriors lie below the best, in nats a frame.
    misfits: NDArray[np.float64]

    @property
    def starts(self) -> NDArray[np.int64]:
        return self.lengths.cumsum() - self.lengths


def align(folder: Path, utterances: Sequence[Utterance], aligner: Path, workers: int) -> None:
    """The stage that aligns each transcript with its recording, using the checkpoint `aligner`."""
    firsts = range(0, len(utterances), _SHARD_UTTERANCES)
    Parallel(workers)(
        delayed(_align_shard)(path, utterances[first:][:_SHARD_UTTERANCES], first, aligner)
        for first in firsts
        if not (path := folder / f"{first:06}.npz").exists()
    )


def load_aligned(folder: Path) -> Aligned:
    shards = [dict(np.load(path)) for path in sorted(folder.glob("*.npz"))]
    return Aligned(*(np.concatenate([own[f.name] for own in shards]) for f in fields(Aligned)))


def _align_shard(path: Path, utterances: Sequence[Utterance], first: int, aligner: Path) -> None:
    network, rows = load_checkpoint(aligner).network, []
    for number, utterance in enumerate(utterances, first):
        try:
            (segment,) = talk_segments(read(utterance.path), 1, np.random.default_rng(0))
        except SoundError:
            continue
        logs = state_log_posteriors(network, segment, is_word=False)
        found = Sentence([pronunciations(word) for word in utterance.text.split()]).align(logs)
        if found is None:
            continue
        spoken = np.flatnonzero(found.states > SILENCE)
        gaps = logs[spoken].max(1) - logs[spoken, found.states[spoken]]
        word_starts = np.isin(np.arange(len(logs)), found.words[:, 0])
        start = max(found.words[0, 0] - _MARGIN_FRAMES, 0)
        kept = slice(start, found.words[-1, 1] + _MARGIN_FRAMES)
        frames = [own[kept] for own in (segment.energies, segment.power, found.states, word_starts)]
        rows.append((*frames, [len(frames[0])], [number], [gaps.mean() if len(gaps) else np.inf]))
    columns = map(np.concatenate, zip(*rows, strict=True))
    arrays = {f.name: column for f, column in zip(fields(Aligned), columns, strict=True)}
    np.savez(file := io.BytesIO(), **arrays)  # pyright: ignore[reportArgumentType]
    write_whole(path, file.getvalue())
