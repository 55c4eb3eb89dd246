"""Reads and writes Audacity label files, whose lines are a start, an end and a text."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from stapes.errors import StapesError
from stapes.sound.tables import text_lines

MAX_FILE_BYTES = 4 * 1024 * 1024


@dataclass(frozen=True)
class Label:
    start: float
    end: float
    text: str


def beside(sound: Path) -> list[Label]:
    """Return the labels of a recording. For talk.wav they come from talk.wav.txt or talk.txt."""
    names = (sound.with_name(f"{sound.name}.txt"), sound.with_suffix(".txt"))
    return next((read_labels(path) for path in names if path.is_file()), [])


def read_labels(path: Path) -> list[Label]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise StapesError(
            f"{path} is too large for labels, which may take {MAX_FILE_BYTES:,} bytes"
        )
    labels = []
    for number, line in enumerate(text_lines(path), 1):
        # Audacity puts a label's frequency range on a line that starts with a backslash.
        if not line.strip() or line.startswith("\\"):
            continue
        # A spreadsheet may group thousands with a no-break space, as in 1 200,5.
        ungrouped = re.sub(r"(?<=\d)[\xa0\u202f](?=\d{3})", "", line)
        cells = [cell.strip('"') for cell in ungrouped.split()]
        try:
            start, end = (float(cell.replace(",", ".")) for cell in cells[:2])
        except ValueError:
            start = end = math.nan
        if not 0 <= start <= end < math.inf:
            raise StapesError(
                f"{path}, line {number}, is not an Audacity label: write its start and end in "
                "seconds and then the word, or move the file away from the recording"
            )
        labels.append(Label(start, end, " ".join(cells[2:]).strip()))
    return labels


def label_bytes(labels: Iterable[Label]) -> bytes:
    return "".join(f"{one.start:.3f}\t{one.end:.3f}\t{one.text}\n" for one in labels).encode()
