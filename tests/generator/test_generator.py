"""The shipped generator, and the scripts that it is given."""

import numpy as np
import pytest

from stapes.acoustic.checkpoint import load_checkpoint
from stapes.acoustic.units import SILENCE, hmm_states
from stapes.errors import StapesError
from stapes.generator import scripts, speech
from stapes.generator.speech import GENERATOR, Script, load_generator, save_generator
from stapes.rom.model import MARGINS
from stapes.training.build.probe import Probe
from stapes.training.sources import choose
from stapes.training.train import train
from stapes.vocabulary.lexicon import pronunciations
from stapes.vocabulary.phonemes import VOWELS

WORDS = ["kettle", "banana", "window", "music", "garden"]


@pytest.fixture(scope="module")
def generator():
    return load_generator()


def script(word, slowness=1):
    return Script([[pronunciations(word)[0]]], slowness)


def test_it_is_a_few_megabytes_and_has_hundreds_of_voices(generator):
    assert GENERATOR.stat().st_size < 3_000_000
    assert len(generator.weights["voices"]) >= 200
    assert not {"commands", "phrases", "wake"} & {*generator.provenance["utterances"]}


def test_a_network_that_was_trained_on_people_understands_it(generator):
    model = train(choose(words=WORDS), base=load_checkpoint(), specialise=False).model
    probe = Probe(model, model.sets[0], range(len(WORDS)), "word")
    said = generator.say([script(word) for word in WORDS * 12], np.random.default_rng(0))
    heard = [
        max(probe.hear(np.pad(own.energies, ((20, 50), (0, 0)))), default=(MARGINS[0], -1))[1]
        for own in said
    ]
    assert np.mean(np.array(heard) == np.arange(len(said)) % len(WORDS)) >= 0.85


def test_the_same_seed_gives_the_same_speech_and_another_does_not(generator):
    one, same, other = (
        generator.say([script("kettle")], np.random.default_rng(seed))[0] for seed in (1, 1, 2)
    )
    assert np.array_equal(one.energies, same.energies)
    assert not np.array_equal(one.energies, other.energies)


@pytest.mark.parametrize("slowness", [0.1, 1, 3])
def test_every_state_is_said_in_order_at_any_pace(generator, slowness):
    random = np.random.default_rng(0)
    for word in scripts.random_words(generator, 200, random, 1):
        way = pronunciations(word)[0]
        states = generator.durations.states([way], slowness, random)
        assert states[np.diff(states, prepend=SILENCE) != 0].tolist() == list(hmm_states(way))


def test_slowness_stretches_the_speech(generator):
    random, group = np.random.default_rng(0), [pronunciations("banana")[0]]
    usual, slow = (
        np.mean([len(generator.durations.states(group, own, random)) for _ in range(200)])
        for own in (1, 2)
    )
    assert 20 < usual < 40
    assert slow / usual == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("text", ["a", "go", "lights on", "turn the kitchen light off"])
def test_a_near_miss_can_be_said_and_never_holds_the_phrase(generator, text):
    random = np.random.default_rng(0)
    reading = tuple(tuple(pronunciations(word)[:1]) for word in text.split())
    sounds = sum((ways[0] for ways in reading), ())
    donors = [pronunciations(word)[0] for word in scripts.random_words(generator, 100, random)]
    for _ in range(300):
        miss = scripts.near_miss(reading, donors, {sounds}, random)
        said = [sound for group in miss.groups for word in group for sound in word]
        assert {*said} & {*VOWELS}
        assert f" {' '.join(sounds)} " not in f" {' '.join(said)} "


def test_a_generator_for_another_filterbank_is_refused(generator, tmp_path, monkeypatch):
    save_generator(generator, tmp_path / "own.npz")
    assert load_generator(tmp_path / "own.npz").words == generator.words
    other = speech.identity()._replace(filterbank=1)
    monkeypatch.setattr(speech, "identity", lambda: other)
    with pytest.raises(StapesError, match="was trained for the filterbank"):
        load_generator(tmp_path / "own.npz")
