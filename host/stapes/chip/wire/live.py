"""Streams from a board's own microphone: either events and peak levels, or the sound itself."""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from stapes.chip.base import Event, Samples, named_event, story_event, timeout_event
from stapes.chip.wire.module import DAMAGED, VoiceModule
from stapes.chip.wire.port import now
from stapes.errors import StapesError
from stapes.toolchain.source import constants, portable, protocol

_COUNT_MASK = constants("microphone").COUNT_MASK
_TICKS_MASK = 2**30 - 1  # MicroPython's ticks_ms wraps at this value.
_RENEW_SECONDS = 1.0
_SILENCE_SECONDS = 5.0
_TAKE_SECONDS = 30.0  # how long a board may stay silent while it is being taught


@dataclass(frozen=True)
class Level:
    """The peak level of the last tenth of a second."""

    dbfs: int


@dataclass(frozen=True)
class Notice:
    """A message about something that interrupted listening or lost data, without ending it."""

    text: str


@dataclass(frozen=True)
class Block:
    """A block of samples from a microphone."""

    samples: Samples
    clipped: int = 0  # how many samples were clipped on their way here
    lost: int = 0  # how many samples went missing just before these
    # The samples that the board has captured since the stream's first block, and the seconds that
    # have passed on its clock. Together they give the real sample rate.
    made: int = 0
    seconds: float = 0.0


@contextmanager
def tuned(
    module: VoiceModule, mode: str | None, sensitivity: int | None, strictness: str | None = None
) -> Iterator[None]:
    """Change the board's tuning for the length of a `with` block, and then restore it."""
    wanted = {
        protocol.MODE: mode,
        protocol.SENSITIVITY: sensitivity,
        protocol.STRICTNESS_COMMAND: strictness,
    }
    before = {name: module.request(name)[0] for name in wanted if wanted[name] is not None}
    try:
        for name in before:
            module.request(name, wanted[name])
        yield
    finally:
        with suppress(StapesError):  # If the board is gone, it will restart with its stored tuning.
            for name, value in before.items():
                module.request(name, value)


def events(module: VoiceModule, timeouts: bool = False) -> Iterator[Event | Level | Notice]:
    """Yield the board's events, peak levels and notices for as long as the caller reads them.

    With `timeouts`, the time-outs of sets are included. Lines of an unknown kind are ignored.
    """
    words = module.words()
    module.request(protocol.LISTEN)
    module.forget()
    heard = 0
    for line in lines(module, protocol.PEAK, (protocol.LEVEL, protocol.ON)):
        match line:
            case [protocol.PEAK, dbfs]:
                yield Level(int(dbfs))
            case [protocol.EVENT, sample, "0" | "1" as matched, index, confidence, *rest]:
                heard += (int(sample) - heard) & _COUNT_MASK
                said = _sentence(json.loads(" ".join(rest))) if rest else None
                answer = bool(int(matched)), int(index), int(confidence)
                yield named_event(words, heard, *answer, said)
            case [protocol.TIMEOUT, _, sample, *name] if timeouts:
                heard += (int(sample) - heard) & _COUNT_MASK
                yield timeout_event(heard, " ".join(name))
            case [kind, index, sample, *rest] if kind in portable("story").KINDS:
                heard += (int(sample) - heard) & _COUNT_MASK
                verdict = rest[0] if kind == protocol.VERDICT else None
                yield story_event(heard, kind, int(index), verdict)
            case [protocol.WARNING, *text]:
                yield Notice(" ".join(text))
            case [protocol.SPEAK]:
                heard = 0
                yield Notice("the board is being taught")
            case [protocol.CHANGED]:
                words, heard = module.words(), 0
            case [protocol.OVERRUN, _, lost]:
                yield Notice(f"overrun: the board has lost {lost} samples in all")
            case [protocol.DROPPED, count]:
                yield Notice(f"the board dropped {count} lines that were not read in time")
            case [protocol.READY]:
                heard = 0
                yield Notice("the board restarted")
            case [kind] if kind == DAMAGED:
                yield Notice("ignored a damaged line from the board")
            case _:
                pass


def _sentence(sent: dict) -> tuple[str, dict, dict]:
    percents = sent.get("confidences", {})
    return sent["words"], sent["slots"], {name: own / 100 for name, own in percents.items()}


def sound(module: VoiceModule, kind: str = protocol.ON) -> Iterator[Block]:
    """Yield the sound that the recogniser would be given.

    With `kind` RAW the sound is unprocessed, and with OTHER it is the unprocessed sound of the
    other I2S channel.
    """
    module.request(protocol.SOUND, kind)
    module.forget()
    expected = clipped_before = 0
    first: tuple[int, int] | None = None
    for line in lines(module, protocol.SAMPLES, (protocol.PING,)):
        if line[0] == protocol.READY:
            raise StapesError(f"the board on {module.port.name} restarted: try again")
        if line[0] == protocol.SAMPLES:
            position, waiting, ticks_ms, clipped = map(int, line[1:5])
            samples = np.frombuffer(base64.b64decode(line[5]), "<i2").astype(np.int16)
            made = position + len(samples) + waiting
            first = first or (made, ticks_ms)
            yield Block(
                samples,
                (clipped - clipped_before) & 0xFFFF,
                (position - expected) & _COUNT_MASK,
                (made - first[0]) & _COUNT_MASK,
                ((ticks_ms - first[1]) & _TICKS_MASK) / 1000,
            )
            expected, clipped_before = position + len(samples), clipped


def lines(module: VoiceModule, regular: str, renewal: tuple[object, ...]) -> Iterator[list[str]]:
    """Yield the board's lines, and send the command `renewal` regularly to keep them coming.

    Raise an error if lines of the kind `regular` stop arriving.
    """
    waited = 0.0
    renew_at = now(module.port)
    while waited < _SILENCE_SECONDS:
        began = now(module.port)
        if began >= renew_at:
            module.send(*renewal)
            renew_at = began + _RENEW_SECONDS
        line = module.receive(_RENEW_SECONDS)
        waited = 0.0 if line and line[0] == regular else waited + now(module.port) - began
        if line:
            if line[0] == protocol.READY:
                renew_at = began
            if line[0] == protocol.SPEAK:
                waited = -_TAKE_SECONDS
            yield line
    raise StapesError(
        f"the board on {module.port.name} has gone quiet: check its cable and power, and try again"
    )
