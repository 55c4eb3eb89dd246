import numpy as np
import pytest

from benchmarks.sounds import CLEAR_WORDS, tight
from stapes.sound.files import RATE, find_sounds, read
from stapes.training.data.segments import word_segments
from stapes.training.data.utterances import utterances


def spoken_frames(samples):
    (segment,) = word_segments(samples, 1, np.random.default_rng(0))
    return segment.speech.sum(), len(segment.energies)


@pytest.mark.parametrize("word", ["zero", "stop"])
def test_a_word_is_found_whatever_lies_round_it(word):
    clip = read(find_sounds(CLEAR_WORDS / word)[0]) // 2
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
    variants = word_segments(
        read(find_sounds(CLEAR_WORDS / "zero")[0]), 12, np.random.default_rng(0)
    )
    assert len({segment.energies.tobytes() for segment in variants}) == 12
    assert (
        np.ptp([segment.speech.mean() for segment in variants])
        < 0.06
        < np.ptp([len(t.energies) for t in variants])
    )


def repeated(parts, gaps_s):
    return np.concatenate(
        [np.pad(p, (0, int(gap * RATE))) for p, gap in zip(parts, gaps_s, strict=False)]
    )


@pytest.mark.parametrize("gaps_s", [[0.3] * 8, [0.35, 0.9, 0.5, 2, 0.4, 0.7, 0.55, 1], [1] * 2])
def test_a_word_said_many_times_gives_an_utterance_for_each(gaps_s):
    word = tight(read(find_sounds(CLEAR_WORDS / "zero")[0]))
    found = utterances(repeated([word] * 8, gaps_s))
    assert len(found) == len(gaps_s)
    assert np.ptp([spoken_frames(one)[0] for one in found]) <= 3


def test_a_pause_inside_a_phrase_does_not_part_it():
    words = [tight(read(find_sounds(CLEAR_WORDS / word)[0])) for word in ("zero", "five")]
    assert len(utterances(repeated(words, [0.35, 1]))) == 1
    assert len(utterances(repeated(words * 6, [0.25, 0.9] * 6))) == 6
