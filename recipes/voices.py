"""Synthetic voices: espeak-ng and flite from the system, and Piper and Kokoro from Hugging Face."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Collection
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import resample_poly

from stapes.errors import StapesError
from stapes.sound.files import RATE, read

# Piper's voices are listed twice because they sound most like people.
TRAINING_VOICES = ("ljspeech", "john", "ljspeech", "john", "slt", "rms", "kal16", "espeak")
UNHEARD_VOICES = ("cori", "awb")
# These of Kokoro's voices say the bank of numbers. A name that starts with b is a British voice.
# Its other eight English voices are kept to choose settings on.
KOKORO_VOICES = (
    *("af_alloy", "af_aoede", "af_heart", "af_jessica", "af_kore", "af_nicole", "af_nova"),
    *("af_river", "af_sky", "am_adam", "am_echo", "am_eric", "am_fenrir", "am_liam", "am_onyx"),
    *("am_santa", *("bf_alice", "bf_isabella", "bm_daniel", "bm_lewis") * 2),
)

_KOKORO, _KOKORO_RATE, _STYLE_WIDTH = "onnx-community/Kokoro-82M-v1.0-ONNX", 24000, 256
# Kokoro has single symbols for these of eSpeak's sounds. The second table is for American voices.
_KOKORO_SYMBOLS = {"aɪ": "I", "eɪ": "A", "aʊ": "W", "ɔɪ": "Y", "oʊ": "O", "əʊ": "Q"}  # noqa: RUF001
_KOKORO_SYMBOLS |= {"dʒ": "ʤ", "tʃ": "ʧ", "ɚ": "əɹ"}
_AMERICAN_SYMBOLS = {"ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ː": "", "ɾ": "T"}  # noqa: RUF001
_PIPER = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
_ESPEAK_ACCENTS = ("en-us", "en-us", "en-gb", "en-gb-x-rp")
_ESPEAK_VARIANTS = ("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "klatt2")


def require_voices(voices: Collection[str]) -> None:
    """Raise an error unless espeak-ng, and whatever else these voices need, is installed."""
    flite = set(voices) - {"espeak", *_PIPER}
    for program in ["espeak-ng", *["flite"] * bool(flite)]:
        if not shutil.which(program):
            raise StapesError(f"synthetic speech needs {program} on the path: install it")
    if _PIPER.keys() & voices and not find_spec("piper"):
        raise StapesError("synthetic speech needs Piper: run this with `uv run --group voices`")


def say(text: str, voice: str, random: np.random.Generator) -> NDArray[np.int16]:
    """`text` at a random pace, cut tight and peaking at half of full scale."""
    stretch = random.uniform(0.9, 1.35)
    if voice in _PIPER:
        sound = _piper(text + random.choice([".", "!"]), voice, stretch)
    elif voice in KOKORO_VOICES:
        sound = _kokoro(f"{text}.", voice, random.uniform(0.85, 1.1))
    else:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "said.wav")
            if voice == "espeak":
                name = f"{random.choice(_ESPEAK_ACCENTS)}+{random.choice(_ESPEAK_VARIANTS)}"
                command = ["espeak-ng", "-v", name, "-s", f"{175 / stretch:.0f}", "-w", path, text]
            else:
                pace = f"duration_stretch={stretch:.2f}"
                command = ["flite", "-voice", voice, "--setf", pace, "-t", text, "-o", path]
            subprocess.run(command, check=True)
            sound = read(path).astype(np.float32)
    return _cut(sound)


def say_pinyin(text: str, speaker: int, random: np.random.Generator) -> NDArray[np.int16]:
    """Mandarin such as "ma1 ma3", in one of many voices of espeak-ng."""
    voice = f"cmn-latn-pinyin+{_ESPEAK_VARIANTS[speaker % len(_ESPEAK_VARIANTS)]}"
    pitch = 30 + 7 * speaker % 50 + random.integers(-4, 5)
    options = ["-v", voice, "-p", str(pitch), "-s", str(random.integers(135, 175))]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["espeak-ng", *options, "-w", Path(folder, "said.wav"), text], check=True)
        return _cut(read(Path(folder, "said.wav")).astype(np.float32))


def _cut(sound: NDArray[np.floating]) -> NDArray[np.int16]:
    sound /= np.abs(sound).max()
    loud = np.flatnonzero(np.abs(sound) > 0.01)
    margin = RATE // 25
    return (sound[max(loud[0] - margin, 0) : loud[-1] + margin] * 16384).astype(np.int16)


def _piper(text: str, voice: str, stretch: float) -> NDArray[np.float32]:
    from piper import SynthesisConfig  # pyright: ignore[reportMissingImports]

    chunks = list(_piper_voice(voice).synthesize(text, SynthesisConfig(length_scale=stretch)))
    sound = np.concatenate([chunk.audio_float_array for chunk in chunks])
    return resample_poly(sound, RATE, chunks[0].sample_rate)


@cache
def _piper_voice(voice: str) -> Any:  # noqa: ANN401 (Piper is an optional dependency)
    import onnxruntime  # pyright: ignore[reportMissingImports]
    from huggingface_hub import hf_hub_download  # pyright: ignore[reportMissingImports]
    from piper import PiperVoice  # pyright: ignore[reportMissingImports]

    model = hf_hub_download("rhasspy/piper-voices", _PIPER[voice])
    config = hf_hub_download("rhasspy/piper-voices", _PIPER[voice] + ".json")
    onnxruntime.set_seed(0)
    return PiperVoice.load(model, config)


def _kokoro(text: str, voice: str, speed: float) -> NDArray[np.float32]:
    from huggingface_hub import hf_hub_download  # pyright: ignore[reportMissingImports]

    model, phonemizer, numbers = _kokoro_model()
    is_british = voice.startswith("b")
    said = "".join(phonemizer.phonemize("en-gb-x-rp" if is_british else "en-us", text)[0])
    for old, new in (_KOKORO_SYMBOLS | ({} if is_british else _AMERICAN_SYMBOLS)).items():
        said = said.replace(old, new)
    # A voice has a style for each length of sentence.
    styles = np.fromfile(hf_hub_download(_KOKORO, f"voices/{voice}.bin"), np.float32)
    inputs = {
        "input_ids": np.array([[0, *(numbers[own] for own in said if own in numbers), 0]]),
        "style": styles.reshape(-1, 1, _STYLE_WIDTH)[len(text)],
        "speed": np.array([speed], np.float32),
    }
    return resample_poly(model.run(None, inputs)[0][0], RATE, _KOKORO_RATE)


@cache
def _kokoro_model() -> tuple[Any, Any, dict[str, int]]:
    import onnxruntime  # pyright: ignore[reportMissingImports]
    from huggingface_hub import hf_hub_download  # pyright: ignore[reportMissingImports]
    from piper.phonemize_espeak import EspeakPhonemizer  # pyright: ignore[reportMissingImports]

    tokens = json.loads(Path(hf_hub_download(_KOKORO, "tokenizer.json")).read_bytes())
    model = onnxruntime.InferenceSession(hf_hub_download(_KOKORO, "onnx/model.onnx"))
    return model, EspeakPhonemizer(), tokens["model"]["vocab"]
