"""Measures how soon an emulated board listens after a sound, and what it makes of the echo."""

import base64
from collections.abc import Iterable
from functools import cache
from types import SimpleNamespace

import numpy as np
from scipy import signal

from benchmarks.sounds import word_span
from stapes.board.emulated import EmulatedBoard
from stapes.chip.pc import PcChip
from stapes.rom import Rom
from stapes.sound.files import RATE, Samples, read
from stapes.sound.living_room import RESPONSE_SAMPLES, ROOMS, whole
from stapes.toolchain.source import abi, constants, execute, viper_source

_OWN_PEAK = 20_000  # the speaker is close to the microphone
_NOISE_RMS = 20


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


def echoes_obeyed(rom: Rom, clips: Iterable[Samples], gated: bool = True) -> int:
    """Count the words that are heard in the echoes of clips that were played in simulated rooms.

    Each clip is cut off at its word's end. Without `gated`, only the fixed gap is dropped.
    """
    chip, random = PcChip(rom), np.random.default_rng(0)
    rooms = read(ROOMS).reshape(-1, RESPONSE_SAMPLES).astype(float)
    obeyed = 0
    for number, clip in enumerate(clips):
        played = clip[word_span(clip)].astype(float)
        wave = signal.fftconvolve(played, rooms[number % len(rooms)])
        wave *= _OWN_PEAK / np.abs(played).max() * played.std() / wave[: len(played)].std()
        before, after = random.normal(0, _NOISE_RMS, (2, RATE * 3 // 4))
        echo = whole(after + np.pad(wave[len(played) :], (0, RATE))[: len(after)])
        heard = echo[_dropped(echo) if gated else constants("speaker").GAP_SAMPLES :]
        events = chip.listen([np.concatenate([whole(before), heard])])
        obeyed += sum(event.word is not None for event in events)
    return obeyed


@cache
def _firmware() -> dict:
    plain = SimpleNamespace(viper=lambda own: own)
    return execute(viper_source("speaker"), micropython=plain, ptr32=lambda own: own)


def _dropped(echo: Samples) -> int:
    """Return how many samples the firmware drops after a sound's end."""
    gate, size = [constants("speaker").GAP_SAMPLES, 0], abi.FRAME_SAMPLES
    for at in range(0, len(echo), size):
        if not _firmware()["is_echo"](gate, int(echo[at : at + size].max()), size):
            return at
    return len(echo)
