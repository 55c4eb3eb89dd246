"""The generator's recipe, on a few sentences of synthetic speech."""

# The imports follow the check for PyTorch.
# ruff: noqa: E402

import shutil

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs PyTorch: use `uv run --group recipes`")

from recipes.corpus import Utterance
from recipes.generator import build, network
from recipes.stages import Stages
from recipes.voices import say
from stapes.generator import flow
from stapes.generator.speech import Script, load_generator
from stapes.sound.files import RATE, wav_bytes
from stapes.vocabulary.lexicon import pronunciations

WORDS = ["kettle", "banana", "morning", "window", "seven", "yellow", "fishing", "purple"]


def test_numpy_runs_the_network_that_pytorch_trains():
    weights, random = load_generator().weights, np.random.default_rng(0)
    states, voices = random.integers(0, 83, (2, 30)), np.array([3, 7])
    frames = random.standard_normal((2, 30, 16), np.float32)
    tensors = {name: torch.as_tensor(value) for name, value in weights.items()}
    for step in (0, 5):
        encoding = flow.encode(weights, states)
        own = flow.velocity(weights, encoding, weights["voices"][voices], frames, step)
        times = torch.full((2,), step / flow.EULER_STEPS)
        theirs = network.velocity(tensors, *map(torch.as_tensor, (states, voices, frames)), times)
        assert np.allclose(own, theirs.numpy(), atol=1e-3)


class Sentences:
    """A corpus that also lists a command and a held-out speaker, which must be left out."""

    def __init__(self, folder):
        random, self.listed = np.random.default_rng(0), []
        for number in range(30):
            text, path = " ".join(random.permutation(WORDS)), folder / f"{number}.wav"
            path.write_bytes(wav_bytes(np.pad(say(text, "slt", random), RATE // 5)))
            self.listed.append(Utterance(path, "reading", "LibriSpeech/a", text, False))
        self.listed += [
            Utterance(folder / "0.wav", "commands", "b", "yes", False),
            Utterance(folder / "1.wav", "books", "held", "kettle", True),
        ]

    def utterances(self):
        return self.listed


@pytest.mark.skipif(not shutil.which("flite"), reason="needs flite on the path")
def test_the_recipe_makes_a_generator_from_the_sentences_that_are_not_held_out(tmp_path):
    stages = Stages(tmp_path / "work", lambda _: None)
    generator = load_generator(build.run(stages, Sentences(tmp_path), batches=3))
    assert generator.provenance == {"utterances": {"reading": 30}, "batches": 3}
    assert sorted(generator.words) == sorted(WORDS)
    script = Script([[pronunciations("banana")[0]]])
    said = generator.say([script] * 20, np.random.default_rng(0))
    assert 25 < np.mean([len(own.energies) for own in said]) < 60
