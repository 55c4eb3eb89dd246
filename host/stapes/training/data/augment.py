"""Sets a piece of sound in a room: at some level and pace, through some microphone, over noise.

This works on the front end's levels, where it is cheap enough to do afresh for every lesson.
Levels are in steps of 0.5 dB, so a power is 10 ** (level / 20).
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from stapes.toolchain.source import abi
from stapes.training.data.pool import Indices, Pool

# What a scene holds.
ALONE, REVERSED, CUT, AMID_TALK, TALK, NOISE, JUMBLE = range(7)

# Frames before the network's first, for the engine's level follower to settle on.
LEAD_FRAMES = 40
# The network answers up to this many frames after a word's end.
TAIL_FRAMES = 10

_BANDS: int = abi.BANDS
_NOTHING = -1000.0
_APART = np.arange(64) / 20
# What the quieter of two sounds adds to the louder: on average, and by chance in one band.
_MEAN_GAIN = (20 * np.log10(1 + 10**-_APART)).astype(np.float32)
_RANDOM_GAIN = (5 * 10 ** (-_APART / 2) / (1 + 10**-_APART)).astype(np.float32)
_DICE = np.random.default_rng(0).standard_normal(1 << 14).astype(np.float32)

Frames = NDArray[np.floating]
Flags = NDArray[np.bool_]
Random = np.random.Generator


@njit(nogil=True, cache=True)
def _response(gain: float, random: Random) -> Frames:
    """A gain for each band: some microphone's response."""
    place = np.linspace(0, np.pi, _BANDS)
    tone = np.full(_BANDS, gain)
    for ripple in range(1, 6):
        tone += random.normal(0, 4 / ripple) * np.cos(ripple * place)
    if random.random() < 0.2:
        tone[:3] -= random.uniform(0, 30) * np.array([1, 0.45, 0.15])
    return tone.astype(np.float32)


@njit(nogil=True, cache=True)
def _loudness(pool: Pool, start: int, stop: int) -> float:
    return 20 * np.log10(pool.power[start:stop].mean() + 1e-3)


@njit(nogil=True, cache=True, fastmath=True)
def _lay(example: Frames, pool: Pool, places: Frames, tone: Frames, random: Random) -> None:
    """Add the pool's sound at `places`, a fractional frame for each of the scene's; -1 is none."""
    die = random.integers(0, len(_DICE))
    for frame in range(len(example)):
        if places[frame] < 0:
            continue
        at = int(places[frame])
        part = np.float32(places[frame] - at)
        before, after = pool.energies[at], pool.energies[at + (part > 0)]
        for band in range(_BANDS):
            level = before[band] * (1 - part) + after[band] * part
            if level > 0:
                level += tone[band]
                apart = int(abs(level - example[frame, band]))
                level = max(level, example[frame, band])
                if apart < len(_MEAN_GAIN):
                    die = (die + 1) & (len(_DICE) - 1)
                    level += _MEAN_GAIN[apart] + _RANDOM_GAIN[apart] * _DICE[die]
                example[frame, band] = level


@njit(nogil=True, cache=True)
def _speak(
    example: Frames, speech: Flags, pool: Pool, places: Frames, gain: float, random: Random
) -> None:
    _lay(example, pool, places, _response(gain, random), random)
    for frame in range(len(example)):
        speech[frame] |= places[frame] >= 0 and pool.speech[int(places[frame] + 0.5)]


@njit(nogil=True, cache=True)
def _within(places: Frames, first: int, end: int) -> Frames:
    return np.where((places >= first) & (places <= end - 1), places, -1.0)


@njit(nogil=True, cache=True)
def _continue_room(places: Frames, piece: Indices, random: Random) -> None:
    """Fill what lies beyond a clip's ends with frames from its longer margin."""
    first, start, stop, end = piece
    low, high = (first, start - 3) if start - first > end - stop - 5 else (stop + 8, end)
    if high - low >= 4:
        for frame in range(len(places)):
            if places[frame] < 0:
                places[frame] = low + int(random.random() * (high - low))


@njit(nogil=True, cache=True)
def _add_noise(
    example: Frames, pool: Pool, piece: Indices, loudness: float, random: Random
) -> None:
    first, _, _, end = piece
    places = first + (random.integers(0, end - first) + np.arange(len(example))) % (end - first)
    # A click in a silent recording is not made deafening so as to fill the scene.
    heard = max(20 * np.log10(pool.power[places].mean() + 1e-3), _loudness(pool, first, end) - 12)
    _lay(example, pool, places.astype(np.float64), _response(loudness - heard, random), random)


