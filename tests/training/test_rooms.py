"""The rooms that training imitates: faint talk behind the speaker, and sounds that have a pitch."""

import numpy as np
import pytest

from stapes.acoustic.units import SILENCE
from stapes.sound import synthetic
from stapes.training.data import augment
from stapes.training.data.labelled import EXAMPLE_PLAN, LabelledSpeech
from stapes.training.data.pool import PoolBuilder
from stapes.training.data.segments import Segment


def steady(frames, band):
    """Speech that is loud in one band, by which it can be found in a mixture."""
    energies = np.zeros((frames, 16), np.uint8)
    energies[:, band] = 150
    return [Segment(energies, np.full(frames, 10**7.5, np.float32), np.ones(frames, bool))]


def test_faint_talk_is_labelled_as_silence_only_once_the_speaker_has_begun(monkeypatch):
    monkeypatch.setattr(augment, "FAINT_TALK", 1)
    states = [np.full(20, 5, np.int8), np.full(300, 9, np.int8)]
    spoken = LabelledSpeech([steady(20, 3), steady(300, 12)], states, [steady(300, 8)], [1])
    planned = np.array([(0, 0, 0, 20, 0, 20, 1, 1, 0)] * 64, EXAMPLE_PLAN)
    batch = spoken.draw_batch(planned, np.zeros((64, 16), "f4"), 0, np.random.default_rng(0))
    assert {*batch.states.ravel()} == {SILENCE, 5}
    assert np.median(batch.inputs[..., 12]) > np.median(batch.inputs[..., 8]) + 30
    ahead = ~np.maximum.accumulate(batch.speech)
    ahead[:-2] &= ahead[2:]  # the labels lag behind the sound
    assert ahead.any() and not batch.counted[ahead].any()
    assert batch.counted[batch.speech].all()
    assert batch.counted[~ahead & ~batch.speech].mean() > 0.5


def test_a_spliced_word_keeps_only_a_part_of_itself():
    builder, random = PoolBuilder(), np.random.default_rng(0)
    pieces = builder.add_whole([steady(40, 3), steady(300, 12), steady(300, 8)]).ravel()
    kept = {}
    for kind in augment.ALONE, augment.SPLICED:
        chosen = np.full(200, kind), np.tile(pieces, (200, 1))
        energies = augment.compose(builder.pool(), *chosen, 120, 70, random)[0]
        kept[kind] = (energies[..., 3] > 45).sum(1)
    assert np.median(kept[augment.ALONE]) == pytest.approx(39, abs=2)
    assert np.quantile(kept[augment.SPLICED], [0.1, 0.9]) == pytest.approx([17, 25], abs=3)


def test_some_noises_are_notes_and_none_is_silent(monkeypatch):
    monkeypatch.setattr(synthetic, "_TUNEFUL", 1)
    random = np.random.default_rng(0)
    for sound in (synthetic.noise(random) for _ in range(20)):
        powers = np.sort(np.abs(np.fft.rfft(sound)) ** 2)
        assert sound.std() > 100 and powers[-len(powers) // 10 :].sum() > 0.9 * powers.sum()
