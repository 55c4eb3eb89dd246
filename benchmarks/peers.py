"""Wraps the other recognisers that Stapes is compared with.

The keyword spotters are set to report even weak detections, with their scores, so that a threshold
can be chosen afterwards. They are in the optional `peers` group, so each is imported only when it
is constructed.
"""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.sphinx_grammar import write_for_sphinx
from stapes.grammar import Grammar
from stapes.sound.files import RATE, Samples

Detection = tuple[str, float, float]  # the word, the second at which it ended, and a positive score


def _peaks(found: Sequence[Detection]) -> list[Detection]:
    """Merge detections of a word that are less than a second apart, keeping the best score."""
    kept: list[Detection] = []
    last = ("", 0.0)
    for word, time, score in sorted(found):
        if word != last[0] or time - last[1] >= 1:
            kept.append((word, time, score))
        elif score > kept[-1][2]:
            kept[-1] = word, time, score
        last = word, time
    return kept


class MicroWakeWord:
    words = ("alexa",)
    name = "microWakeWord"

    def __init__(self) -> None:
        package = import_module("pymicro_wakeword")
        self._model = package.MicroWakeWord.from_builtin(package.Model.ALEXA)
        self._features = package.MicroWakeWordFeatures()

    def detect(self, samples: Samples) -> list[Detection]:
        self._model.reset()
        self._features.reset()
        found = []
        for at in range(0, len(samples), RATE // 10):
            for frame in self._features.process_streaming(samples[at : at + RATE // 10].tobytes()):
                probability = self._model.process_streaming_prob(frame)
                if probability and probability > 0.01:
                    found.append(("alexa", at / RATE, probability))
        return _peaks(found)

    def footprint(self) -> tuple[int, int]:
        """Return the size of the model, and that of the tensor arena that its manifest quotes."""
        model = Path(self._model.tflite_model)
        arena = json.loads(model.with_suffix(".json").read_text())["micro"]["tensor_arena_size"]
        return model.stat().st_size, arena


class PocketSphinx:
    name = "PocketSphinx"

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        package = import_module("pocketsphinx")
        with TemporaryDirectory() as folder:
            listed = Path(folder, "keywords")
            listed.write_text("".join(f"{word} /1e-40/\n" for word in words))
            self._decoder = package.Decoder(kws=str(listed), loglevel="FATAL")

    def detect(self, samples: Samples) -> list[Detection]:
        self._decoder.start_utt()
        self._decoder.process_raw(samples.tobytes(), full_utt=True)
        self._decoder.end_utt()
        found = self._decoder.seg() or []
        return _peaks([(one.word.strip(), one.end_frame / 100, one.prob) for one in found])

    def footprint(self) -> tuple[int, int]:
        return _sphinx_footprint(self._decoder.config["hmm"], partial(PocketSphinx, self.words))


def versions() -> dict[str, str]:
    return {"sphinx_version": version("pocketsphinx"), "wake_version": version("pymicro-wakeword")}


def _sphinx_footprint(model: str, make: Callable[[], object]) -> tuple[int, int]:
    """Return the acoustic model's size, and the resident memory that a decoder adds."""
    # Measure in a new process, which has no freed memory to hide the growth in.
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        resident = fresh.submit(_growth_bytes, make).result()
    return sum(file.stat().st_size for file in Path(model).iterdir()), resident


def _growth_bytes(make: Callable[[], object]) -> int:
    import_module("pocketsphinx")
    process = import_module("psutil").Process()
    before, _decoder = process.memory_info().rss, make()
    return process.memory_info().rss - before


class SphinxGrammar:
    """Runs PocketSphinx under the same grammar and pronunciations as a ROM."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        with TemporaryDirectory() as folder:
            settings = write_for_sphinx(grammar, Path(folder))
            self._decoder = import_module("pocketsphinx").Decoder(**settings, loglevel="FATAL")

    @classmethod
    def of_words(cls, words: Sequence[str]) -> "SphinxGrammar":
        return cls(Grammar(f"public <word> = {' | '.join(words)};"))

    def footprint(self) -> tuple[int, int]:
        return _sphinx_footprint(self._decoder.config["hmm"], partial(SphinxGrammar, self._grammar))

    def hear(self, samples: Samples) -> str:
        self._decoder.start_utt()
        self._decoder.process_raw(samples.tobytes(), full_utt=True)
        self._decoder.end_utt()
        return found.hypstr if (found := self._decoder.hyp()) else ""
