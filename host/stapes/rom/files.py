"""A ROM by its name or path."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stapes.engine.link import Linked, link
from stapes.engine.model import MAX_ROM_BYTES, Model
from stapes.errors import StapesError
from stapes.paths import DATA, write_whole
from stapes.rom.parse import BadRomError, parse


@dataclass(frozen=True, eq=False)
class Rom:
    """A model, linked with this release's code. The code in a ROM file is never run."""

    name: str
    model: Model

    @cached_property
    def linked(self) -> Linked:
        return link(self.model)

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(word.name for word in self.model.words)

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
        with path.open("rb") as file:
            return Rom(name, parse(file.read(MAX_ROM_BYTES + 1)))
    except OSError as error:
        raise StapesError(
            f"cannot read the ROM {name}: {error.strerror}. "
            f"Name a file made by `stapes train`, or a shipped ROM: {', '.join(shipped())}"
        ) from error
    except BadRomError as error:
        raise StapesError(f"{name} {error}") from error


def save(model: Model, path: Path) -> Rom:
    rom = Rom(str(path), model)
    write_whole(path, rom.image)
    return rom
