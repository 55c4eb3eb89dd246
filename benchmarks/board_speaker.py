"""Measures how soon an emulated board listens after a sound, and what it makes of the echo."""

import base64
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from benchmarks.board_microphones import Clips
from benchmarks.sounds import word_span
from stapes.board.emulated import EmulatedBoard
from stapes.board.sounds import TONES
from stapes.chip import Event
from stapes.chip.pc import PcChip
from stapes.rom import Rom
from stapes.sound.files import RATE, Samples, read
from stapes.sound.living_room import RESPONSE_SAMPLES, ROOMS, whole
from stapes.toolchain.source import abi, constants, execute, viper_source

_OWN_PEAK = 20_000  # the speaker is close to the microphone
_NOISE_RMS = 20
_REPLY_SAMPLES = RATE // 10
_AFTER_SAMPLES = 5 * RATE // 4

Wave = NDArray[np.float64]


def deaf_ms(board: EmulatedBoard, sound: str) -> float:
    """Return the time from a sound's end to the first sample that the recogniser is given after it.

    The voice module streams those samples, with its clock, while it plays the sound.
    """
    assert board.speaker
    board.usb.send(b"sound on\n")
    board.run(0.4)
    board.usb.send(f"play {sound}\n".encode())
    board.run_until(lambda: b"played\r\n" in board.usb.received, 5)
    board.run(0.3)
    board.usb.send(b"listen\n")
    after = board.printed().partition("played\n")[2]
    _, _, waiting, ticks_ms, _, text = after.splitlines()[0].split()
    first_ms = int(ticks_ms) - (int(waiting) + len(base64.b64decode(text)) / 2) * 1000 / RATE
    return first_ms - 1000 * board.speaker.played[-1].end


def deaf_times_ms(board: EmulatedBoard, plays: int = 9) -> list[float]:
    """Play the built-in sounds in turn, each at another moment of the firmware's 10 ms loop."""
    times = []
    for number, sound in zip(range(plays), cycle(TONES)):
        times.append(deaf_ms(board, sound))
        board.run(0.05 + 0.0037 * number)
        board.printed()
    return times


def in_echoes(rom: Rom, clips: Sequence[Samples], gated: bool = True) -> Counter[str]:
    """Count each "word" and "nomatch" that is heard in the echoes of clips that the board played.

    Without `gated`, only the fixed gap is dropped.
    """
    chip, random = PcChip(rom), np.random.default_rng(0)
    events = (event for echo in _echoes(clips) for event in _hear(chip, echo, gated, random))
    return Counter("nomatch" if event.word is None else "word" for event in events)


def replies_accepted(rom: Rom, clips: Clips, echoing: bool = True) -> float:
    """Return the share of words that are accepted when each starts 100 ms after another's end."""
    chip, random = PcChip(rom), np.random.default_rng(0)
    played = [samples for _, samples in clips]
    right = 0
    for (word, clip), echo in zip(clips, _echoes(played[::-1]), strict=True):
        reply = np.pad(clip[word_span(clip).start :], (_REPLY_SAMPLES, len(echo)))[: len(echo)]
        events = _hear(chip, reply + echo * echoing, True, random)
        right += [event.word for event in events if event.word] == [word]
    return right / len(clips)


def _echoes(clips: Sequence[Samples]) -> Iterator[Wave]:
    """Cut each clip off at its word's end, play it in a simulated room, and yield what follows."""
    rooms = read(ROOMS).reshape(-1, RESPONSE_SAMPLES).astype(float)
    for number, clip in enumerate(clips):
        played = clip[word_span(clip)].astype(float)
        wave = signal.fftconvolve(played, rooms[number % len(rooms)])
        wave *= _OWN_PEAK / np.abs(played).max() * played.std() / wave[: len(played)].std()
        yield np.pad(wave[len(played) :], (0, _AFTER_SAMPLES))[:_AFTER_SAMPLES]


def _hear(chip: PcChip, after: Wave, gated: bool, random: np.random.Generator) -> list[Event]:
    """Return the events for a quiet room, and then for what is left of `after` a sound."""
    before, noise = random.normal(0, _NOISE_RMS, (2, len(after)))
    heard = whole(after + noise)
    heard = heard[_dropped(heard) if gated else constants("speaker").GAP_SAMPLES :]
    return list(chip.listen([np.concatenate([whole(before), heard])]))


@cache
def _firmware() -> dict:
    plain = SimpleNamespace(viper=lambda own: own)
    return execute(viper_source("speaker"), micropython=plain, ptr32=lambda own: own)


def _dropped(echo: Samples) -> int:
    """Return how many samples the firmware drops after a sound's end."""
    gate, size = [constants("speaker").GAP_SAMPLES, 0, 0], abi.FRAME_SAMPLES
    for at in range(0, len(echo), size):
        if not _firmware()["is_echo"](gate, int(echo[at : at + size].max()), size):
            return at
    return len(echo)
