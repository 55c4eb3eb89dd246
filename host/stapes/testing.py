"""The pytest fixtures `stapes_chip` and `stapes_board`, which are installed with Stapes.

Pytest imports this module in every run of every project, so the rest of Stapes is imported only
when a test asks for one of the fixtures.
"""

from __future__ import annotations

import faulthandler
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from stapes.board.emulated import EmulatedBoard
    from stapes.chip import Chip, Event
    from stapes.report.evaluation import Evaluation
    from stapes.sound.files import Samples


class ChipUnderTest:
    """A chip with helpers for tests. It is reset before each sound that it is given."""

    def __init__(self, chip: Chip) -> None:
        self.chip = chip

    def events(self, sound: str | Path | Samples) -> list[Event]:
        """Return every event for a sound file, or for int16 samples at 16 kHz."""
        from stapes.sound.files import stream

        blocks = stream(Path(sound)) if isinstance(sound, str | Path) else [sound]
        return list(self.chip.listen(blocks))

    def words(self, sound: str | Path | Samples) -> list[str]:
        """Return the words recognised in the sound. Under a grammar, each item is a sentence."""
        return [event.word for event in self.events(sound) if event.word is not None]

    def slots(self, sound: str | Path | Samples) -> list[dict]:
        """Return the slots of each sentence that is recognised in the sound."""
        from stapes.report.sentences import slots_heard

        return slots_heard(self.events(sound))

    def check(
        self,
        folder: str | Path,
        other: str | Path | Sequence[str | Path] = (),
        transcripts: str | Path | None = None,
        **limits: float,
    ) -> Evaluation:
        """Evaluate the ROM as `stapes eval` does, and fail the test if that command would fail."""
        __tracebackhide__ = True
        from stapes.report.limits import Limits
        from stapes.report.plan import Plan
        from stapes.report.summary import worst_files

        required = Limits(**limits)
        others = [Path(path) for path in ([other] if isinstance(other, str | Path) else other)]
        plan = Plan(self.chip, Path(folder), others, Path(transcripts) if transcripts else None)
        for note in plan.chosen.notes:
            print(note)
        result, _ = plan.run()
        if breaches := required.breaches(result):
            pytest.fail("\n".join(breaches + worst_files(result)))
        return result


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("stapes").addoption(
        "--stapes-on",
        metavar="PLACE",
        default="emulator",
        help="where stapes_chip runs a ROM: emulator (the default; it enforces the budget), pc "
        "or board",
    )
    parser.getgroup("stapes").addoption(
        "--stapes-port",
        metavar="PORT",
        default="emulator",
        help="the board for --stapes-on board: a device, a URL, or emulator (the default)",
    )


@pytest.fixture
def stapes_chip(request: pytest.FixtureRequest) -> Iterator[Callable[..., ChipUnderTest]]:
    """Provide a function that opens a chip from a ROM file or the name of a shipped ROM.

    The chip stays open until the test ends.
    """
    from stapes.board.connect import BOARD, connect
    from stapes.chip import open_chip
    from stapes.chip.wire.chip import BoardChip
    from stapes.rom import load

    if sys.platform == "win32":
        # Unicorn raises access violations on purpose there, and pytest would print each as a crash.
        faulthandler.disable()
    with ExitStack() as opened:

        def start(rom: str | Path, on: str | None = None) -> ChipUnderTest:
            place = on or str(request.config.getoption("--stapes-on"))
            loaded = load(rom)
            if place == BOARD:
                port = str(request.config.getoption("--stapes-port"))
                chip = BoardChip(loaded, connect(port, rom=loaded).module)
            else:
                chip = open_chip(loaded, place)
            return ChipUnderTest(opened.enter_context(chip))

        yield start


@pytest.fixture
def stapes_board() -> Callable[..., EmulatedBoard]:
    """Provide `stapes.board.emulated.start_board`, which starts a whole emulated Pico.

    The test fails if MicroPython's image is missing and cannot be downloaded.
    """
    from stapes.board.emulated import start_board

    return start_board
