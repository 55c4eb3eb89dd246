"""Decodes a sound file with FFmpeg, and detects damage that FFmpeg ignores."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import av
from av.container import InputContainer
from av.error import FFmpegError, InvalidDataError

from stapes.errors import StapesError
from stapes.sound.lengths import Fit, fit

# FFmpeg picks a format by a file's content. Without these lists, it would follow a playlist to
# other files or to a server.
_OPTIONS = {
    "format_whitelist": "wav,w64,aiff,caf,flac,ogg,mp3,aac,mov,matroska,amr,asf,au,avi,wv",
    "protocol_whitelist": "file",
}
_RATES_HZ = range(4_000, 384_001)
# An allowance for an encoder's delay and padding, which a stated length may include.
_SLACK_S = 0.1
_SLACK_SAMPLES = 2304
_MISFITS = {
    Fit.CUT_SHORT: "is cut short: copy or record it again",
    Fit.RUNS_ON: "is damaged, with more sound than its header states: export or record it again",
    Fit.JOINED: "is several files joined end to end: join them in a sound editor instead",
}
HEADERLESS_SUFFIXES = (".raw", ".pcm")


class SoundError(StapesError):
    """One sound file cannot be read. Work on other files can continue."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path} {self.cause}"


def frames(path: Path) -> Iterator[av.AudioFrame]:
    """Yield a file's frames at their stored rate. Damage is raised after the sound before it."""
    try:
        if path.exists() and not path.is_file():
            raise SoundError(path, "is not a file: save the sound to one first")
        with path.open("rb") as file:
            head = file.read(12)
        if not head:
            raise SoundError(path, "is empty (0 bytes): record it again or remove it")
        found, options = fit(path), _OPTIONS
        if found is Fit.RUNS_ON and head.endswith(b"WAVE"):
            # A recorder that loses power leaves the length that it last wrote.
            found, options = Fit.WHOLE, _OPTIONS | {"ignore_length": "1"}
        with _open(path, options) as container:
            yield from _decode(path, container, big_endian=head.startswith(b"RIFX"))
        if found in _MISFITS:
            raise SoundError(path, _MISFITS[found])
    except OSError as error:
        raise SoundError(path, f"cannot be read: {error.strerror or error}") from error
    except FFmpegError as error:
        raise SoundError(path, "is damaged: copy or record it again") from error


def _open(path: Path, options: dict[str, str]) -> InputContainer:
    try:
        return _container(f"file:{path}", options)
    except PermissionError:
        raise
    except FFmpegError as error:
        if path.suffix.lower() in HEADERLESS_SUFFIXES:
            raise SoundError(
                path, "has no header to give its rate and its kind of samples: save it as a WAV"
            ) from error
        raise SoundError(
            path, "is damaged, or is not sound: use a whole WAV, FLAC, Ogg, Opus, MP3 or M4A file"
        ) from error


def _container(url: str, options: dict[str, str]) -> InputContainer:
    try:
        return av.open(url, "r", container_options=options)
    except UnicodeDecodeError:
        # A tag is not UTF-8. Only PyAV 18, the last release for Python 3.11, fails on that, and
        # later releases do not have this option.
        lenient: dict[str, Any] = {"metadata_errors": "ignore"}
        return av.open(url, "r", container_options=options, **lenient)


def _decode(path: Path, container: InputContainer, big_endian: bool) -> Iterator[av.AudioFrame]:
    if not container.streams.audio:
        raise SoundError(path, "is damaged, or has no sound track: record it again or remove it")
    track = container.streams.audio[0]
    decoder = track.codec_context
    if decoder is None:
        raise SoundError(path, "is damaged, or is in a rare encoding: save it as a WAV or FLAC")
    if big_endian and decoder.name.endswith("le"):
        decoder = _big_endian(decoder)
    is_mp3 = container.format.name == "mp3"
    is_m4a = container.format.name.startswith("mov")
    stated = float((track.duration or 0) * (track.time_base or 0))
    seconds = slack = 0.0
    packets = strays = 0
    for packet in container.demux(track):
        packets += 1
        try:
            decoded = decoder.decode(packet)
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

    # For other formats the length is FFmpeg's estimate. An MP3 that states its encoder delay also
    # states its exact length.
    exact = (
        is_m4a or container.format.name in ("flac", "ogg", "wv") or (is_mp3 and track.start_time)
    )
    if exact and seconds < stated - slack:
        raise SoundError(
            path,
            f"is cut short or damaged, with {seconds:.1f} of its {stated:.1f} seconds:"
            " copy or record it again",
        )
    if not seconds:
        raise SoundError(path, "holds no sound: record it again or remove it")


def _head(frame: av.AudioFrame, samples: int) -> av.AudioFrame:
    queue = av.AudioFifo()
    frame.pts = None
    queue.write(frame)
    return queue.read(samples) or frame


def _big_endian(little: av.AudioCodecContext) -> av.AudioCodecContext:
    """Return a big-endian version of a PCM decoder.

    FFmpeg reads the header of a big-endian WAV correctly, but then treats its samples as
    little-endian.
    """
    big = cast(av.AudioCodecContext, av.CodecContext.create(f"{little.name[:-2]}be", "r"))
    big.sample_rate, big.layout = little.sample_rate, little.layout
    return big
