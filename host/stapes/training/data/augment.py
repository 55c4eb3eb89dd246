"""Makes augmented examples by varying a sound's gain, pace, microphone response and noise.

This works on the log filterbank energies, where it is cheap enough to do afresh for every batch.
They are in steps of 0.5 dB, so a power is 10 ** (energy / 20).
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from stapes.toolchain.source import abi
from stapes.training.data.pool import Indices, Pool

# The kinds of example: a word alone, a word backwards, a short cut of speech, a word amid running
# speech, running speech, noise, a jumble of scraps of words, and a word that has running speech in
# place of a part of it.
ALONE, REVERSED, CUT, AMID_TALK, TALK, NOISE, JUMBLE, SPLICED = range(8)

# These frames come before the network's first input, to let the engine's level follower settle.
LEAD_FRAMES = 40
# The network answers up to this many frames after a word's end.
TAIL_FRAMES = 10
# This share of examples has faint talk behind it, as from a television. Its level lies under the
# speaker's by a triangular distribution with these lowest, likeliest and highest values.
FAINT_TALK, FAINT_TALK_UNDER = 0.2, (20, 44, 76)

_BANDS: int = abi.BANDS
_NOTHING = -1000.0
_DIFFERENCES = np.arange(64) / 20
# What the quieter of two sounds adds to the louder in one band, by the difference between them: the
# mean, and the standard deviation that their random phases cause.
_MEAN_GAIN = (20 * np.log10(1 + 10**-_DIFFERENCES)).astype(np.float32)
_RANDOM_GAIN = (5 * 10 ** (-_DIFFERENCES / 2) / (1 + 10**-_DIFFERENCES)).astype(np.float32)
_NORMALS = np.random.default_rng(0).standard_normal(1 << 14).astype(np.float32)

Frames = NDArray[np.floating]
Flags = NDArray[np.bool_]
Random = np.random.Generator


@njit(nogil=True, cache=True)
def _response(gain: float, random: Random) -> Frames:
    """Draw a random microphone's frequency response, as a gain for each band."""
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
def _mix(example: Frames, pool: Pool, places: Frames, tone: Frames, random: Random) -> None:
    """Mix the pool's sound into an example, with a gain of `tone` in each band.

    `places` gives a fractional frame of the pool for each frame of the example, or -1 for none.
    """
    cursor = random.integers(0, len(_NORMALS))
    for frame in range(len(example)):
        if places[frame] < 0:
            continue
        at = int(places[frame])
        part = np.float32(places[frame] - at)
        before, after = pool.energies[at], pool.energies[at + (part > 0)]
        for band in range(_BANDS):
            energy = before[band] * (1 - part) + after[band] * part
            if energy > 0:
                energy += tone[band]
                apart = int(abs(energy - example[frame, band]))
                energy = max(energy, example[frame, band])
                if apart < len(_MEAN_GAIN):
                    cursor = (cursor + 1) & (len(_NORMALS) - 1)
                    energy += _MEAN_GAIN[apart] + _RANDOM_GAIN[apart] * _NORMALS[cursor]
                example[frame, band] = energy


@njit(nogil=True, cache=True)
def _mix_speech(
    example: Frames, speech: Flags, pool: Pool, places: Frames, gain: float, random: Random
) -> None:
    _mix(example, pool, places, _response(gain, random), random)
    for frame in range(len(example)):
        speech[frame] |= places[frame] >= 0 and pool.speech[int(places[frame] + 0.5)]


@njit(nogil=True, cache=True)
def _within(places: Frames, first: int, end: int) -> Frames:
    return np.where((places >= first) & (places <= end - 1), places, -1.0)


