"""Scans folders of recordings, to find what each file says and who says it."""

import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from stapes.errors import StapesError
from stapes.sound.files import SUFFIXES, contents, find_sounds
from stapes.sound.matching import Recordings
from stapes.sound.speakers import name_speakers
from stapes.sound.tables import Row, read_rows, text_lines

_NOISE_FOLDER = "_background_noise_"
_HELD_OUT_LISTS = ("validation_list.txt", "testing_list.txt")
# A folder's transcript table is the first of these that it has. The last is Common Voice's.
_TABLES = ("transcripts.tsv", "transcripts.csv", "transcripts.txt", "validated.tsv")


@dataclass(frozen=True)
class Clip:
    """One utterance of a word. `speaker` is None if the file's name and folder do not give one."""

    path: Path
    word: str
    speaker: str | None


@dataclass(frozen=True)
class Dataset:
    """The recordings in a folder that has a subfolder for each word."""

    words: dict[str, list[Clip]]  # in code point order; an empty folder gives an empty list
    noise: list[Path]
    held_out: frozenset[Path]  # the files that a Speech Commands download keeps out of training
    loose: list[Path]  # sound files beside the words' folders, which belong to no word

    @property
    def clips(self) -> list[Clip]:
        """Every word's clips."""
        return [clip for clips in self.words.values() for clip in clips]


def scan(folder: Path) -> Dataset:
    """List the recordings in `folder`, without opening them."""
    if not folder.is_dir():
        found = "is a file" if folder.exists() else "does not exist"
        raise StapesError(f"{folder} {found}: give a folder that holds a folder for each word")
    folders, loose = contents(folder)
    files: dict[str, list[tuple[Path, Path]]] = {}
    noise: list[Path] = []
    for child in folders:
        if child.name == _NOISE_FOLDER:
            noise = find_sounds(child)
        else:
            files.setdefault(_word(child), []).extend((child, path) for path in find_sounds(child))
    speakers = name_speakers(files)
    words = {
        word: [Clip(path, word, speakers[path]) for _, path in files[word]]
        for word in sorted(files)
    }
    listed = {
        folder / line.strip() for name in _HELD_OUT_LISTS for line in text_lines(folder / name)
    }
    return Dataset(words, noise, frozenset(listed & speakers.keys()), loose)


def table_of(folder: Path) -> Path:
    """Return the path of the folder's transcript table, or the default path if it has none."""
    try:
        names = {name.lower(): name for name in sorted(os.listdir(folder))}
    except OSError:
        names = {}
    return folder / next((names[name] for name in _TABLES if name in names), _TABLES[0])


def transcripts(folder: Path, table: Path | None = None) -> dict[Path, str]:
    """Return the transcript of each file that `table` lists.

    The default is the folder's table. A line may name a file that no longer exists, but only if
    every existing file has a line.
    """
    table = table or table_of(folder)
    if not (rows := [row._replace(path=row.path.replace("\\", "/")) for row in read_rows(table)]):
        return {}
    recordings = Recordings(folder, (row.path for row in rows))
    texts: dict[Path, str] = {}
    unmatched: list[Row] = []
    for row in rows:
        found = recordings.meant_by(row.path)
        if len(found) > 1:
            raise StapesError(
                f"{table}, line {row.line}: {row.path} could be {found[0]} or {found[1]}. "
                f"Write its whole path from {folder}"
            )
        if not found and not row.path.lower().endswith(SUFFIXES):
            raise StapesError(
                f'{table}, line {row.line}: "{row.path[:80]}" is no sound file in {folder}. Give '
                'a path and then what is said, or head those columns "path" and "text"'
            )
        unmatched += [] if found else [row]
        text = unicodedata.normalize("NFC", " ".join(row.text.split()))
        if texts.setdefault(found[0] if found else folder / row.path, text) != text:
            raise StapesError(
                f"{table}, line {row.line}, has other words for {row.path} than an earlier "
                "line has: keep one of the two"
            )
    if unmatched and (unlisted := recordings.files - texts.keys()):
        row = unmatched[0]
        example = min(unlisted.intersection(recordings.named_like(row.path)) or unlisted)
        raise StapesError(
            f"{table}, line {row.line}: there is no file {row.path}, and "
            f"{example.relative_to(folder).as_posix()} has no line. Write each path from "
            f"{folder}, and remove the lines of files that are gone ({len(unmatched):,} match none)"
        )
    return texts


def _word(folder: Path) -> str:
    # Python substitutes a surrogate for each byte of a name that it cannot decode.
    if any(unicodedata.category(letter) == "Cs" for letter in folder.name):
        raise StapesError(f"the name of {folder} is not UTF-8: rename the folder")
    return unicodedata.normalize("NFC", folder.name.strip())
