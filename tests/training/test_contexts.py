"""Context-dependent HMM states, which are scored beside their neighbouring phonemes."""

from types import SimpleNamespace

import numpy as np
import pytest

from stapes.acoustic.units import NEIGHBOUR_SHIFT, in_context
from stapes.rom.model import RSC164, Budget
from stapes.training.build import typed
from stapes.training.build.assemble import rom_needed
from stapes.training.data.labelled import LabelledBatch
from stapes.training.finetune.contexts import fit_contexts
from stapes.training.sources import choose
from stapes.training.train import train
from stapes.vocabulary.phonemes import PHONEMES
from stapes.vocabulary.pronounce import pronounce


def test_a_state_has_the_phoneme_that_it_touches_within_its_word():
    names = [None, *PHONEMES]
    neighbours = [names[state >> NEIGHBOUR_SHIFT] for state in in_context(("K", "AE", "T"))]
    assert neighbours == [None, "AE", "K", "T", "AE", None]


def test_fitting_finds_the_feature_that_a_neighbour_moves():
    # Phoneme 1 follows 2 or 3. After 3, its first state has feature 0 higher by 2.
    random = np.random.default_rng(0)
    before = random.integers(2, 4, 4000)
    states = np.stack([2 * before, np.ones(4000), np.full(4000, 2)]).astype(np.int8)
    features = random.normal(0, 1, (3, 4000, 4))
    features[1, :, 0] += 2 * (before == 3)
    network = SimpleNamespace(run=lambda inputs: SimpleNamespace(features=inputs))
    found = fit_contexts(network, [LabelledBatch(features, np.stack([states] * 2, -1), None, None)])
    assert found.units[1, 3, 0] > 0.2 and found.units[1, 2, 0] < -0.2
    assert np.abs(found.units[1, :, 1:4]).max() < 0.05
    assert found.worth[1, 3] > 0.1 and not found.units[1, 4].any()


def test_neighbours_get_the_rom_that_is_spare_and_no_more():
    sources = choose(words=["kettle", "good morning", "banana"])
    whole = train(sources, Budget(55_000, 384), specialise=False).model
    tight = train(sources, Budget(rom_needed(whole) - 360, 384), specialise=False).model
    assert len(whole.unit_bias) - 12 <= len(tight.unit_bias) <= len(whole.unit_bias) - 10
    assert rom_needed(tight) <= tight.budget.rom_bytes < RSC164.rom_bytes


@pytest.mark.parametrize("word", ["the", "tomato"])
def test_a_recorded_way_to_say_a_word_leaves_its_other_ways(word):
    pronounced = pronounce(word)
    ((ways,),) = pronounced.readings
    ((left,),) = typed.without(typed.word_paths(pronounced), ways[0])
    assert len(left) == len(ways) - 1
