"""Changes to a ROM that holds taught words: a wake word, and a move to another network."""

from dataclasses import replace
from pathlib import Path

from stapes.engine.graph import Node
from stapes.engine.model import MAX_SETS, STEP_SECONDS, Model, WordSet
from stapes.errors import StapesError
from stapes.rom import Rom, load, takes
from stapes.vocabulary.sets import WAIT_STEPS

BLANK_ROM = "teach"
AWAKE_SECONDS = 5
_ASLEEP = "asleep"


def starting_rom(path: Path, base: str | Path = BLANK_ROM) -> Rom:
    """The ROM at `path` or, if there is none yet, `base` by that name."""
    if not path.parent.is_dir():
        raise StapesError(f"the folder {path.parent} does not exist: make it first")
    if path.is_dir():
        raise StapesError(f"{path} is a folder: name a file, such as {path / 'words.rom'}")
    return replace(load(path if path.exists() else base), name=str(path))


def usual_set(model: Model) -> str:
    """Where a new word goes: the first set, or the one that a wake word leads to."""
    return model.sets[model.sets[0].taught_next].name


def with_wake_set(rom: Rom) -> Rom:
    """The ROM with a first set whose taught words wake it, unless it has one."""
    model = rom.model
    if model.sets[0].taught_next:
        return rom
    if len(model.sets) == MAX_SETS:
        raise StapesError(f"{rom.name} has {MAX_SETS} sets, and no room for a wake word's")
    moved = [
        replace(
            own,
            graph=tuple(replace(node, next_set=node.next_set + 1) for node in own.graph),
            then=own.then + 1,
            taught_next=own.taught_next + 1,
        )
        for own in model.sets
    ]
    timeout = moved[0].timeout_steps or round(AWAKE_SECONDS / STEP_SECONDS)
    wait = max(moved[0].wait_steps, WAIT_STEPS)
    moved[0] = replace(moved[0], timeout_steps=timeout, then=0, wait_steps=wait)
    names = (_ASLEEP, *(f"{_ASLEEP} {number}" for number in range(2, MAX_SETS + 2)))
    name = next(name for name in names if name not in rom.sets)
    asleep = WordSet(name, (Node(),), WAIT_STEPS, moved[0].pause_steps, taught_next=1)
    # Words whose set is gone would fall into the new first set, and wake the ROM.
    entries = [
        entry if entry.set in rom.sets else entry._replace(set=rom.sets[0])
        for entry in rom.taught().entries
    ]
    return _moved(entries, _fitted(replace(model, sets=(asleep, *moved), mode="spot")), rom.name)


def woken_by(rom: Rom, name: str) -> Rom:
    """The ROM with the taught word `name` as a wake word."""
    rom = with_wake_set(rom)
    taught = rom.taught()
    if (entry := taught.find(name)) and entry.password:
        raise StapesError(f'"{name}" is a password, and cannot be a wake word')
    taught.move(name, rom.sets[0])
    return rom.holding(taught.entries)


def upgraded(rom: Rom) -> Rom:
    """The ROM's takes and sets, with this release's network for taught words."""
    if rom.model.words:
        raise StapesError(
            f"{rom.name} has trained words: train it again with the same -o, which keeps the "
            "taught ones"
        )
    new = load(BLANK_ROM).model
    sets = tuple(replace(own, pause_steps=new.sets[0].pause_steps) for own in rom.model.sets)
    model = _fitted(replace(new, sets=sets, mode=rom.model.mode))
    return _moved(rom.taught().entries, model, rom.name)


def carry_over(model: Model, path: Path) -> bytes:
    """The takes in the ROM file at `path`, for `save`, if `model` can hold every one of them."""
    image, kept = takes.read_parts(path) if path.is_file() else (b"", b"")
    entries = takes.decode(kept)[0] if image else []
    try:
        return _moved(entries, model, str(path)).kept
    except StapesError as error:
        raise StapesError(f"{path} has taught words, and the new ROM {error}") from error


def _moved(entries: takes.Entries, model: Model, name: str) -> Rom:
    """A word whose name is now a trained word's is kept, and rests."""
    rom = Rom(name, model)
    taught = rom.taught()
    taught.restore(entries)
    return rom.holding(taught.entries)


def _fitted(model: Model) -> Model:
    """With no more room for templates than the budget has left."""
    if not model.teaching:
        return model
    left = model.budget.rom_bytes - len(Rom("", model).image)
    room = max(min(model.teaching.table_bytes, left), 0)
    return replace(model, teaching=replace(model.teaching, table_bytes=room))
