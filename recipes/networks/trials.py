"""Plays takes to the engine's matcher, for examples of what a match looks like and what not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recipes.networks.corpus import Recording
from stapes.frontend.features import LogEnergies
from stapes.rom.link import EMPTY_TABLE, link
from stapes.rom.model import Model
from stapes.rom.runner import Runner
from stapes.toolchain.source import abi, layout, portable
from stapes.training.data import augment
from stapes.training.data.pool import PoolBuilder
from stapes.training.data.segments import SPEEDS, Segment

Random = np.random.Generator

RIGHT, OTHER = range(2)
WORD_TAKES, PASSWORD_TAKES = 2, 3

_UNHEARD = bytes([6, 255]) + bytes(24)
_table = portable("table")


@dataclass(frozen=True)
class Trial:
    """One saying, against each take of some words."""

    inputs: NDArray[np.uint8]  # the match network's: [entries, takes, inputs]
    kinds: NDArray[np.int64]  # of each entry
    source: str
    word: str
    noisy: bool


class Trials:
    def __init__(
        self, model: Model, recordings: Sequence[Recording], noise: Sequence[Sequence[Segment]]
    ) -> None:
        self._runner = Runner(link(model))
        builder = PoolBuilder()
        pieces = builder.add_whole([recording.takes for recording in recordings])
        self._noise = builder.add_whole(noise).ravel()
        self._pool = builder.pool()
        self._takes = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        for recording, own in zip(recordings, pieces, strict=True):
            self._takes[recording.source][recording.speaker][recording.text].append(own)

    def words(self, random: Random) -> Iterator[Trial]:
        """Each speaker teaches all of their words, in each of their voices, and says them again."""
        for source, speakers in self._takes.items():
            for takes in speakers.values():
                for variant in range(len(SPEEDS)):
                    said = {w: random.permutation(own)[:, variant] for w, own in takes.items()}
                    taught = [[piece] for own in said.values() for piece in own[:WORD_TAKES]]
                    self._teach([self._utterance(own, False, random) for own in taught], False)
                    for word, own in said.items():
                        kinds = np.array([RIGHT if w == word else OTHER for w in said])
                        for number, piece in enumerate(own[WORD_TAKES:][:4]):
                            noisy = number == 0
                            inputs = self._match(self._utterance([piece], noisy, random))
                            inputs = inputs.reshape(len(kinds), WORD_TAKES, -1)
                            yield Trial(inputs, kinds, source, word, noisy)

    def passwords(self, count: int, mode: int, random: Random) -> dict[int, list[int]]:
        """Scores by kind. Everyone enrols a password of three words, and all of them try it."""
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
                    found[RIGHT if person == owner else OTHER].append(self._score(said[-1], mode))
        return found

    def _utterance(self, pieces: Sequence[int], noisy: bool, random: Random) -> LogEnergies:
        bounds = self._pool.pieces[list(pieces)]
        places = np.concatenate([np.arange(first, end) for first, _, _, end in bounds])
        loudness = random.uniform(90, 150)
        tone = loudness - 20 * np.log10(self._pool.power[places].mean())
        tone += 0.15 * augment.responses(1, random)
        noise = np.array([random.choice(self._noise) if noisy else -1])
        under = np.array([loudness - random.uniform(25, 50)])
        places = np.pad(places * 1.0, 6, constant_values=-1)[None]
        return augment.render(self._pool, places, tone.astype(np.float32), noise, under, random)[0]

    def _hear(self, energies: LogEnergies, password: bool) -> bytes:
        """Leaves the saying in the arena, and returns its record from its length on."""
        return _table.remake(self._runner.arena.data, self._hush, energies.tobytes(), password)

    def _hush(self, count: int) -> int:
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
        list(_table.replay(self._runner.arena.data, self._hush, energies.tobytes(), mode))
        return self._runner.password_score()
