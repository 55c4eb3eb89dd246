"""Chooses how a chip is measured on a folder, for `stapes eval` and the pytest fixture alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from stapes.chip import Chip
from stapes.chip.base import tuning
from stapes.errors import StapesError
from stapes.report import room
from stapes.report.evaluation import Evaluation, evaluate
from stapes.report.room import Room
from stapes.report.selection import select, select_sentences
from stapes.report.sentences import evaluate_sentences
from stapes.report.spotting import Spotting, evaluate_spotting, unsaid
from stapes.sound.dataset import table_of, transcripts


class Plan:
    """An evaluation whose files have been chosen, and which is ready to run.

    It measures sentences, keyword spotting or isolated words, depending on the ROM, the chip's mode
    and the folder. `table` is a transcript file to use in place of the folder's own.
    """

    def __init__(
        self, chip: Chip, folder: Path, others: Sequence[Path] = (), table: Path | None = None
    ) -> None:
        rom, spotting = chip.rom, chip.mode == "spot"
        if chip.mode == tuning.VERIFY:
            raise StapesError("eval measures words: try passwords with stapes verify")
        if table and not rom.grammars:
            raise StapesError(
                f"transcripts measure a grammar, and {rom.name} has none: leave {table} out, and "
                "give a folder that holds a folder for each word"
            )
        words = [word for word in rom.words if word not in rom.grammars]
        self._chip = chip
        self._of_sentences = bool(
            rom.grammars and (table or not words or table_of(folder).exists())
        )
        self.chosen = (
            select_sentences(folder, table or table_of(folder), others)
            if self._of_sentences
            else select(words, folder, others, spotting)
        )
        places = [place for place in (folder, *others) if spotting and place.is_dir()]
        self._said = {path: text for place in places for path, text in transcripts(place).items()}

    def room_plays(self, plain: Evaluation) -> int:
        """The number of times that `run_room` will play a file."""
        return len(room.chosen_clips(self.chosen.clips, plain)) * (1 + len(self._conditions))

    def run_room(self, plain: Evaluation, advance: Callable[[], object] = lambda: None) -> Room:
        """Play the clips again in each of a living room's conditions. `plain` is from `run`."""
        clips = room.chosen_clips(self.chosen.clips, plain)
        measure = evaluate_sentences if self._of_sentences else evaluate
        return room.evaluate_room(
            partial(measure, self._chip, clips, (), advance), self._conditions
        )

    @cached_property
    def _conditions(self) -> list[room.Condition]:
        return room.shipped_conditions()

    def run(
        self, advance: Callable[[], object] = lambda: None
    ) -> tuple[Evaluation, Spotting | None]:
        """Play the files and return the evaluation, and in spot mode the results by sensitivity.

        `advance` is called after each file.
        """
        chip, clips, others = self._chip, self.chosen.clips, self.chosen.others
        if self._of_sentences:
            result = evaluate_sentences(chip, clips, others, advance)
            return replace(result, others=unsaid(result.others, self._said)), None
        if chip.mode == "spot":
            spotting = evaluate_spotting(chip, clips, others, self._said, advance)
            return spotting.result, spotting
        return evaluate(chip, clips, others, advance), None
