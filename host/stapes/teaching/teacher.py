"""Teaches a ROM one take at a time, by running the firmware's own code on the PC engine."""

from typing import Any

import numpy as np

from stapes.chip.base import CLOSING_SAMPLES, PASSWORD_CLOSING_SAMPLES, Samples, check_samples
from stapes.errors import StapesError
from stapes.names import spelling
from stapes.rom import Rom
from stapes.rom.link import EMPTY_TABLE
from stapes.rom.runner import Runner
from stapes.rom.takes import checked_name
from stapes.teaching.roms import usual_set
from stapes.toolchain.source import abi, portable

_LOG_UNITS_PER_OCTAVE = 12


class JudgedTake:
    """The utterance that was cut from a recording, and whether a board would accept it as a take.

    `energies` holds its log filterbank energies, and is empty if no utterance was found.
    """

    def __init__(self, energies: bytes, refusal: Any, others: int = 0) -> None:  # noqa: ANN401
        self.energies = energies
        self.reason: str | None = refusal and refusal.reason  # why a board would refuse it
        self.verdict: int = refusal.number if refusal else abi.TAKE_GOOD
        # the same reason, with advice for the user
        self.doubt: str | None = refusal and str(refusal)
        self.others = others  # how many other sounds in the recording are nearly as strong


class RomTeacher:
    """Judges and collects takes for a ROM. `rom` is the ROM with every take kept so far."""

    def __init__(self, rom: Rom) -> None:
        if not rom.model.teaching:
            raise StapesError(f"{rom.name} cannot be taught: name a new file, or another ROM")
        self._start = rom
        self._runner = Runner(rom.linked)
        self.taught = rom.taught()

    @property
    def rom(self) -> Rom:
        return self._start.holding(self.taught.entries)

    def name(self, typed: str) -> str:
        """Return the known name that differs from `typed` only in case or separators, if any.

        Otherwise return `typed` itself, after checking that it is a valid name.
        """
        name = checked_name(typed)
        known = [*self.taught.header.words, *(entry.name for entry in self.taught.entries)]
        alike = (other for other in known if spelling(other) == spelling(name))
        return name if name in known else next(alike, name)

    def hear(
        self, name: str, samples: Samples, word_set: str | None = None, password: bool = False
    ) -> JudgedTake:
        """Judge a recording as a take of `name`, without keeping it."""
        self.taught.check(name, password)
        place = self._set(name, word_set)
        # An empty template table makes the same file always give the same filterbank energies.
        utterances, cutter = self._play(name, samples, password, EMPTY_TABLE, 0)
        if not utterances:
            return JudgedTake(b"", cutter.no_take())
        utterance = max(utterances, key=_strength)
        rivals = [
            one for one in utterances if not one.brief and 2 * _weight(one) > _weight(utterance)
        ]
        table, number = bytes(self.taught.table.content), self._start.sets.index(place)
        judged = self._play(name, samples, password, table, number)[0] or utterances
        return JudgedTake(
            utterance.energies, max(judged, key=_strength).refusal, max(len(rivals) - 1, 0)
        )

    def keep(
        self, name: str, take: JudgedTake, word_set: str | None = None, password: bool = False
    ) -> None:
        """Add a take that `hear` returned to the word or password `name`."""
        self.taught.add(name, self._set(name, word_set), password, take.energies)

    def _set(self, name: str, wanted: str | None) -> str:
        sets = self._start.sets
        if wanted is not None and wanted not in sets:
            raise StapesError(
                f'{self._start.name} has no set "{wanted}": choose from {", ".join(sets)}'
            )
        if wanted is None and (entry := self.taught.find(name)):
            return sets[self.taught.header.set_number(entry.set)]
        return wanted or usual_set(self._start.model)

    def _play(
        self, name: str, samples: Samples, password: bool, table: bytes, set_number: int
    ) -> tuple[list[Any], Any]:
        """Run the engine over the samples, and return the utterances found and their cutter."""
        check_samples(samples)
        closing = PASSWORD_CLOSING_SAMPLES if password else CLOSING_SAMPLES
        samples = np.pad(samples, (0, closing), "edge" if len(samples) else "constant")
        runner, known = self._runner, self.taught.table
        runner.put_table(table)
        runner.arena[:] = 0
        runner.arena[abi.A_ENTER] = set_number and set_number + 1
        names = [*self.taught.header.words, *known.words, *known.passwords]
        cutter = portable("take_cutter").TakeCutter(runner.arena.data, names, name, password)
        utterances = []
        while len(samples):
            samples = samples[runner.enter(samples) :]
            if heard := cutter.note():
                utterances.append(heard)
        return utterances, cutter


def _weight(utterance: Any) -> float:  # noqa: ANN401
    """Return the sum of the utterance's frame amplitudes.

    A click is too short to score highly, and a breath is too weak.
    """
    loudest = np.frombuffer(utterance.energies, np.uint8).reshape(-1, abi.BANDS).max(axis=1)
    return float(np.exp2(loudest / _LOG_UNITS_PER_OCTAVE).sum())


def _strength(utterance: Any) -> tuple[bool, float]:  # noqa: ANN401
    """Return a sort key that prefers an utterance that is long enough, and then the heaviest."""
    return not utterance.brief, _weight(utterance)
