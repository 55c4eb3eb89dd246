"""Loads and saves ROM files. A file holds the image, followed by the takes of any taught words."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from stapes.errors import StapesError
from stapes.paths import DATA
from stapes.rom import form, takes
from stapes.rom.link import Linked, link
from stapes.rom.model import MODES, Model
from stapes.rom.parse import BadRomError, parse
from stapes.rom.shrink import shrunk
from stapes.rom.story import Story
from stapes.rom.symbols import Sentence, parse_text
from stapes.storage import FileKind, locked, require_replaceable, write_whole
from stapes.toolchain.source import abi, portable

ROM_FILE = FileKind("a ROM", "words.rom", abi.MAGIC)


@dataclass(frozen=True, eq=False)
class Rom:
    """A model that is linked with this release's engine. The code in a ROM file is never run."""

    name: str
    model: Model
    kept: bytes = b""  # the takes, in the format of firmware/stapes/kept.py

    @cached_property
    def linked(self) -> Linked:
        return link(self.model)

    def taught(self) -> Any:  # noqa: ANN401 (the firmware's `Taught`)
        """Return a copy of what has been taught, to inspect or to change and pass to `holding`."""
        return takes.taught(self.linked, takes.decode(self.kept)[0], self._table)

    def holding(self, entries: takes.Entries) -> "Rom":
        """Return the same ROM with these taught words and passwords in place of its own."""
        return Rom(self.name, self.model, takes.encode(entries) if entries else b"")

    @cached_property
    def _table(self) -> bytes:
        return bytes(takes.taught(self.linked, takes.decode(self.kept)[0]).table.content)

    @property
    def table(self) -> bytes:
        """The table of templates made from the kept takes. It is empty if none can be taught."""
        return self._table if self.model.teaching else b""

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The names of the trained words, followed by those of the taught words in use."""
        taught = self.taught().table.words if self.kept else ()
        return (*(word.name for word in self.model.words), *taught)

    @cached_property
    def passwords(self) -> tuple[str, ...]:
        """The names of the people who are enrolled. Their indexes follow those of the words."""
        return tuple(self.taught().table.passwords) if self.kept else ()

    @cached_property
    def members(self) -> tuple[frozenset[str], ...]:
        """The names of the words in each set."""
        taught = [one for one in self.taught().listing() if one.used] if self.kept else []
        return tuple(
            frozenset(self.words[word] for word in word_set.leads)
            | {one.name for one in taught if one.set == word_set.name}
            for word_set in self.model.sets
        )

    @cached_property
    def symbols(self) -> dict:
        """The symbol table, which names a grammar's words and slots. It is empty without one."""
        return json.loads(self.model.symbols or "{}")

    @property
    def grammars(self) -> tuple[str, ...]:
        """The names of the sets that are grammars. Each name is also one of `words`."""
        return tuple(word_set.name for word_set in self.model.sets if word_set.sentences)

    def parse(self, readings: Sequence[Sequence[str]]) -> dict[str, Sentence]:
        """Parse a text as the chip would, and return the result for each grammar that accepts it.

        `readings` are the alternative sequences of words that the text may stand for.
        """
        graphs = {own.name: own.graph for own in self.model.sets if own.sentences}
        found = {name: parse_text(graph, self.symbols, readings) for name, graph in graphs.items()}
        return {name: sentence for name, sentence in found.items() if sentence}

    @property
    def story(self) -> Story:
        """The story that the ROM follows. It is an error to ask if it has none."""
        if not self.model.story:
            raise StapesError(
                f"{self.name} holds no story: name a text, or a ROM from `stapes train --story`"
            )
        return self.model.story

    def for_words(self) -> "Rom":
        """Return the ROM, unless it holds a story and so reports no words."""
        if self.model.story:
            raise StapesError(f"{self.name} holds a story: follow a reader with `stapes coach`")
        return self

    @property
    def mode(self) -> str:
        """The mode that the ROM listens in unless it is told otherwise."""
        own = MODES[self.model.mode]
        return portable("tuning").usual_mode(own, len(self.words), len(self.passwords))

    @property
    def rom_bytes(self) -> int:
        """The bytes that count towards the budget: the image and the table, but not the takes."""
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
    """Return the names of the ROMs that come with Stapes."""
    return sorted(path.stem for path in DATA.glob("*.rom"))


def load(name_or_path: str | Path) -> Rom:
    """Load a ROM file or, if there is no such file, the shipped ROM of that name.

    If this release's longer code would put the ROM over its budget, the network is pruned to fit.
    """
    name = str(name_or_path)
    path = Path(name)
    if not path.is_file() and name in shipped():
        path = DATA / f"{name}.rom"
    try:
        image, rest = takes.read_parts(path)
        described, kept = form.split(rest)
        model = replace(parse(image or rest), form=described)
    except OSError as error:
        raise StapesError(
            f"cannot read the ROM {name}: {error.strerror}. "
            f"Name a file made by `stapes train`, or a shipped ROM: {', '.join(shipped())}"
        ) from error
    except BadRomError as error:
        raise StapesError(f"{name} {error}") from error
    takes.require_whole(name, kept)
    rom, limit = Rom(name, model, kept), model.budget.rom_bytes
    if "form" in rom.symbols and not described:
        raise StapesError(f"{name} is damaged, as its form is not whole: copy or train it again")
    excess = len(rom.image) + model.table_bytes - limit
    if excess > 0 and len(image) + model.table_bytes <= limit:
        return replace(rom, model=shrunk(model, excess))  # this release's code is longer
    return rom


def save(model: Model, path: Path, kept: bytes | None = None) -> Rom:
    """Write a ROM file. An existing file is replaced only if it is a ROM.

    Unless `kept` gives the takes to write, every take in the existing file moves to the new ROM.
    If the new ROM cannot hold them all, nothing is written.
    """
    if kept is None:
        with locked(path):
            entries = taught_in(path)
            try:
                kept = with_takes(entries, model, str(path)).kept
            except StapesError as error:
                raise StapesError(f"{path} has taught words, and the new ROM {error}") from error
            return save(model, path, kept)
    require_replaceable(path, ROM_FILE)
    rom = Rom(str(path), model, kept)
    write_whole(path, rom.image + form.encode(model.form) + kept)
    return rom


def taught_in(path: Path) -> takes.Entries:
    """Return the takes that a new ROM must carry over from the file at `path`.

    Raise an error if that file is not safe to replace.
    """
    require_replaceable(path, ROM_FILE)
    return takes.require_whole(path, takes_in(path)) if path.exists() else []


def takes_in(path: Path) -> bytes:
    """Return the kept takes of a ROM file or of a backup."""
    return form.split(takes.read_parts(path)[1])[1]


def with_takes(entries: takes.Entries, model: Model, name: str) -> Rom:
    """Build a ROM from `model` that holds the takes in `entries`.

    A taught word that has the name of a trained word is kept, but is not listened for.
    """
    rom = Rom(name, model)
    if not entries:
        return rom
    taught = rom.taught()
    taught.restore(entries)
    return rom.holding(taught.entries)
