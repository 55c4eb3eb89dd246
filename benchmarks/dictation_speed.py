# pyright: reportMissingImports=false
"""Measures dictation's speed, memory and delay on two cores."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from benchmarks.dictation_scoring import Sentence, sentences_of
from benchmarks.speed import run
from stapes.dictation import DEFAULT_MODEL
from stapes.dictation.acoustic import AcousticModel
from stapes.dictation.editing import COMMANDS
from stapes.dictation.endpoints import Endpointer
from stapes.dictation.english import general_english
from stapes.dictation.hub import model_folder
from stapes.dictation.search import Search
from stapes.sound.files import RATE, wav_bytes

_CORES = 2
_SECONDS = (1, 60, 600)
_EVERY = 12
_LIVE_SENTENCES = 30
_BLOCK = RATE // 20


def delays(model: AcousticModel, sentences: Sequence[Sentence]) -> list[float]:
    """Return the seconds from each phrase's last word to its text, in a stream of the sentences.

    The clock runs as if the sound came in real time, so a block waits while earlier ones are heard.
    """
    search = Search(model.alphabet, general_english(), COMMANDS)
    search.words(model.scores(np.zeros(RATE, np.int16)))
    sound = np.concatenate([np.pad(own.samples, (0, RATE // 2)) for own in sentences])
    stream, clock, found = Endpointer(model, search), 0.0, []
    for at in range(0, len(sound), _BLOCK):
        began = time.perf_counter()
        phrases = list(stream.add(sound[at : at + _BLOCK]))
        clock = max(clock, (at + _BLOCK) / RATE) + time.perf_counter() - began
        found += [clock - phrase[-1].end for phrase in phrases]
    return found


def figures(corpus: Path) -> dict[str, object]:
    os.environ["OMP_NUM_THREADS"] = str(_CORES)
    torch.set_num_threads(_CORES)
    sentences = sentences_of(corpus / "reading" / "dev")[::_EVERY]
    talk, runs = np.concatenate([own.samples for own in sentences]), []
    with TemporaryDirectory() as folder:
        for seconds in (_SECONDS[0], *_SECONDS):  # the first run compiles the search
            path = Path(folder, "talk.wav")
            path.write_bytes(wav_bytes(np.resize(talk, seconds * RATE)))
            runs.append(run("dictate", path))
    _, start, short, long = runs
    model = AcousticModel(model_folder(DEFAULT_MODEL))
    waits = delays(model, sentences[:_LIVE_SENTENCES])
    return {
        "start": start[0],
        "speed": _SECONDS[2] / long[0],
        "steady": (_SECONDS[2] - _SECONDS[0]) / (long[0] - start[0]),
        "megabytes": (short[1], long[1]),
        "phrases": len(waits),
        "delays": np.quantile(waits, [0.5, 0.95, 1]),
        "bits": torch.finfo(model.network.dtype).bits,
    }
