"""Plays takes to the engine's matcher, for examples of what a match looks like and what not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recipes.networks.corpus import Recording
from stapes.engine.features import Levels
from stapes.engine.link import EMPTY_TABLE, link
from stapes.engine.model import Model
from stapes.engine.runner import Runner
from stapes.engine.source import abi, layout
from stapes.training import scenes
from stapes.training.pool import PoolBuilder
from stapes.training.takes import SPEEDS, Take

Random = np.random.Generator

RIGHT, OTHER_WORDS, OTHER_VOICE = range(3)
WORD_TAKES, PASSWORD_TAKES = 2, 3


@dataclass(frozen=True)
class Trial:
    """One saying, against each take of some words or passwords."""

    inputs: NDArray[np.uint8]  # the match network's: [entries, takes, inputs]
    kinds: NDArray[np.int64]  # of each entry
    source: str
    words: tuple[str, ...]
    noisy: bool


class Trials:
    def __init__(
        self, model: Model, recordings: Sequence[Recording], noise: Sequence[Sequence[Take]]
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
                    self._teach([self._saying(own, False, random) for own in taught], False)
                    for word, own in said.items():
                        kinds = np.array([RIGHT if w == word else OTHER_WORDS for w in said])
                        for number, piece in enumerate(own[WORD_TAKES:][:4]):
                            noisy = number == 0
                            inputs = self._match(self._saying([piece], noisy, random), False)
                            inputs = inputs.reshape(len(kinds), WORD_TAKES, -1)
                            yield Trial(inputs, kinds, source, (word,), noisy)

    def passwords(self, count: int, random: Random) -> Iterator[Trial]:
        """Everyone enrols one password and says it. Each also says it with a word changed."""
        for number in range(count):
            source, speakers = list(self._takes.items())[number % len(self._takes)]
            people = list(speakers.values())
            shared = sorted(set.intersection(*map(set, people)))
            spare, *words = map(str, random.permutation(shared)[: 1 + random.choice([1, 2, 3, 3, 4])])
            changed = [*words]
            changed[random.integers(len(words))] = spare
            variant = random.integers(len(SPEEDS)) * (random.random() < 0.5)
            takes = [{w: random.permutation(own[w])[:, variant] for w in shared} for own in people]

            def saying(own: dict, text: list[str], take: int, noisy: bool = False) -> Levels:
                return self._saying([own[word][take] for word in text], noisy, random)

            self._teach([saying(own, words, n) for own in takes for n in range(PASSWORD_TAKES)], True)
            for person, own in enumerate(takes):
                noisy = random.random() < 0.1
                kinds = np.where(np.arange(len(takes)) == person, RIGHT, OTHER_VOICE)
                for text in (words, changed):
                    inputs = self._match(saying(own, text, PASSWORD_TAKES, noisy), True)
                    inputs = inputs.reshape(len(kinds), PASSWORD_TAKES, -1)
                    if text is changed:
                        inputs, kinds = inputs[[person]], np.array([OTHER_WORDS])
                    yield Trial(inputs, kinds, source, tuple(words), noisy)

    def _saying(self, pieces: Sequence[int], noisy: bool, random: Random) -> Levels:
        bounds = self._pool.pieces[pieces]
        places = np.concatenate([np.arange(first, end) for first, _, _, end in bounds])
        loudness = random.uniform(90, 150)
        tone = loudness - 20 * np.log10(self._pool.power[places].mean())
        tone += 0.15 * scenes.tones(1, random)
        noise = np.array([random.choice(self._noise) if noisy else -1])
        under = np.array([loudness - random.uniform(25, 50)])
        places = np.pad(places * 1.0, 6, constant_values=-1)[None]
        return scenes.render(self._pool, places, tone.astype(np.float32), noise, under, random)[0]

    def _hear(self, levels: Levels, password: bool) -> bytes:
        """Leaves the saying in the arena, and returns its record."""
        arena = self._runner.arena
        arena[:] = 0
        arena[abi.A_MODE] = abi.MODE_REMAKE_WORD + password
        self._runner.enter(np.zeros(layout.CHUNK_SAMPLES, np.int16))
        for frame in levels:
            arena[abi.A_EVENT] = abi.EVENT_LEVELS
            arena[abi.A_PAYLOAD :][: abi.BANDS] = frame
            self._runner.enter(np.zeros(0, np.int16))
        arena[abi.A_SPEECH] = max(arena[abi.A_SPEECH], 1)
        length = int(arena[abi.A_SPEECH]) + abi.VOICE_WORDS * password
        template = arena[abi.A_TEMPLATE :][: 4 * min(length, abi.TEMPLATE_WORDS)]
        return bytes([0, abi.PASSWORD_SET * password, length, 255]) + template.tobytes()

    def _teach(self, sayings: Sequence[Levels], password: bool) -> None:
        self._count = len(sayings)
        records = b"".join(self._hear(levels, password) for levels in sayings)
        self._runner.put_table(records + EMPTY_TABLE)

    def _match(self, levels: Levels, password: bool) -> NDArray[np.uint8]:
        self._hear(levels, password)
        self._runner.arena[layout.A_USE] = abi.MODE_VERIFY if password else abi.MODE_WORD
        return self._runner.match_inputs(self._count)
