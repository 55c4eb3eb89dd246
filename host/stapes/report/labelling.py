"""Writes what a ROM heard in each recording as labels that Audacity can import."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from stapes.chip import Event
from stapes.chip.base import closing_samples
from stapes.errors import StapesError
from stapes.rom import Rom
from stapes.rom.model import STEP_SECONDS
from stapes.sound.files import RATE
from stapes.sound.labels import Label, label_bytes
from stapes.storage import write_whole

_TAUGHT_SECONDS = 1.5
_SECONDS_A_WORD = 0.6


def label_paths(named: Sequence[Path], files: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Return the path of each file's labels in `folder`, laid out as the files themselves are.

    `named` holds the files and folders in which `files` were found. The layout starts from those,
    so that adding a recording moves no other's labels. Raise an error if any of the paths exists.
    """
    whole = {file: Path(os.path.abspath(file)) for file in files}
    try:
        top = os.path.commonpath(
            [os.path.abspath(path if path.is_dir() else path.parent) for path in named]
        )
    except ValueError as error:
        raise StapesError("--labels needs all of the recordings on one drive") from error
    places = {file: folder / f"{path.relative_to(top)}.txt" for file, path in whole.items()}
    if taken := next((place for place in places.values() if place.exists()), None):
        raise StapesError(f"{taken} exists, and may have been edited: give --labels a new folder")
    return places


def write_labels(path: Path, rom: Rom, events: Iterable[Event]) -> None:
    """Write a label for each recognised word or sentence.

    The chip reports only the time of its decision, so each label starts as early as its word could
    have begun.
    """
    reach = {word.name: word.longest_steps * STEP_SECONDS for word in rom.model.words}
    labels, before = [], 0.0
    for event in events:
        if event.word and event.slots is not None:
            seconds = closing_samples(rom) / RATE + _SECONDS_A_WORD * len(event.word.split())
            labels.append(Label(max(event.time - seconds, before), event.time, event.word))
        elif event.word:
            seconds = reach.get(event.word, _TAUGHT_SECONDS)
            labels.append(Label(max(event.time - seconds, 0), event.time, event.word))
        before = event.time
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, label_bytes(labels))
