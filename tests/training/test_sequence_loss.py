"""The MMI loss that a grammar's network is trained with, and the graph and labels that it takes."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

from stapes.acoustic.checkpoint import load_checkpoint
from stapes.acoustic.units import SILENCE, STATE_UNITS, hmm_states
from stapes.generator.accents import in_step
from stapes.grammar import Grammar
from stapes.toolchain.source import layout
from stapes.training.build.typed import grammar_chain
from stapes.training.build.word_graph import GrammarWords
from stapes.training.finetune.forward_backward import Trellis, occupancies
from stapes.training.finetune.sequence_loss import SequenceLoss, hmm_labels
from stapes.vocabulary.lexicon import pronunciations


def way(word):
    return pronunciations(word)[0]


def transitions(trellis):
    """The weight of each move between states, written out as the decoder makes them."""
    units, skippable, starts, follows = trellis
    moves = np.eye(len(units))
    for word, (first, end) in enumerate(pairwise(starts)):
        for state in range(first, end - 1):
            moves[state, state + 1] += 1
            if state + 2 < end:
                moves[state, state + 2] += skippable[state + 1]
        leaving = moves[:, end - 1].copy()  # a path can go on from wherever it could pause
        for state in range(first, end):
            moves[state, starts[:-1]] += follows[word] * leaving[state]
    return moves


@pytest.mark.parametrize("seed", range(4))
def test_the_occupancies_are_those_of_every_path_added_up(seed):
    random, steps = np.random.default_rng(seed), 3
    trellis = Trellis(
        np.array([1, 2, 3, 0, 2, 0, 3, 1, 0]),
        random.integers(2, size=9).astype("f4"),
        np.array([0, 4, 6, 9]),
        (random.random((3, 3)) * (random.random((3, 3)) < 0.7)).astype("f4"),
    )
    likelihoods, weights = random.random((2, steps, 4, 2), np.float32)
    columns = np.repeat([1, 2, 3], np.diff(trellis.starts)) * (trellis.units > 0)
    emitted, moves = likelihoods[:, trellis.units] * weights[:, columns], transitions(trellis)
    wanted = np.zeros(likelihoods.shape)
    for before, *path in product(range(9), repeat=steps + 1):
        weight = moves[[before, *path[:-1]], path].prod() * emitted[range(steps), path].prod(0)
        wanted[range(steps), trellis.units[path]] += weight
    wanted /= wanted.sum(1, keepdims=True)
    assert occupancies(trellis, likelihoods, weights) == pytest.approx(wanted, abs=1e-4)


def test_a_word_can_be_followed_by_its_successors_and_a_last_word_by_any_first():
    words = GrammarWords([Grammar("public <a> = (start | stop) [big] lamp;")])
    ways = []
    graph = words.graph(lambda own: ways.append(own) or (1,), 0)
    names = [{way(w): w for w in ("start", "stop", "big", "lamp")}[own] for own in ways]
    assert {(names[a], names[b]) for a, b in np.argwhere(np.isfinite(graph.costs))} == {
        *product(("start", "stop"), ("big", "lamp")),
        *(("big", "lamp"), ("lamp", "start"), ("lamp", "stop")),
    }
    assert GrammarWords([]).graph(grammar_chain, 0) is None


def pushes(text, sounded, labelled):
    """The gradients when the network is sure of `sounded`, and the labels say `labelled`."""
    base, words = load_checkpoint(), GrammarWords([Grammar(text)])
    loss = SequenceLoss(base, words.graph(grammar_chain, 0))
    states = hmm_states(way(sounded))
    scores = np.zeros((len(states), 1, len(loss.widened().weights["unit bias"])), np.float32)
    scores[..., 0], scores[..., STATE_UNITS] = 9, -12
    scores[range(len(states)), 0, STATE_UNITS.start + np.array(states)] = 0
    labels = words.of_generated(np.array(states, np.int8), [way(labelled)])
    found = loss.gradients(scores, np.repeat(labels, 2).reshape(-1, 1, 2))[:, 0, STATE_UNITS].sum(0)
    return {sound: found[hmm_states((sound,))].sum() for sound in ("AE", "AH", "K")}


def test_only_the_sounds_that_made_the_wrong_word_win_are_corrected():
    wrong = pushes("public <a> = cat | cut;", "cat", "cut")
    assert wrong["AE"] > 0.5 and wrong["AH"] < -0.5
    assert max(map(abs, pushes("public <a> = cat | cut;", "cat", "cat").values())) < 0.01


def test_speech_outside_the_grammar_teaches_nothing():
    assert not any(pushes("public <a> = cat;", "cat", "cut").values())


def test_a_trained_correction_reaches_only_a_context_dependent_unit():
    base, words = load_checkpoint(), GrammarWords([Grammar("public <a> = <13-40> minutes;")])
    loss = SequenceLoss(base, graph := words.graph(grammar_chain, 0))
    network = loss.widened()
    network.weights["unit bias"][STATE_UNITS.stop :] += 1
    folded = loss.folded(replace(base, network=network))
    states = np.unique(np.concatenate(graph.chains) & ~layout.STATE_SKIPPABLE)
    (weights, bias), (old_weights, old_bias) = folded.units(states), base.units(states)
    assert weights == pytest.approx(old_weights, abs=0.01)
    assert bias - old_bias == pytest.approx(1 * (states > layout.STATE_UNIT), abs=0.01)


def test_an_accented_word_is_labelled_with_the_phonemes_that_were_meant():
    random, meant = np.random.default_rng(0), [way("four"), way("hours")]
    said = [in_step(own, True, random) for own in meant]
    assert not {"R", "ER"} & {*said[0], *said[1]}
    states = np.repeat([SILENCE, *hmm_states(said[0]), SILENCE, *hmm_states(said[1])], 2)
    labels = GrammarWords([Grammar("public <a> = four hours;")]).of_generated(states, meant)
    assert hmm_labels(labels)[::2].tolist() == [0, *hmm_states(meant[0]), 0, *hmm_states(meant[1])]
