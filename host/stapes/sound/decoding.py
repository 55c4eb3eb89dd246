"""Decodes a sound file with FFmpeg, and notices damage that FFmpeg passes over."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.error import FFmpegError, InvalidDataError

from stapes.errors import StapesError

# FFmpeg goes by a file's content, and would follow a playlist to other files or to a server.
_OPTIONS = {
    "format_whitelist": "wav,w64,aiff,caf,flac,ogg,mp3,aac,mov,matroska",
    "protocol_whitelist": "file",
}
_RATES_HZ = range(4_000, 384_001)
# Encoders' delay and padding, which a stated length may include.
_SLACK_S = 0.1
_SLACK_SAMPLES = 2304
# A recorder that cannot go back to its header leaves a size of about 2 or 4 GiB there.
_OPEN_ENDED_BYTES = 0x7F00_0000
_OGG_PAGE_BYTES = 27 + 255 + 255 * 255


class SoundError(StapesError):
    """One file cannot be read. Work on the others can go on."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path} {self.cause}"


def frames(path: Path) -> Iterator[av.AudioFrame]:
    """A file's sound as it is stored. Damage is reported after the sound that precedes it."""
    try:
        with _open(path) as container:
            yield from _decode(path, container)
        if _ends_early(path):
            raise SoundError(path, "is cut short: copy or record it again")
    except OSError as error:
        raise SoundError(path, f"cannot be read: {error.strerror or error}") from error
    except FFmpegError as error:
        raise SoundError(path, "is damaged: copy or record it again") from error


def _open(path: Path) -> InputContainer:
    if path.exists() and not path.is_file():
        raise SoundError(path, "is not a file: save the sound to one first")
    if not path.stat().st_size:
        raise SoundError(path, "is empty (0 bytes): record it again or remove it")
    try:
        return _container(f"file:{path}")
    except PermissionError:
        raise
    except FFmpegError as error:
        raise SoundError(
            path, "is damaged, or is not sound: use a whole WAV, FLAC, Ogg, Opus, MP3 or M4A file"
        ) from error


def _container(url: str) -> InputContainer:
    try:
        return av.open(url, "r", container_options=_OPTIONS)
    except UnicodeDecodeError:
        # A tag is not UTF-8. Only PyAV 18, the last for Python 3.11, minds that or has this option.
        lenient: dict[str, Any] = {"metadata_errors": "ignore"}
        return av.open(url, "r", container_options=_OPTIONS, **lenient)


def _decode(path: Path, container: InputContainer) -> Iterator[av.AudioFrame]:
    if not container.streams.audio:
        raise SoundError(path, "is damaged, or has no sound track: record it again or remove it")
    track = container.streams.audio[0]
    is_mp3 = container.format.name == "mp3"
    is_m4a = container.format.name.startswith("mov")
    stated = float((track.duration or 0) * (track.time_base or 0))
    seconds = slack = 0.0
    packets = strays = 0
    for packet in container.demux(track):
        packets += 1
        try:
            decoded = packet.decode()
        except InvalidDataError:
            # Tags lie among an MP3's packets: at its end, and wherever two files were joined.
            strays += 1
            if is_mp3 and strays <= 2 + packets // 100:
                continue
            raise
        for frame in decoded:
            if frame.sample_rate not in _RATES_HZ:
                raise SoundError(
                    path, f"has {frame.sample_rate} samples a second: save it with 8,000 to 192,000"
                )
            # An M4A's last frame is padded with zeros, which after a DC offset are a click.
            left = round((stated - seconds) * frame.sample_rate)
            seconds += frame.samples / frame.sample_rate
            slack = max(_SLACK_S, _SLACK_SAMPLES / frame.sample_rate)
            yield _head(frame, left) if is_m4a and 0 < left < frame.samples else frame
    if not seconds:
        raise SoundError(path, "holds no sound: record it again or remove it")

    # Elsewhere the length is FFmpeg's guess. An MP3 that states its delay states its length too.
    exact = is_m4a or container.format.name in ("flac", "ogg") or (is_mp3 and track.start_time)
    if exact and seconds < stated - slack:
        raise SoundError(
            path,
            f"is cut short or damaged, with {seconds:.1f} of its {stated:.1f} seconds:"
            " copy or record it again",
        )


def _head(frame: av.AudioFrame, samples: int) -> av.AudioFrame:
    queue = av.AudioFifo()
    frame.pts = None
    queue.write(frame)
    return queue.read(samples) or frame


def _ends_early(path: Path) -> bool:
    """Whether a WAV's samples or an Ogg's last page run past the end of the file."""
    size = path.stat().st_size
    with path.open("rb") as file:
        magic = file.read(12)[:4]
        if magic == b"RIFF":
            while len(header := file.read(8)) == 8:
                name, length = struct.unpack("<4sI", header)
                if name == b"data":
                    # Some writers count the header among the samples.
                    return size < length < _OPEN_ENDED_BYTES
                file.seek(length + length % 2, 1)
        elif magic == b"OggS":
            file.seek(max(0, size - _OGG_PAGE_BYTES))
            tail = file.read()
            page = tail[tail.rfind(b"OggS\0") :]
            return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
    return False
