"""Diagnoses faults in a board's microphone from its unprocessed sound."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from stapes.board.loudness import CLEAR_DB, QUIET_DBFS, frame_levels
from stapes.board.parts import ANALOGUE, I2S, PARTS, PDM, Kind
from stapes.chip.base import Samples
from stapes.chip.wire import live
from stapes.chip.wire.module import VoiceModule
from stapes.errors import StapesError
from stapes.sound.files import RATE
from stapes.toolchain.source import constants, protocol

SECONDS = 4

_RAIL_CODES: int = constants("analogue").RAIL_CODES
_PDM_GAIN: int = 2 ** constants("pdm").OWN_GAIN_STEPS
_PDM_RAIL = 32000
_CODES = 4096
_VOLTS_PER_CODE = 3.3 / _CODES
_BIAS_VOLTS = (0.8, 2.5)  # Microphone amplifiers rest at 1.25 V or at half the supply.
_CLIPPED_SHARE = 0.002
_HUM_DBFS = -50
_HUM_CLEAR_DB = 20
RATE_TOLERANCE = 0.02
_OTHER_CHANNEL_BLOCKS = 25


@dataclass(frozen=True)
class Examination:
    """A few seconds of a microphone's output, as the board's `sound raw` streams it."""

    raw: Samples
    kind: Kind
    gain_db: int
    rate_hz: float = RATE
    channel: str = "left"
    other_channel: Samples | None = None
    lost_samples: int = 0

    @property
    def heard(self) -> NDArray[np.float64]:
        """The sound without its DC offset, on the recogniser's scale but not clipped."""
        scale = {I2S: 1, PDM: 1 / _PDM_GAIN, ANALOGUE: 65536 / _CODES}[self.kind]
        scale *= 2 ** (self.gain_db / 6)
        return (self.raw - np.median(self.raw)) * scale

    def speech_and_noise_dbfs(self) -> tuple[float, float]:
        """Return the levels of the loudest frame and of the tenth percentile of frames."""
        levels = frame_levels(self.heard)
        return float(levels.max()), float(np.percentile(levels, 10))


@dataclass(frozen=True)
class Finding:
    """A fault in the microphone, and what to do about it."""

    name: str
    advice: str


def examine(module: VoiceModule) -> Examination:
    """Record from the board while someone talks."""
    if module.info["microphone"] not in PARTS:
        raise StapesError("the board's firmware is of another release: run stapes flash")
    kind = PARTS[module.info["microphone"]].kind
    blocks: list[live.Block] = []
    for block in live.sound(module, protocol.RAW):
        blocks.append(block)
        if block.seconds >= SECONDS:
            break
    raw = np.concatenate([block.samples for block in blocks])
    if len(raw) < RATE // 4:
        raise StapesError("almost no sound arrived from the board: check its cable, and try again")
    other = None
    if kind != ANALOGUE and _is_dead(raw):
        others = islice(live.sound(module, protocol.OTHER), _OTHER_CHANNEL_BLOCKS)
        other = np.concatenate([block.samples for block in others])
    return Examination(
        raw,
        kind,
        int(module.info["gain_db"]),
        blocks[-1].made / blocks[-1].seconds,
        module.info["channel"],
        other,
        sum(block.lost for block in blocks),
    )


def diagnose(found: Examination) -> list[Finding]:
    """Return the faults that were found. The list is empty if the microphone is fit to use."""
    findings = [_wrong_rate(found), _lost_sound(found)]
    if broken := _sound_sensor(found) or _no_signal(found):
        findings.append(broken)
    else:
        hum = _hum(found)
        # Hum masks speech, and more gain would not help, so "too quiet" is not reported with it.
        findings += [hum, _clipping(found) or (None if hum else _too_quiet(found))]
    return [finding for finding in findings if finding]


def _is_dead(raw: Samples) -> bool:
    """Return whether the signal is almost constant.

    A working digital microphone has enough noise of its own to change even its top 16 bits. Words
    of all zeros and all ones count as the same, because an RP2350's pull-down lets a floating pin
    keep the last bit of the other channel (erratum RP2350-E9).
    """
    return bool(
        np.unique(np.where(raw == -1, 0, raw), return_counts=True)[1].max() > 0.99 * len(raw)
    )


def _wrong_rate(found: Examination) -> Finding | None:
    if abs(found.rate_hz / RATE - 1) <= RATE_TOLERANCE:
        return None
    return Finding(
        "wrong sample rate",
        f"the board takes {found.rate_hz:,.0f} samples a second, not {RATE:,}. Remove whatever in "
        "boot.py or main.py changes a clock or uses the ADC or the microphone's state machine",
    )


def _lost_sound(found: Examination) -> Finding | None:
    if not found.lost_samples:
        return None
    return Finding(
        "lost sound",
        f"{found.lost_samples:,} samples did not reach the PC. Try another cable or port",
    )


