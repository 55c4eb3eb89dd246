"""Simulates the living rooms that ship for `stapes eval --room`, by the image source method."""

import numpy as np
from numpy.typing import NDArray

from stapes.sound.files import RATE, wav_bytes
from stapes.sound.living_room import RESPONSE_SAMPLES, ROOMS
from stapes.storage import write_whole

_COUNT = 12
_DISTANCES_M, _DECAYS_S = (1, 3), (0.3, 0.6)
_SMALLEST_M, _LARGEST_M = (4, 3.5, 2.4), (7, 5.5, 3)
_FROM_WALLS_M = 0.5
_MOUTH_HEIGHTS_M, _MICROPHONE_HEIGHTS_M = (1.1, 1.7), (0.6, 1.2)
_HIGHEST_ORDER = 60
_CORRECTIONS, _MEASURED_DB = 4, 20


def response(distance_m: float, decay_s: float, random: np.random.Generator) -> NDArray[np.float64]:
    """The impulse response of a shoebox room, from a mouth to a microphone at that distance."""
    import pyroomacoustics as pra  # pyright: ignore[reportMissingImports]

    size = random.uniform(_SMALLEST_M, _LARGEST_M)
    places = random.uniform(_FROM_WALLS_M, size - _FROM_WALLS_M, (2, 10_000, 3))
    places[0, :, 2] = random.uniform(*_MOUTH_HEIGHTS_M)
    places[1, :, 2] = random.uniform(*_MICROPHONE_HEIGHTS_M)
    chosen = np.abs(np.linalg.norm(places[0] - places[1], axis=1) - distance_m).argmin()
    asked_s, found = decay_s, np.zeros(0)
    # Sabine's formula is only a guide to the decay, so the walls are corrected by what is measured.
    for _ in range(_CORRECTIONS):
        absorption, order = pra.inverse_sabine(asked_s, size)
        walls = pra.Material(absorption)
        room = pra.ShoeBox(size, RATE, materials=walls, max_order=min(order, _HIGHEST_ORDER))
        room.add_source(places[0, chosen])
        room.add_microphone(places[1, chosen])
        room.compute_rir()
        found = np.pad(room.rir[0][0], (0, RESPONSE_SAMPLES))[:RESPONSE_SAMPLES]  # pyright: ignore
        asked_s *= decay_s / pra.experimental.measure_rt60(found, RATE, _MEASURED_DB)
    return found / np.abs(found).max()


if __name__ == "__main__":
    random = np.random.default_rng(0)
    distances, decays = np.linspace(*_DISTANCES_M, _COUNT), np.linspace(*_DECAYS_S, _COUNT)
    pairs = zip(distances, random.permutation(decays), strict=True)
    responses = np.concatenate([response(*pair, random) for pair in pairs])
    write_whole(ROOMS, wav_bytes(np.round(32767 * responses).astype(np.int16)))
