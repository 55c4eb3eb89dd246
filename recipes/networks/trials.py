"""Teaches the integer engine held-out speakers' words, and records target and non-target trials."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recipes.networks.features import Features
from recipes.networks.manifest import TAUGHT_SOURCES
from stapes.errors import StapesError
from stapes.frontend.features import LogEnergies
from stapes.rom.link import EMPTY_TABLE, link
from stapes.rom.model import Model
from stapes.rom.runner import Runner
from stapes.toolchain.source import abi, layout, portable
from stapes.training.data import augment
from stapes.training.data.pool import PoolBuilder
from stapes.training.data.segments import SPEEDS

Random = np.random.Generator

TARGET, NON_TARGET = range(2)
WORD_TAKES, PASSWORD_TAKES = 2, 3

_UNHEARD = bytes([6, 255]) + bytes(24)  # the record of a take in which the engine found no speech
_table = portable("table")


@dataclass(frozen=True)
class Trial:
    """One utterance, compared with each take of each of its speaker's words."""

    inputs: NDArray[np.uint8]  # the matcher's, as [words, takes, inputs]
    kinds: NDArray[np.int64]  # TARGET or NON_TARGET, for each word
    word: str
    noisy: bool


class Trials:
    """Plays the held-out speakers of the taught words to a model that can be taught."""

    def __init__(self, model: Model, data: Features) -> None:
        recordings = [
            r for r in data.speech if r.entry.source in TAUGHT_SOURCES and r.entry.held_out
        ]
        if not recordings:
            raise StapesError(
                f"the corpus has no held-out speaker in {' or '.join(TAUGHT_SOURCES)}"
            )
        self._runner = Runner(link(model))
        builder = PoolBuilder()
        pieces = builder.add_whole([recording.variants for recording in recordings])
        self._noise = builder.add_whole(data.noise).ravel()
        self._pool = builder.pool()
        self._takes = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        for recording, own in zip(recordings, pieces, strict=True):
            entry = recording.entry
            self._takes[entry.source][entry.speaker][entry.text].append(own)

    def words(self, random: Random) -> Iterator[Trial]:
        """Each speaker teaches all of their words, at each of the speeds, and says them again."""
        for speakers in self._takes.values():
            for takes in speakers.values():
                for variant in range(len(SPEEDS)):
                    said = {w: random.permutation(own)[:, variant] for w, own in takes.items()}
                    taught = [[piece] for own in said.values() for piece in own[:WORD_TAKES]]
                    self._teach([self._utterance(own, False, random) for own in taught], False)
                    for word, own in said.items():
                        kinds = np.array([TARGET if w == word else NON_TARGET for w in said])
                        for number, piece in enumerate(own[WORD_TAKES:][:4]):
                            noisy = number == 0
                            inputs = self._match(self._utterance([piece], noisy, random))
                            inputs = inputs.reshape(len(kinds), WORD_TAKES, -1)
                            yield Trial(inputs, kinds, word, noisy)

    def passwords(self, count: int, mode: int, random: Random) -> dict[int, list[int]]:
        """Scores by kind of trial. Each speaker enrols the same three words, and all try them."""
        found = defaultdict(list)
        for number in range(count):
            people = list(list(self._takes.values())[number % len(self._takes)].values())
            shared = sorted(set.intersection(*map(set, people)))
            words = [shared[at] for at in random.permutation(len(shared))]
            variant = random.integers(len(SPEEDS)) * (random.random() < 0.3)
            utterances = [
                [self._utterance(pieces, False, random) for pieces in zip(*takes, strict=True)]
                for takes in (
                    [random.permutation(own[word])[:4, variant] for word in words[:3]]
                    for own in people
                )
            ]
            for owner, own in enumerate(utterances):
                self._teach(own[: PASSWORD_TAKES if mode == abi.MODE_VERIFY else 1], True)
                for person, said in enumerate(utterances):
                    found[TARGET if person == owner else NON_TARGET].append(
                        self._score(said[-1], mode)
                    )
        return found

    def _utterance(self, pieces: Sequence[int], noisy: bool, random: Random) -> LogEnergies:
        bounds = self._pool.pieces[list(pieces)]
        places = np.concatenate([np.arange(first, end) for first, _, _, end in bounds])
        loudness = random.uniform(90, 150)
        gains = loudness - 20 * np.log10(self._pool.power[places].mean())
        gains += 0.15 * augment.responses(1, random)
        noise = np.array([random.choice(self._noise) if noisy else -1])
        under = np.array([loudness - random.uniform(25, 50)])
        places = np.pad(places * 1.0, 6, constant_values=-1)[None]
        return augment.render(self._pool, places, gains.astype(np.float32), noise, under, random)[0]

    def _hear(self, energies: LogEnergies, password: bool) -> bytes:
        """Leave the utterance in the arena, and return its record from its length on."""
        return _table.remake(
            self._runner.arena.data, self._feed_silence, energies.tobytes(), password
        )

    def _feed_silence(self, count: int) -> int:
        return self._runner.enter(np.zeros(count, np.int16))

    def _teach(self, utterances: Sequence[LogEnergies], password: bool) -> None:
        self._count = len(utterances)
        head = bytes([0, abi.PASSWORD_SET * password])
        records = (self._hear(energies, password) or _UNHEARD for energies in utterances)
        self._runner.put_table(b"".join(head + record for record in records) + EMPTY_TABLE)

    def _match(self, energies: LogEnergies) -> NDArray[np.uint8]:
        self._hear(energies, False)
        arena = self._runner.arena
        arena[layout.A_ACTIVE_MODE], arena[abi.A_SPEECH] = (
            abi.MODE_WORD,
            max(arena[abi.A_SPEECH], 1),
        )
        return self._runner.match_inputs(self._count)

    def _score(self, energies: LogEnergies, mode: int) -> int:
        list(_table.replay(self._runner.arena.data, self._feed_silence, energies.tobytes(), mode))
        return self._runner.password_score()