@njit(nogil=True, cache=True)
def _jumble(
    example: Frames,
    speech: Flags,
    pool: Pool,
    words: Indices,
    span: tuple[int, int],
    loudness: float,
    random: Random,
) -> None:
    """Fill the span with overlapping scraps of words: the users' own voices, saying nothing."""
    tone = _response(loudness, random)
    at, high = span
    while at < high:
        _, start, stop, _ = pool.pieces[words[random.integers(0, len(words))]]
        count = min(random.integers(4, 11), (stop - start + 1) // 2, len(example) - at)
        scrap = np.arange(count) + random.integers(start, stop - count + 1)
        places = np.full(len(example), -1.0)
        places[at : at + count] = scrap if random.random() < 0.6 else scrap[::-1]
        _lay(example, pool, places, tone - np.float32(_loudness(pool, start, stop)), random)
        speech[at : at + count] = True
        at += max(count - 1, 1)


@njit(nogil=True, cache=True)
def _compose(
    example: Frames,
    speech: Flags,
    pool: Pool,
    kind: int,
    pieces: Indices,
    room: int,
    random: Random,
) -> tuple[int, int]:
    """Fill one scene from its main piece, a piece of talk, one of noise, and some words."""
    frames = len(example)
    first, start, stop, end = pool.pieces[pieces[0]]
    loudness = random.uniform(70, 160)  # from -55 to -10 dBFS
    gain = loudness - _loudness(pool, start, stop)
    pace = np.exp(random.normal(0, 0.08))
    if kind == CUT:
        stop = min(start + random.integers(8, 36), end)
        first, end = start, stop
    length = (stop - start) / pace
    latest = frames - TAIL_FRAMES - length
    onset = random.uniform(min(frames - room, latest), latest)
    places = (np.arange(frames) - onset) * pace
    places = _within(stop - 1 - places if kind == REVERSED else start + places, first, end)
    low, high = int(onset), int(onset + length) + 1

    if kind <= REVERSED and random.random() < 0.6:
        _continue_room(places, pool.pieces[pieces[0]], random)
    if kind == JUMBLE:
        low = max(low, 0) if random.random() < 0.7 else 0
        _jumble(example, speech, pool, pieces[3:], (low, high), loudness, random)
    elif kind != NOISE:
        _speak(example, speech, pool, places, gain, random)
    if kind == AMID_TALK:
        first, start, stop, end = pool.pieces[pieces[1]]
        around = _within(start + np.arange(frames) - onset, first, end)
        around[max(low - random.integers(0, 6), 0) : high + random.integers(0, 6)] = -1
        gain = loudness - _loudness(pool, first, end) + random.normal(0, 6)
        _speak(example, speech, pool, around, gain, random)
    if kind == NOISE or random.random() < 0.57:
        below = 0 if kind == NOISE else random.triangular(4, 24, 80)
        _add_noise(example, pool, pool.pieces[pieces[2]], loudness - below, random)

    # A file may be cut right into the word's weak ends, and a louder sound may have gone before.
    if random.random() < 0.25:
        begins = max(low + 2 - int(18 * random.random() ** 2), 0)
        example[:begins] = _NOTHING
        speech[:begins] = False
    elif random.random() < 0.12:
        example[random.integers(0, LEAD_FRAMES - 2)] = example.max() + random.uniform(0, 40)
    if random.random() < 0.25:
        ends = high - 2 + int(11 * random.random() ** 2)
        example[ends:] = _NOTHING
        speech[ends:] = False
    return low, high


@njit(nogil=True, cache=True)
def compose(
    pool: Pool, kinds: Indices, pieces: Indices, frames: int, room: int, random: Random
) -> tuple[NDArray[np.uint8], Flags, Indices]:
    """Scenes' levels, their speech, and where each one's word is: within the last `room` frames."""
    energies = np.empty((len(kinds), frames, _BANDS), np.uint8)
    speech = np.zeros((len(kinds), frames), np.bool_)
    spans = np.empty((len(kinds), 2), np.int64)
    for number in range(len(kinds)):
        example = np.full((frames, _BANDS), _NOTHING, np.float32)
        spans[number] = _compose(
            example, speech[number], pool, kinds[number], pieces[number], room, random
        )
        _finish(example, energies[number], random)
    return energies, speech, spans


@njit(nogil=True, cache=True)
def render(
    pool: Pool,
    places: Frames,
    responses: Frames,
    noise: Indices,
    noise_levels: Frames,
    random: Random,
) -> NDArray[np.uint8]:
    """Scenes whose frames the caller has placed, each with a piece of noise unless that is -1."""
    energies = np.empty((*places.shape, _BANDS), np.uint8)
    for number in range(len(places)):
        example = np.full(energies.shape[1:], _NOTHING, np.float32)
        _lay(example, pool, places[number], responses[number], random)
        if noise[number] >= 0:
            _add_noise(example, pool, pool.pieces[noise[number]], noise_levels[number], random)
        _finish(example, energies[number], random)
    return energies


@njit(nogil=True, cache=True)
def responses(count: int, random: Random) -> Frames:
    """The responses of some microphones."""
    found = np.empty((count, _BANDS), np.float32)
    for number in range(count):
        found[number] = _response(0.0, random)
    return found


@njit(nogil=True, cache=True)
def _finish(example: Frames, energies: NDArray[np.uint8], random: Random) -> None:
    """Add the filters' own rounding, which is all there is in a digital silence."""
    floor = random.uniform(-30, 36)
    die = random.integers(0, len(_DICE))
    unsteady = random.uniform(0, 4)
    for frame in range(len(example)):
        for band in range(_BANDS):
            die = (die + 1) & (len(_DICE) - 1)
            level = max(example[frame, band], floor - band + unsteady * _DICE[die])
            energies[frame, band] = min(max(level + 0.5, 0), 255)
