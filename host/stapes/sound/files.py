"""Sound files in, 16 kHz mono samples out."""

import io
import os
import wave
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from stapes.errors import StapesError

RATE = 16000
SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a")
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")

Samples = NDArray[np.int16]


def stream(path: Path) -> Iterator[Samples]:
    """A file's sound, a second at a time."""
    resampler = av.AudioResampler("s16", "mono", RATE, frame_size=RATE)
    try:
        with path.open("rb") as file, av.open(file, "r") as container:
            for frame in container.decode(audio=0):
                for block in resampler.resample(frame):
                    yield block.to_ndarray()[0].astype(np.int16)
            for block in resampler.resample(None):
                yield block.to_ndarray()[0].astype(np.int16)
    except (av.FFmpegError, OSError) as error:
        raise StapesError(f"cannot read {path}: {error.strerror}") from error


def read(path: Path) -> Samples:
    """A file's whole sound."""
    return np.concatenate(list(stream(path)))


def find_sounds(path: Path) -> list[Path]:
    """`path` itself, or the sound files at any depth below it, in order."""
    if not path.exists():
        raise StapesError(f"{path} does not exist")
    return list(_below(path, frozenset())) if path.is_dir() else [path]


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
