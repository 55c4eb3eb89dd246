"""Matches the paths in a transcript table to the recordings that they refer to."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath

from stapes.names import folded
from stapes.sound.files import SUFFIXES, find_sounds

_Key = tuple[str, ...]


class Recordings:
    """An index of the sound files below a folder, for looking up inexact paths."""

    def __init__(self, folder: Path, listed: Iterable[str]) -> None:
        """`listed` is every path in the table, with forward slashes."""
        self._folder = folder
        self.files = set(find_sounds(folder))
        # A file that one line names exactly cannot be an inexact match for another line.
        self._spare = sorted(self.files - {folder / written for written in listed})

    def meant_by(self, written: str) -> list[Path]:
        """Return the files that best match the path `written`.

        Ideally there is exactly one. The path may differ from the file's in case, in how its
        accents are composed and in its extension. It may also have more or fewer folders in front.
        """
        path = self._folder / written
        if path in self.files:
            return [path]
        if os.path.isfile(path):
            return [self._by_real_path.get(path.resolve(), path)]
        parts = PurePosixPath(folded(written)).parts
        whole, endings = self._indexes
        for key in (parts, _without_extension(parts)):
            longer = (whole[key[at:]] for at in range(1, len(key)) if key[at:] in whole)
            if found := whole.get(key) or endings.get(key) or next(longer, None):
                return found
        return []

    def named_like(self, written: str) -> list[Path]:
        """Return the files that have the same name as `written`, in any folder."""
        return self._indexes[1].get(
            _without_extension(PurePosixPath(folded(written)).parts)[-1:], []
        )

    @cached_property
    def _by_real_path(self) -> dict[Path, Path]:
        return {path.resolve(): path for path in self._spare}

    @cached_property
    def _indexes(self) -> tuple[dict[_Key, list[Path]], dict[_Key, list[Path]]]:
        """Two indexes of the files: by whole path from the folder, and by each tail of it."""
        whole: dict[_Key, list[Path]] = {}
        endings: dict[_Key, list[Path]] = {}
        for path in self._spare:
            parts = tuple(map(folded, path.parts[len(self._folder.parts) :]))
            for key in {parts, _without_extension(parts)}:
                whole.setdefault(key, []).append(path)
                for at in range(len(key)):
                    endings.setdefault(key[at:], []).append(path)
        return whole, endings


def _without_extension(parts: _Key) -> _Key:
    if parts and parts[-1].endswith(SUFFIXES):
        return (*parts[:-1], parts[-1].rpartition(".")[0])
    return parts
