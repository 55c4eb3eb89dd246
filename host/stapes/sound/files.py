"""Finds sound files, reads them as 16 kHz mono samples, and writes samples as WAV."""

import errno
import io
import os
import re
import wave
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.error import FFmpegError
from numpy.typing import NDArray

from stapes.errors import StapesError
from stapes.sound.channels import Block, mix
from stapes.sound.decoding import HEADERLESS_SUFFIXES, SoundError, frames
from stapes.toolchain.source import abi

RATE: int = abi.SAMPLE_RATE
SUFFIXES = (
    *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".caf", ".au", ".flac"),
    *(".wv", ".ogg", ".oga", ".opus", ".spx", ".mp2", ".mp3", ".mpga", ".aac", ".m4a", ".m4b"),
    *(".amr", ".awb", ".wma", ".weba", ".mka", ".3ga", ".qta"),
    *(".mp4", ".m4v", ".mov", ".3gp", ".3gpp", ".3g2", ".webm", ".mkv", ".ogv", ".avi", ".wmv"),
    # These formats cannot be read. They are listed so that they give an error and are not silently
    # skipped.
    *(*HEADERLESS_SUFFIXES, ".ape", ".ac3", ".dss", ".ds2", ".gsm", ".m4p", ".sph", ".mpg", ".mts"),
)
# The first bytes of sound formats, to recognise a file whose extension is not in SUFFIXES.
_SOUND_START = re.compile(
    rb"(RIF[FX]|RF64)....WAVE|FORM....AIF[FC]|caff\0|fLaC|OggS\0|ID3[\2-\4]|#!AMR|\x1a\x45\xdf\xa3"
    rb"|....ftyp(M4A|mp4|iso|3gp|qt)",
    re.DOTALL,
)
# Backups and unfinished downloads are skipped, or a recording would be counted twice.
_LEFTOVERS = (".bak", ".old", ".orig", ".tmp", ".part", ".crdownload", "~")
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")
_WINDOWS_LINK_LOOP = 1921  # ERROR_CANT_RESOLVE_FILENAME

Samples = NDArray[np.int16]


def stream(path: Path) -> Iterator[Samples]:
    """Yield a file's samples a second at a time, and raise SoundError on reaching any damage."""
    # In files that were joined end to end, the sample rate can change part of the way through.
    for _, run in groupby(frames(path), lambda frame: (frame.sample_rate, frame.layout.name)):
        for mixed in mix(_resampled(path, run)):
            yield np.rint(mixed * 32768).clip(-32768, 32767).astype(np.int16)


def _resampled(path: Path, run: Iterator[av.AudioFrame]) -> Iterator[Block]:
    resampler = av.AudioResampler("flt", None, RATE, frame_size=RATE)
    try:
        for block in chain.from_iterable(map(resampler.resample, chain(run, [None]))):
            channels = block.to_ndarray().reshape(block.samples, -1).astype(np.float32, copy=False)
            if not np.isfinite(channels).all():
                cause = "is damaged, with samples that are not numbers: save it again"
                raise SoundError(path, cause)
            yield channels
    except (FFmpegError, ValueError) as error:
        raise SoundError(path, "has channels that cannot be mixed: save it as mono") from error


def read(path: Path) -> Samples:
    """Return all of a file's samples."""
    return np.concatenate([np.zeros(0, np.int16), *stream(path)])


def excerpts(path: Path, spans: Sequence[tuple[int, int]]) -> list[Samples]:
    """Return `read(path)[start:end]` for each span, in one pass that keeps only the excerpts."""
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
    """Return `path` if it is a file, or else the sound files at any depth below it, in order."""
    if not path.exists():
        raise StapesError(f"{path} does not exist")
    return list(_below(path)) if path.is_dir() else [path]


def require_sounds(path: Path) -> list[Path]:
    """Return what `find_sounds` does, but raise an error if a folder has no sound files."""
    if not (found := find_sounds(path)):
        raise StapesError(f"{path} holds no sound files, such as WAV, FLAC, Ogg, MP3 or M4A")
    return found


def contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the folders and the sound files that are directly in `folder`, in order.

    Hidden entries are left out, and so are links that loop or lead to a parent folder.
    """
    try:
        with os.scandir(folder) as entries:
            shown = sorted(filter(_shown, entries), key=lambda entry: entry.name)
    except OSError as error:
        raise StapesError(f"cannot read {folder}: {error.strerror}") from error
    folders = [folder / entry.name for entry in shown if os.path.isdir(entry)]
    sounds = [folder / entry.name for entry in shown if _is_sound(entry)]
    return [child for child in folders if not _leads_up(child)], sounds


def _shown(entry: os.DirEntry[str]) -> bool:
    try:
        entry.is_dir()
    except OSError as error:
        if error.errno == errno.ELOOP or getattr(error, "winerror", 0) == _WINDOWS_LINK_LOOP:
            return False
    return not entry.name.startswith(".") and entry.name not in _SYSTEM_FOLDERS


def _is_sound(entry: os.DirEntry[str]) -> bool:
    if entry.name.lower().endswith(SUFFIXES):
        return not os.path.isdir(entry)
    if entry.name.lower().endswith(_LEFTOVERS) or not os.path.isfile(entry):
        return False
    try:
        with open(entry, "rb") as file:
            return bool(_SOUND_START.match(file.read(16)))
    except OSError:
        return False


def _leads_up(folder: Path) -> bool:
    real, written = folder.resolve(), Path(os.path.abspath(folder))
    if real == written.parent.resolve() / written.name:
        return False
    return any(above.resolve().is_relative_to(real) for above in written.parents)


def _below(folder: Path) -> Iterator[Path]:
    folders, sounds = contents(folder)
    yield from sounds
    for child in folders:
        yield from _below(child)


def wav_bytes(samples: Samples) -> bytes:
    """Return the samples as the bytes of a WAV file."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return buffer.getvalue()
