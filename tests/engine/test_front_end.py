import numpy as np
import pytest
from scipy.signal import fftconvolve

from benchmarks.sounds import CLEAR_WORDS
from stapes.frontend import filterbank
from stapes.frontend.features import inputs, log_energies
from stapes.paths import DATA
from stapes.sound.files import RATE, find_sounds, read
from stapes.toolchain.source import layout


def tone(pitch_hz, size):
    return np.round(size * np.sin(2 * np.pi * pitch_hz * np.arange(RATE // 4) / RATE)).astype(
        np.int16
    )


def ideal_log_energies(samples):
    """The same filters in floating point."""
    steps = np.diff(samples.astype(float), prepend=samples[0])
    bands = fftconvolve(steps[None], np.diff(filterbank.impulse_responses(), axis=0), axes=1)
    frames = len(samples) // 320
    sums = np.abs(bands[:, 1 : frames * 320 : 2]).reshape(16, frames, -1).sum(2).T
    gains = np.frombuffer(filterbank.tables(), "<i4", 4 * layout.POLES)[6::4]
    return 12 * np.log2(sums * gains / 2**layout.SUM_SHIFT * 2**layout.MAX_EXPONENT + 1e-9) - 52


@pytest.mark.parametrize("band", range(16))
def test_a_tone_is_loudest_in_its_band_and_far_down_four_bands_away(band):
    heard = log_energies(tone(filterbank.CENTRES_HZ[band], 8000))[-1].astype(int)
    assert heard.argmax() == band
    far = np.abs(np.arange(16) - band) >= 4
    assert heard[far].max() < heard[band] - 30


@pytest.mark.parametrize("gain", [2, 0.1, 0.01])
def test_log_energies_are_those_of_floating_point_filters_at_any_loudness(gain):
    samples = read(find_sounds(DATA / "demo-other")[-1]) * gain
    samples = np.clip(np.round(samples), -32768, 32767).astype(np.int16)
    ideal = ideal_log_energies(samples)
    audible = (ideal > ideal.max(1, keepdims=True) - 50) & (ideal > 60)
    assert audible.sum() > 200
    assert np.quantile(np.abs(log_energies(samples) - ideal)[audible], 0.95) < 2.5


@pytest.mark.parametrize("pole", range(17))
def test_the_worst_signal_for_a_resonator_does_not_overflow(pole):
    response = filterbank.impulse_responses()[pole]
    assert np.abs(response).sum() * 2**16 < 0.9 * 2**15
    # Every step is as large as its exponent allows, and in the direction that adds up.
    steps = np.sign(response[::-1]) * 255
    samples = np.cumsum(np.tile(steps, 3))
    samples = np.clip(samples - samples.mean(), -32768, 32767).astype(np.int16)
    ideal = ideal_log_energies(samples)
    loudest = ideal.argmax(1)[:, None]
    assert np.abs(np.take_along_axis(log_energies(samples) - ideal, loudest, 1)).max() < 2


def test_a_dc_offset_changes_nothing():
    samples = read(find_sounds(CLEAR_WORDS)[0]) // 2
    assert (log_energies(samples + 12000) == log_energies(samples)).all()


def test_the_network_sees_the_same_sound_at_any_level():
    heard = log_energies(read(find_sounds(CLEAR_WORDS)[0]))
    heard = np.maximum(heard.astype(int) + 215 - heard.max(), 170)
    heard = np.pad(heard, ((60, 0), (0, 0)), constant_values=170)
    loud, soft = inputs(np.stack([heard, heard - 40]))[:, 30:]
    assert loud.max() > 110
    assert (loud == soft).all()