def _sound_sensor(found: Examination) -> Finding | None:
    raw = found.raw
    if found.kind == I2S:
        # A one-bit sensor gives long runs of words that are all zeros or all ones. Faint noise has
        # the same two values, but switches between them often.
        low, high = raw == 0, raw == -1
        one_bit = np.mean(low[1:] != low[:-1]) < 0.15
    elif found.kind == PDM:  # Speech has pauses, however loud it is.
        low, high = raw < -_PDM_RAIL / 2, raw > _PDM_RAIL / 2
        one_bit = True
    else:
        low, high = raw < _CODES * 0.15, raw > _CODES * 0.75
        one_bit = True
    if one_bit and min(low.mean(), high.mean()) > 0.001 and np.mean(low | high) > 0.97:
        return Finding(
            "one-bit sound sensor",
            "the input is only ever high or low. A module with a comparator, like a KY-038 or an "
            "LM393 board, tells that there was a sound but not which. Use one of "
            + ", ".join(name.upper() for name in PARTS),
        )
    return None


def _no_signal(found: Examination) -> Finding | None:
    if found.kind == ANALOGUE:
        volts = float(np.median(found.raw)) * _VOLTS_PER_CODE
        if _BIAS_VOLTS[0] < volts < _BIAS_VOLTS[1] and not _is_dead(found.raw):
            return None
        return Finding(
            "no signal",
            f"the pin rests at {volts:.2f} V, and a microphone's output rests at 1.25 V or 1.65 V. "
            "Check its power, its ground, and that OUT goes to the pin in the board file",
        )
    if not _is_dead(found.raw):
        return None
    if found.other_channel is not None and not _is_dead(found.other_channel):
        other, level = ("right", "GND") if found.channel == "left" else ("left", "3V3")
        return Finding(
            "the other channel",
            f"the microphone talks on the {other} channel and the board listens on the "
            f'{found.channel}. Wire L/R (SEL) to {level}, or flash with channel = "{other}"',
        )
    *clocks, data = (signal.upper() for signal in found.kind.signals)
    return Finding(
        "no signal",
        "the data pin is still on both channels. Check the microphone's power and ground, and "
        f"that {', '.join(clocks)} and {data} go to the pins in the board file",
    )


def _clipping(found: Examination) -> Finding | None:
    at_rail = np.zeros(len(found.raw), bool)
    cure = "flash with a lower gain_db"
    if found.kind == ANALOGUE:
        at_rail = (found.raw < _RAIL_CODES) | (found.raw >= _CODES - _RAIL_CODES)
        cure = "turn the amplifier down" if at_rail.any() else cure
    elif found.kind == PDM:
        at_rail = np.abs(found.raw.astype(int)) > _PDM_RAIL
    share = np.mean(at_rail | (np.abs(found.heard) > 32767))
    if share <= _CLIPPED_SHARE:
        return None
    return Finding(
        "clipping", f"{share:.1%} of the sound is cut off. Stand further away, or {cure}"
    )


def _too_quiet(found: Examination) -> Finding | None:
    speech, noise = found.speech_and_noise_dbfs()
    if speech >= QUIET_DBFS and speech - noise >= CLEAR_DB:
        return None
    cure = (
        "turn the amplifier up" if found.kind == ANALOGUE else "check that its sound hole is open"
    )
    if speech - noise >= CLEAR_DB:
        cure = "flash with a higher gain_db"
    return Finding(
        "too quiet",
        f"the loudest sound was {speech:.0f} dBFS, {speech - noise:.0f} dB above the noise. Talk "
        f"during the test, come closer, or {cure}",
    )


def _hum(found: Examination) -> Finding | None:
    """Find spectral lines at multiples of 50 or 60 Hz, far narrower than a voice's harmonics."""
    heard = found.heard
    window = np.hanning(len(heard))
    power = np.abs(np.fft.rfft(heard * window)) ** 2 * 2 / (len(heard) * np.sum(window**2))
    hz = np.fft.rfftfreq(len(heard), 1 / found.rate_hz)
    totals = {}
    for mains in (50, 60):
        totals[mains] = 1e-9
        for harmonic in range(1, 5):
            away = np.abs(hz - harmonic * mains)
            line, around = power[away <= 1], power[(away > 2) & (away < 8)]
            if len(line) and line.max() > around.mean() * 10 ** (_HUM_CLEAR_DB / 10):
                totals[mains] += float(line.sum())
    mains = max(totals, key=lambda mains: totals[mains])
    dbfs = 10 * np.log10(totals[mains] / 32768**2)
    if dbfs < _HUM_DBFS:
        return None
    return Finding(
        "mains hum",
        f"there is a {mains} Hz hum at {dbfs:.0f} dBFS. Shorten the microphone's wires, keep them "
        "from mains cables, check its ground, and try another supply",
    )
