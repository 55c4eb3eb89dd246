"""Sound files in, 16 kHz mono samples out."""

import io
import os
import wave
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.error import FFmpegError
from numpy.typing import NDArray

from stapes.errors import StapesError
from stapes.sound.decoding import SoundError, frames

RATE = 16000
SUFFIXES = (
    *(".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a"),
    *(".aac", ".aif", ".aiff", ".caf", ".mp4", ".webm"),
)
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")

Samples = NDArray[np.int16]


def stream(path: Path) -> Iterator[Samples]:
    """A file's sound, a second at a time. Raises SoundError, at the point of any damage."""
    # Files that were joined end to end can change their rate on the way.
    for _, run in groupby(frames(path), lambda frame: (frame.sample_rate, frame.layout.name)):
        try:
            yield from _mono(path, run)
        except (FFmpegError, ValueError) as error:
            raise SoundError(path, "has channels that cannot be mixed: save it as mono") from error


def _mono(path: Path, run: Iterator[av.AudioFrame]) -> Iterator[Samples]:
    resampler = av.AudioResampler("flt", None, RATE, frame_size=RATE)
    live = np.False_
    for block in chain.from_iterable(map(resampler.resample, chain(run, [None]))):
        channels = block.to_ndarray().reshape(block.samples, -1)
        if not np.isfinite(channels).all():
            raise SoundError(path, "is damaged, with samples that are not numbers: save it again")
        # A channel that has been silent so far must not turn the others down.
        live = live | channels.any(axis=0)
        mixed = channels.sum(axis=1, dtype=np.float64) / max(live.sum(), 1)
        yield np.rint(mixed * 32768).clip(-32768, 32767).astype(np.int16)


def read(path: Path) -> Samples:
    """A file's whole sound."""
    return np.concatenate([np.zeros(0, np.int16), *stream(path)])


def excerpts(path: Path, spans: Sequence[tuple[int, int]]) -> list[Samples]:
    """`read(path)[start:end]` for each span, in one pass and the memory of the excerpts alone."""
    kept = [[np.zeros(0, np.int16)] for _ in spans]
    at = 0
    for block in stream(path):
        for blocks, (start, end) in zip(kept, spans, strict=True):
            if at + len(block) > start and at < end:
                blocks.append(block[max(0, start - at) : end - at])
        at += len(block)
        if all(at >= end for _, end in spans):
            break
    return [np.concatenate(blocks) for blocks in kept]


def find_sounds(path: Path) -> list[Path]:
    """`path` itself, or the sound files at any depth below it, in order."""
    if not path.exists():
        raise StapesError(f"{path} does not exist")
    return list(_below(path, frozenset())) if path.is_dir() else [path]


def require_sounds(path: Path) -> list[Path]:
    """As `find_sounds`, where a folder without any is the user's mistake."""
    if not (found := find_sounds(path)):
        raise StapesError(f"{path} holds no sound files: their names end in {' '.join(SUFFIXES)}")
    return found


def contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """The folders and the sound files directly in `folder`, in order, without hidden ones."""
    try:
        with os.scandir(folder) as entries:
            shown = sorted(
                (entry.name, entry.is_dir())
                for entry in entries
                if not entry.name.startswith(".") and entry.name not in _SYSTEM_FOLDERS
            )
    except OSError as error:
        raise StapesError(f"cannot read {folder}: {error.strerror}") from error
    return (
        [folder / name for name, is_folder in shown if is_folder],
        [
            folder / name
            for name, is_folder in shown
            if not is_folder and name.lower().endswith(SUFFIXES)
        ],
    )


def _below(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real not in above:  # a link may lead back up
        folders, sounds = contents(folder)
        yield from sounds
        for child in folders:
            yield from _below(child, above | {real})


def wav_bytes(samples: Samples) -> bytes:
    """The samples as a WAV file."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return buffer.getvalue()
