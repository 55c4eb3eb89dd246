"""Hours of generated speech that depend on no vocabulary, so they are made once and cached."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stapes.generator import scripts
from stapes.generator.speech import Generator, Speech
from stapes.progress import Progress
from stapes.storage import cached

_REMARKS, _SENTENCES, _HELD_SENTENCES = 3000, 2400, 1600


class Said(NamedTuple):
    text: str
    speech: Speech


class OtherSpeech(NamedTuple):
    remarks: list[Said]  # a few words, said as a command is
    talk: list[Said]  # running speech
    held_talk: list[Said]  # more of it, which is kept out of training to set thresholds on


def other_speech(generator: Generator, progress: Progress) -> OtherSpeech:
    counts = _REMARKS, _SENTENCES, _HELD_SENTENCES
    source = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    key = b"".join(
        [repr(counts).encode(), *map(np.ndarray.tobytes, generator.weights.values()), *source]
    )
    with np.load(io.BytesIO(cached(".npz", key, lambda: _made(generator, progress)))) as stored:
        edges = stored["lengths"].cumsum()[:-1]
        speech = map(Speech, np.split(stored["energies"], edges), np.split(stored["states"], edges))
        said = list(map(Said, stored["texts"].tolist(), speech))
    return OtherSpeech(said[:_REMARKS], said[_REMARKS:][:_SENTENCES], said[_REMARKS + _SENTENCES :])


def _made(generator: Generator, progress: Progress) -> bytes:
    random = np.random.default_rng(0)
    wanted = [
        *scripts.remarks(generator, _REMARKS, random),
        *scripts.talk(generator, _SENTENCES + _HELD_SENTENCES, random),
    ]
    with progress("generating other speech, which is done once", len(wanted)) as advance:
        said = generator.say([script for _, script in wanted], random, advance)
    np.savez(
        file := io.BytesIO(),
        texts=np.array([text for text, _ in wanted]),
        lengths=np.array([len(speech.states) for speech in said]),
        energies=np.concatenate([speech.energies for speech in said]),
        states=np.concatenate([speech.states for speech in said]),
    )
    return file.getvalue()
