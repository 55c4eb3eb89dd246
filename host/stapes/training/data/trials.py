"""Generated speech that is kept out of training, set in rooms, to measure the new model on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stapes.frontend.features import LogEnergies
from stapes.sound.files import RATE
from stapes.training.data import augment
from stapes.training.data.generated import GeneratedSpeech
from stapes.training.data.pool import Indices, Pool, PoolBuilder
from stapes.training.data.segments import FRAME, Segment

_STRETCH_FRAMES = 500  # of talk that share a level, a microphone and a noise
_NOISE_ALONE_ONE_IN = 8  # such stretches
_CLOSING_FRAMES = RATE // FRAME


@dataclass(frozen=True)
class Trials:
    """Log filterbank energies to play to the engine."""

    talk: LogEnergies  # a long run of other talk and noise
    labels: Indices  # the number of the word that each of `alone` and of `amid_talk` says
    alone: Sequence[LogEnergies]
    amid_talk: Sequence[LogEnergies]
    remarks: Sequence[LogEnergies]  # other words, each by itself
    near_misses: Sequence[LogEnergies]

    @property
    def talk_hours(self) -> float:
        return len(self.talk) * FRAME / RATE / 3600


def trials_of(
    held: GeneratedSpeech, noises: Sequence[Sequence[Segment]], random: np.random.Generator
) -> Trials:
    builder = PoolBuilder()
    talk = builder.add_whole(held.talk).ravel()
    noise = builder.add_whole(noises).ravel()
    spoken = held.words, held.remarks, held.near_misses
    words, remarks, near_misses = (builder.add_whole(own).ravel() for own in spoken)
    pool = builder.pool()

    def examples(kind: int, pieces: Indices) -> list[LogEnergies]:
        if not len(pieces):
            return []
        _, starts, stops, _ = pool.pieces[pieces].T
        room = int(1.3 * (stops - starts).max()) + augment.TAIL_FRAMES
        around = [random.choice(own, len(pieces)) for own in (talk, noise)]
        chosen, kinds = np.column_stack([pieces, *around]), np.full(len(pieces), kind)
        energies = augment.compose(pool, kinds, chosen, augment.LEAD_FRAMES + room, room, random)[0]
        return list(np.pad(energies, ((0, 0), (0, _CLOSING_FRAMES), (0, 0))))

    return Trials(
        _running(pool, int(pool.pieces[talk[-1], -1]), noise, random),
        held.labels,
        examples(augment.ALONE, words),
        examples(augment.AMID_TALK, words),
        examples(augment.ALONE, remarks),
        examples(augment.ALONE, near_misses),
    )


def _running(pool: Pool, frames: int, noise: Indices, random: np.random.Generator) -> LogEnergies:
    """The pool's first `frames` end to end, half of them over noise, and some noise alone."""
    places = np.arange(frames - frames % _STRETCH_FRAMES).reshape(-1, _STRETCH_FRAMES)
    own = 20 * np.log10(pool.power[places].mean(1))
    extra = len(places) // _NOISE_ALONE_ONE_IN
    places = np.pad(places.astype(float), ((0, extra), (0, 0)), constant_values=-1)
    count, is_talk = len(places), places[:, 0] >= 0
    loudness = random.uniform(90, 150, count)
    gains = (loudness - np.pad(own, (0, extra)))[:, None] + augment.responses(count, random)
    noises = np.where(is_talk & (random.random(count) < 0.5), -1, random.choice(noise, count))
    under = loudness - is_talk * random.uniform(20, 60, count)
    energies = augment.render(pool, places, gains.astype(np.float32), noises, under, random)
    return np.concatenate(energies)