@njit(nogil=True, cache=True)
def _continue_room(places: Frames, piece: Indices, random: Random) -> None:
    """Extend a clip's background noise past its ends, with frames from its longer margin."""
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
    # Limit the gain, so that a click in a silent recording does not become deafening.
    heard = max(20 * np.log10(pool.power[places].mean() + 1e-3), _loudness(pool, first, end) - 12)
    _mix(example, pool, places.astype(np.float64), _response(loudness - heard, random), random)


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
    """Fill the span with overlapping scraps of words, which have the users' voices but no word."""
    tone = _response(loudness, random)
    at, high = span
    while at < high:
        _, start, stop, _ = pool.pieces[words[random.integers(0, len(words))]]
        count = min(random.integers(4, 11), (stop - start + 1) // 2, len(example) - at)
        scrap = np.arange(count) + random.integers(start, stop - count + 1)
        places = np.full(len(example), -1.0)
        places[at : at + count] = scrap if random.random() < 0.6 else scrap[::-1]
        _mix(example, pool, places, tone - np.float32(_loudness(pool, start, stop)), random)
        speech[at : at + count] = True
        at += max(count - 1, 1)


@njit(nogil=True, cache=True)
def _gap(low: int, high: int, frames: int, random: Random) -> tuple[int, int]:
    """Choose 35 to 60% of a word's frames. At either end of it, the gap runs on to the edge."""
    count = int((high - low) * random.uniform(0.35, 0.6))
    start = int(random.integers(low - count, high))
    if start <= low:
        return 0, max(low + count, 0)
    if start + count >= high - 2:
        return max(high - count, 0), frames
    return max(start, 0), max(start + count, 0)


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
    """Fill one example, and return the span of frames that its word takes.

    `pieces` holds the main piece, a piece of running speech, one of noise, and then some words.
    """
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
    first, start, _, end = pool.pieces[pieces[1]]
    talk = _within(start + np.arange(frames) - onset, first, end)
    talk_gain = loudness - _loudness(pool, first, end)

    if kind <= REVERSED and random.random() < 0.6:
        _continue_room(places, pool.pieces[pieces[0]], random)
    if kind == SPLICED:
        gap = _gap(low, high, frames, random)
        places[gap[0] : gap[1]] = -1
        inserted = np.full(frames, -1.0)
        inserted[gap[0] : gap[1]] = talk[gap[0] : gap[1]]
        _mix_speech(example, speech, pool, inserted, talk_gain, random)
    if kind == JUMBLE:
        low = max(low, 0) if random.random() < 0.7 else 0
        _jumble(example, speech, pool, pieces[3:], (low, high), loudness, random)
    elif kind != NOISE:
        _mix_speech(example, speech, pool, places, gain, random)
    if kind == AMID_TALK:
        talk[max(low - random.integers(0, 6), 0) : high + random.integers(0, 6)] = -1
        _mix_speech(example, speech, pool, talk, talk_gain + random.normal(0, 6), random)
    if kind <= CUT and random.random() < FAINT_TALK:
        gain = talk_gain - random.triangular(*FAINT_TALK_UNDER)
        # Until the speaker begins, the level follower lifts the talk, so it counts as speech.
        talking = np.zeros(frames, np.bool_)
        _mix_speech(example, talking, pool, talk, gain, random)
        speech[: max(low, 0)] |= talking[: max(low, 0)]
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
    """Make an augmented example of each of `kinds`.

    Returns their log filterbank energies, their voice activity, and the span of each one's word,
    which lies within the last `room` frames if it fits there.
    """
    energies = np.empty((len(kinds), frames, _BANDS), np.uint8)
    speech = np.zeros((len(kinds), frames), np.bool_)
    spans = np.empty((len(kinds), 2), np.int64)
    for number in range(len(kinds)):
        example = np.full((frames, _BANDS), _NOTHING, np.float32)
        spans[number] = _compose(
            example, speech[number], pool, kinds[number], pieces[number], room, random
        )
        _add_floor(example, energies[number], random)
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
    """Make augmented examples from frames of the pool that the caller has placed.

    Each is mixed with its piece of `noise`, unless that is -1.
    """
    energies = np.empty((*places.shape, _BANDS), np.uint8)
    for number in range(len(places)):
        example = np.full(energies.shape[1:], _NOTHING, np.float32)
        _mix(example, pool, places[number], responses[number], random)
        if noise[number] >= 0:
            _add_noise(example, pool, pool.pieces[noise[number]], noise_levels[number], random)
        _add_floor(example, energies[number], random)
    return energies


@njit(nogil=True, cache=True)
def responses(count: int, random: Random) -> Frames:
    """Draw the frequency responses of `count` random microphones."""
    found = np.empty((count, _BANDS), np.float32)
    for number in range(count):
        found[number] = _response(0.0, random)
    return found


@njit(nogil=True, cache=True)
def _add_floor(example: Frames, energies: NDArray[np.uint8], random: Random) -> None:
    """Add the filterbank's rounding noise, which is all that digital silence has, and quantize."""
    floor = random.uniform(-30, 36)
    cursor = random.integers(0, len(_NORMALS))
    unsteady = random.uniform(0, 4)
    for frame in range(len(example)):
        for band in range(_BANDS):
            cursor = (cursor + 1) & (len(_NORMALS) - 1)
            energy = max(example[frame, band], floor - band + unsteady * _NORMALS[cursor])
            energies[frame, band] = min(max(energy + 0.5, 0), 255)
