"""A ROM by its name or path. A ROM file is the image, and then any takes that were taught."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from stapes.errors import StapesError
from stapes.paths import DATA
from stapes.rom import takes
from stapes.rom.link import Linked, link
from stapes.rom.model import MODES, Model
from stapes.rom.parse import BadRomError, parse
from stapes.rom.shrink import shrunk
from stapes.rom.symbols import Sentence, parse_text
from stapes.storage import FileKind, require_replaceable, write_whole
from stapes.toolchain.source import abi, portable

ROM_FILE = FileKind("a ROM", "words.rom", abi.MAGIC)


@dataclass(frozen=True, eq=False)
class Rom:
    """A model, linked with this release's code. The code in a ROM file is never run."""

    name: str
    model: Model
    kept: bytes = b""  # the takes, in the format of firmware/stapes/kept.py

    @cached_property
    def linked(self) -> Linked:
        return link(self.model)

    def taught(self) -> Any:  # noqa: ANN401 (the firmware's `Taught`)
        """A copy of what has been taught, to look at or to change for `holding`."""
        return takes.taught(self.linked, takes.decode(self.kept)[0], self._table)

    def holding(self, entries: takes.Entries) -> "Rom":
        """The same ROM, with these taught words and passwords in the place of its own."""
        return Rom(self.name, self.model, takes.encode(entries) if entries else b"")

    @cached_property
    def _table(self) -> bytes:
        return bytes(takes.taught(self.linked, takes.decode(self.kept)[0]).table.content)

    @property
    def table(self) -> bytes:
        """The templates of the kept takes and their names, or nothing if none can be taught."""
        return self._table if self.model.teaching else b""

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The trained words, and then the taught ones that it hears."""
        taught = self.taught().table.words if self.kept else ()
        return (*(word.name for word in self.model.words), *taught)

    @cached_property
    def passwords(self) -> tuple[str, ...]:
        """The people who are enrolled. The engine numbers them on from the words."""
        return tuple(self.taught().table.passwords) if self.kept else ()

    @cached_property
    def members(self) -> tuple[frozenset[str], ...]:
        """The words of each set."""
        taught = [one for one in self.taught().listing() if one.used] if self.kept else []
        return tuple(
            frozenset(self.words[word] for word in word_set.leads)
            | {one.name for one in taught if one.set == word_set.name}
            for word_set in self.model.sets
        )

    @cached_property
    def symbols(self) -> dict:
        """Names what its sentences hold. Empty if it has no grammar."""
        return json.loads(self.model.symbols or "{}")

    @property
    def grammars(self) -> tuple[str, ...]:
        """The sets that are grammars. Each is also one of `words`, by the same name."""
        return tuple(word_set.name for word_set in self.model.sets if word_set.sentences)

    def parse(self, readings: Sequence[Sequence[str]]) -> dict[str, Sentence]:
        """By each grammar that has one of the readings, what the chip would give for it."""
        graphs = {own.name: own.graph for own in self.model.sets if own.sentences}
        found = {name: parse_text(graph, self.symbols, readings) for name, graph in graphs.items()}
        return {name: sentence for name, sentence in found.items() if sentence}

    @property
    def mode(self) -> str:
        """The one that it listens in unless told otherwise."""
        own = MODES[self.model.mode]
        return portable("tuning").usual_mode(own, len(self.words), len(self.passwords))

    @property
    def rom_bytes(self) -> int:
        """What counts in the budget. The kept takes do not."""
        return len(self.image) + len(self.table)

    @cached_property
    def sets(self) -> tuple[str, ...]:
        return tuple(word_set.name for word_set in self.model.sets)

    @property
    def image(self) -> bytes:
        return self.linked.image

    @property
    def arena_bytes(self) -> int:
        return self.linked.arena_bytes


def shipped() -> list[str]:
    """The names of the ROMs that come with Stapes."""
    return sorted(path.stem for path in DATA.glob("*.rom"))


def load(name_or_path: str | Path) -> Rom:
    """A ROM file or, where there is no such file, the shipped ROM of that name."""
    name = str(name_or_path)
    path = Path(name)
    if not path.is_file() and name in shipped():
        path = DATA / f"{name}.rom"
    try:
        image, kept = takes.read_parts(path)
        model = parse(image or kept)
    except OSError as error:
        raise StapesError(
            f"cannot read the ROM {name}: {error.strerror}. "
            f"Name a file made by `stapes train`, or a shipped ROM: {', '.join(shipped())}"
        ) from error
    except BadRomError as error:
        raise StapesError(f"{name} {error}") from error
    takes.require_whole(name, kept)
    rom, limit = Rom(name, model, kept), model.budget.rom_bytes
    excess = len(rom.image) + model.table_bytes - limit
    if excess > 0 and len(image) + model.table_bytes <= limit:
        return replace(rom, model=shrunk(model, excess))  # this release's code is longer
    return rom


def save(model: Model, path: Path, kept: bytes = b"") -> Rom:
    """Write a ROM file. Only an earlier ROM is ever replaced."""
    require_replaceable(path, ROM_FILE)
    rom = Rom(str(path), model, kept)
    write_whole(path, rom.image + kept)
    return rom
