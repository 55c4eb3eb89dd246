"""Models how a microphone, and the ADC behind an analogue one, respond to sound.

Sensitivity and noise are the data sheets' typical figures. An electret capsule is assumed to give
-44 dBV at 1 Pa, with its noise 60 dB below that.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from stapes.board.emulated.modulator import MOST_INPUT, Modulator
from stapes.board.parts import ANALOGUE, I2S, PDM, Part
from stapes.chip.base import Samples
from stapes.sound.files import RATE
from stapes.toolchain.source import constants

# A full-scale sine in a file is this loud at the microphone, which puts ordinary recordings of
# speech near 70 dB: a person talking from 30 cm away.
FULL_SCALE_DB_SPL = 90

OVERSAMPLING: int = constants("analogue").OVERSAMPLING
SUPPLY_VOLTS = 3.3
_CAPSULE_VOLTS = 10 ** (-44 / 20)
_ADC_NOISE_CODES = 2 ** (12 - 8.7) / 12**0.5  # 8.7 effective bits
_SPIKE_CODES = (512, 1536, 2560, 3584)  # erratum RP2040-E11: each is about ten codes wide
_SPIKE_WIDTH = 10
_CODES = 4096
_FINER = 16


@dataclass(frozen=True)
class Response:
    """A microphone's response. Amplitudes are volts if it is analogue, or shares of full scale."""

    rms_per_pascal: float
    noise_rms: float
    offset: float
    limits: tuple[float, float]
    low_corner_hz: float
    bits: int = 0
    wake_words: int = 0  # how many words it leaves empty when its clock starts
    shifts_on_rising_edge: bool = False


def _rms(dbfs: float) -> float:
    return 10 ** (dbfs / 20) / 2**0.5


RESPONSES = {
    "inmp441": Response(_rms(-26), _rms(-87), 0, (-1, 1), 60, 24, 2**18 // 64),
    "sph0645": Response(_rms(-26), _rms(-91), -0.05, (-1, 1), 50, 18, 800, True),
    # These are an MP34DT01's figures, with an offset as large as such parts may have.
    "pdm": Response(_rms(-26), _rms(-87), 0.03, (-MOST_INPUT, MOST_INPUT), 60, 1, 320),
    # GAIN is tied to the supply, which gives 40 dB. The AGC acts only on louder sound than any file
    # can hold.
    "max9814": Response(100 * _CAPSULE_VOLTS, 0.00076, 1.25, (0.003, 2.45), 20),
    # The trimmer is set half way, which gives a gain of 75.
    "max4466": Response(75 * _CAPSULE_VOLTS, 0.00047, 1.65, (0.02, 3.28), 20),
}


class Transducer:
    """Turns a stream of 16 kHz sound into I2S words, words of PDM bits, or ADC codes at 64 kHz."""

    def __init__(self, part: Part, seed: int = 0, one_bit: bool = False) -> None:
        self.response = RESPONSES[part.name]
        self._part = part
        self._one_bit = one_bit
        self._random = np.random.default_rng(seed)
        self._factor = 1 if part.kind == I2S else OVERSAMPLING
        self._modulator = Modulator(self._factor) if part.kind == PDM else None
        rate = RATE * self._factor
        sections = [signal.butter(1, self.response.low_corner_hz, "high", fs=rate, output="sos")]
        if self._factor > 1:  # This filter removes the images that zero-stuffing makes.
            sections.append(signal.ellip(8, 0.1, 60, 7400, fs=rate, output="sos"))
        self._sections = np.concatenate(sections)  # pyright: ignore
        self._state = np.zeros((len(self._sections), 2))

    def convert(self, sound: Samples | NDArray[np.floating]) -> NDArray[np.int32]:
        response = self.response
        pascals = np.zeros(len(sound) * self._factor)
        peak_pascals = 2**0.5 * 10 ** ((FULL_SCALE_DB_SPL - 94) / 20)
        pascals[:: self._factor] = sound * (self._factor * peak_pascals / 32768)
        pascals, self._state = signal.sosfilt(self._sections, pascals, zi=self._state)
        if self._one_bit:  # a comparator that trips on loud sound
            levels = (pascals > 0.02) * (4095 if self._part.kind == ANALOGUE else -1)
            return levels[:: 2 if self._modulator else 1].astype(np.int32)
        output = pascals * response.rms_per_pascal + response.offset
        # A digital microphone's noise is given for the band that a 16 kHz sample holds.
        noise_rms = response.noise_rms * (self._factor**0.5 if self._modulator else 1)
        output += self._random.normal(0, noise_rms, len(output))
        output = np.clip(output, *response.limits)
        if self._modulator:
            return self._modulator.modulate(output)
        if self._part.kind == I2S:
            top = 2 ** (response.bits - 1)
            quantized = np.minimum(np.round(output * top), top - 1).astype(np.int32)
            return quantized << (32 - response.bits)
        steps = output * (_CODES / SUPPLY_VOLTS)
        steps += self._random.normal(0, _ADC_NOISE_CODES, len(steps))
        return _ADC_TRANSFER.take((steps * _FINER).astype(np.intp), mode="clip")


def _adc_transfer() -> NDArray[np.int32]:
    """Return the ADC's code for each input, in steps _FINER times finer than an ideal code."""
    widths = np.ones(_CODES)
    widths[list(_SPIKE_CODES)] = _SPIKE_WIDTH
    thresholds = np.cumsum(widths)[:-1] * (_CODES / widths.sum())
    return np.searchsorted(thresholds, np.arange(_CODES * _FINER) / _FINER).astype(np.int32)


_ADC_TRANSFER = _adc_transfer()
