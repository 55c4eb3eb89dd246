import numpy as np
import pytest

from stapes.paths import DATA
from stapes.sound.files import RATE, find_sounds, read
from stapes.training.takes import word_takes


def spoken_frames(samples):
    (take,) = word_takes(samples, 1, np.random.default_rng(0))
    return take.speech.sum(), len(take.levels)


@pytest.mark.parametrize("word", ["zero", "stop"])
def test_a_word_is_found_whatever_lies_round_it(word):
    clip = read(find_sounds(DATA / "demo" / word)[0]) // 2
    clean, _ = spoken_frames(clip)
    long = np.pad(clip, 5 * RATE) + np.random.default_rng(0).integers(
        2999, 3002, len(clip) + 10 * RATE
    )
    long[RATE : RATE + 40] = 30000  # a click, louder than the word
    frames, kept = spoken_frames(long.astype(np.int16))
    assert 15 < clean < 45
    assert abs(frames - clean) <= 3
    assert kept == frames + 30


def test_variants_differ_and_their_speech_stretches_with_them():
    takes = word_takes(read(find_sounds(DATA / "demo" / "zero")[0]), 12, np.random.default_rng(0))
    assert len({take.levels.tobytes() for take in takes}) == 12
    assert (
        np.ptp([take.speech.mean() for take in takes])
        < 0.06
        < np.ptp([len(t.levels) for t in takes])
    )
