"""Writes sound files as users' recorders do."""

import av
import numpy as np
from scipy.signal import resample_poly

from stapes.sound.files import RATE

# suffix, codec, samples a second
FORMATS = [
    (".wav", "pcm_u8", 16000),
    (".wav", "pcm_s16le", 44100),
    (".WAV", "pcm_s24le", 96000),
    (".wav", "pcm_s32le", 48000),
    (".wav", "pcm_f32le", 192000),
    (".wav", "pcm_f64le", 22050),
    (".wav", "pcm_mulaw", 16000),
    (".aiff", "pcm_s16be", 44100),
    (".flac", "flac", 192000),
    (".ogg", "vorbis", 44100),
    (".opus", "libopus", 48000),
    (".webm", "libopus", 48000),
    (".mp3", "libmp3lame", 44100),
    (".MP3", "libmp3lame", 16000),
    (".m4a", "aac", 44100),
    (".m4a", "alac", 48000),
    (".caf", "pcm_s16be", 44100),
    (".w64", "pcm_s16le", 44100),
    (".au", "pcm_s16be", 16000),
    (".mov", "aac", 48000),
    (".avi", "pcm_s16le", 16000),
    (".wv", "wavpack", 16000),
]


def save(path, samples, codec="pcm_s16le", rate=RATE, gains=(1, 1), offset=0.0, **options):
    """Save 16 kHz samples with a channel for each gain, and an offset in parts of full scale.

    `samples` may have a column for each channel.
    """
    sound = resample_poly(samples / 32768, rate, RATE)
    sound = sound if sound.ndim == 2 else sound[:, None]
    channels = np.ascontiguousarray(sound * gains + offset, np.float32)
    layout = {1: "mono", 2: "stereo", 8: "7.1"}[len(gains)]
    frame = av.AudioFrame.from_ndarray(channels.reshape(1, -1), "flt", layout)
    frame.sample_rate = rate
    frame.pts = 0
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", container_options=options) as container:
        track = container.add_stream(codec, rate, {"strict": "experimental"}, layout=layout)
        if codec == "wmav2":  # the one encoder with no default
            track.codec_context.bit_rate = 128_000
        container.mux(track.encode(frame) + track.encode(None))
    return path
