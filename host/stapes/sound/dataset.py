"""Folders of recordings: which word each file holds, and who says it."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

from stapes.errors import StapesError
from stapes.sound.files import SUFFIXES, contents, find_sounds
from stapes.sound.speakers import name_speakers

_NOISE_FOLDER = "_background_noise_"
_HELD_OUT_LISTS = ("validation_list.txt", "testing_list.txt")
TRANSCRIPTS = "transcripts.tsv"


@dataclass(frozen=True)
class Clip:
    """One saying of a word. `speaker` is None where the file's name and folder do not say."""

    path: Path
    word: str
    speaker: str | None


@dataclass(frozen=True)
class Dataset:
    """A folder that holds a folder for each word."""

    words: dict[str, list[Clip]]  # in code point order; an empty folder gives an empty list
    noise: list[Path]
    held_out: frozenset[Path]  # what a Speech Commands download keeps out of training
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


def transcripts(folder: Path, table: Path | None = None) -> dict[Path, str]:
    """What is said in each file that `table` lists, or the folder's own if it has one."""
    table = table or folder / TRANSCRIPTS
    rows = [[_unquoted(cell.strip()) for cell in line.split("\t")] for line in text_lines(table)]
    first, path_at, text_at = 0, 0, 1
    for number, cells in enumerate(rows, 1):
        if {"path", "text"} <= set(headings := [cell.lower() for cell in cells]):
            first, path_at, text_at = number, headings.index("path"), headings.index("text")
            break
    texts: dict[Path, str] = {}
    for number, cells in enumerate(rows[first:], first + 1):
        if not any(cells):
            continue
        if len(cells) <= max(path_at, text_at) or not cells[path_at].lower().endswith(SUFFIXES):
            raise StapesError(
                f"{table}, line {number}, is not a sound file's path, a tab, and what is said: "
                "mend it, or save the table again as tab-separated text"
            )
        path = folder / cells[path_at].replace("\\", "/")
        text = unicodedata.normalize("NFC", " ".join(cells[text_at].split()))
        if texts.setdefault(path, text) != text:
            raise StapesError(
                f"{table}, line {number}, has other words for {cells[path_at]} than an earlier "
                "line has: keep one of the two"
            )
    return texts


def _word(folder: Path) -> str:
    # Python stands a surrogate in for each byte of a name that it cannot decode.
    if any(unicodedata.category(letter) == "Cs" for letter in folder.name):
        raise StapesError(f"the name of {folder} is not UTF-8: rename the folder")
    return unicodedata.normalize("NFC", folder.name.strip())


def _unquoted(cell: str) -> str:
    """A cell without the quotes that a spreadsheet puts round it."""
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell


def text_lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except FileNotFoundError:
        return []
    except UnicodeDecodeError as error:
        raise StapesError(f"{path} is not UTF-8 text: save it again as UTF-8") from error
    except OSError as error:
        raise StapesError(f"cannot read {path}: {error.strerror}") from error
