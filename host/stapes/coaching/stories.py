"""Opens a story that is either a text file or a ROM."""

from collections.abc import Mapping
from pathlib import Path

from stapes.errors import StapesError
from stapes.rom import Rom, load, shipped
from stapes.toolchain.source import abi
from stapes.vocabulary.story import Text, read_story, story_path


def open_story(name: str | Path, said: Mapping[str, str] | None = None) -> tuple[Rom, Text | None]:
    """Return a ROM that follows the story, and the text from which it was made, if it just was.

    A text gets the general network, and is trained on nothing. `said` is as for `read_story`.
    """
    if _is_rom(name):
        if said:
            raise StapesError(f"{name} is a ROM, so give --say to `stapes train --story` instead")
        rom = load(name)
        rom.story  # noqa: B018 (this refuses a ROM of another kind)
        return rom, None
    text = read_story(story_path(name), said)
    from stapes.training.build.story_model import story_model  # slow to import

    return Rom(str(name), story_model(text)), text


def _is_rom(name: str | Path) -> bool:
    path = Path(name)
    if not path.is_file():
        return str(name) in shipped()
    with path.open("rb") as file:
        header = file.read(abi.HEADER_BYTES)
    # A text may start with the same letters as a ROM, but it has no zero bytes.
    return path.suffix.lower() == ".rom" or (header.startswith(abi.MAGIC) and 0 in header)
