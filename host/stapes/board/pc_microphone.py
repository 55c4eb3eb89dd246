"""The PC's own microphone, as a source for recording."""

from collections.abc import Generator
from importlib import import_module

import av
import numpy as np

from stapes.chip.wire.live import Block
from stapes.errors import StapesError
from stapes.sound.files import RATE

_BLOCKS_A_SECOND = 20
_CLIPPED_FROM = 32000


def sound() -> Generator[Block, None, None]:
    """Yield blocks from the default input device, resampled from its own rate to 16 kHz."""
    try:
        sounddevice = import_module("sounddevice")
    except (ImportError, OSError) as error:
        raise StapesError(
            f"cannot use the PC's microphone ({error}): install stapes[microphone] and, on "
            "Linux, PortAudio (libportaudio2)"
        ) from error
    resampler = av.AudioResampler("s16", "mono", RATE)
    try:
        with sounddevice.InputStream(channels=1, dtype="int16", latency="high") as stream:
            rate = int(stream.samplerate)
            while True:
                samples, overflowed = stream.read(rate // _BLOCKS_A_SECOND)
                frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "s16", "mono")
                frame.sample_rate = rate
                clipped = np.count_nonzero(np.abs(samples.astype(int)) >= _CLIPPED_FROM)
                parts = [part.to_ndarray()[0] for part in resampler.resample(frame)]
                resampled = np.concatenate([np.zeros(0), *parts]).astype(np.int16)
                yield Block(resampled, int(clipped) * RATE // rate, int(overflowed))
    except sounddevice.PortAudioError as error:
        raise StapesError(
            f"cannot record from the PC's microphone ({error}): check that there is one, and "
            "that this terminal may use it"
        ) from error
