"""Prompts for words, and saves good takes in the folders that training reads."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from stapes.board.booth import Booth
from stapes.chip.base import Samples
from stapes.chip.wire.live import Block
from stapes.errors import StapesError
from stapes.names import folded
from stapes.sound.files import wav_bytes
from stapes.storage import write_whole

_MAX_REFUSALS = 5
_MAX_NAME_BYTES = 200
# Matches names that are invalid on some system to which the folders might be copied.
_UNFIT = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)


@dataclass(frozen=True)
class Prompt:
    word: str
    take: int


@dataclass(frozen=True)
class Saved:
    path: Path


@dataclass(frozen=True)
class Refused:
    fault: str


class Session:
    """Records takes as WORD/SPEAKER/NUMBER.wav below `folder`, numbered after any already there."""

    def __init__(self, folder: Path, words: Sequence[str], speaker: str, takes: int) -> None:
        if takes < 1:
            raise StapesError(f"cannot record {takes} takes: ask for one or more")
        names = [_name("word", word) for word in words if word.strip()]
        self.words = list({folded(name): name for name in names}.values())
        if not self.words:
            raise StapesError('there are no words to record: give --words "on,off"')
        if folder.exists() and not folder.is_dir():
            raise StapesError(f"{folder} is a file: give a folder to record into")
        self.takes = takes
        self._folder = folder
        self._speaker = _name("speaker", speaker)

    def record(self, blocks: Iterator[Block]) -> Iterator[Prompt | Saved | Refused]:
        """Record every take, and yield each prompt and its outcome.

        The words take turns, because a word that is said ten times in a row hardly varies.
        """
        booth = Booth(blocks)
        for number, word in itertools.product(range(1, self.takes + 1), self.words):
            for _ in range(_MAX_REFUSALS):
                yield Prompt(word, number)
                take = booth.take()
                if take.fault is None:
                    yield Saved(self._save(word, take.samples))
                    break
                yield Refused(take.fault)
            else:
                raise StapesError(
                    f"{_MAX_REFUSALS} takes in a row were refused, and the earlier ones are "
                    "saved. For a board's microphone, stapes doctor can tell why"
                )

    def _save(self, word: str, samples: Samples) -> Path:
        folder = _child(_child(self._folder, word), self._speaker)
        folder.mkdir(parents=True, exist_ok=True)
        used = [int(path.stem) for path in folder.iterdir() if path.stem.isdecimal()]
        number = max(used, default=0)
        while True:
            number += 1
            path = folder / f"{number:03}.wav"
            try:
                path.touch(exist_ok=False)  # Claim the name, in case another run wants it.
            except FileExistsError:
                continue
            try:
                write_whole(path, wav_bytes(samples))
            except BaseException:
                path.unlink()
                raise
            return path


def _name(what: str, text: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(text.split()))
    too_long = len(name.encode(errors="replace")) > _MAX_NAME_BYTES
    if not name or too_long or _UNFIT.search(name):
        raise StapesError(f"the {what} {text!r} cannot be a folder's name: use letters and spaces")
    return name


def _child(folder: Path, name: str) -> Path:
    """Return the subfolder `name`, reusing one that differs only in case or composition."""
    existing = folder.iterdir() if folder.is_dir() else ()
    return next((path for path in existing if folded(path.name) == folded(name)), folder / name)
