"""Changes a ROM file without losing its taught words.

A change may add takes, add a wake word or replace the network.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from stapes.errors import StapesError
from stapes.rom import Rom, load, save
from stapes.rom.files import ROM_FILE, with_takes
from stapes.rom.graph import Node
from stapes.rom.model import MAX_SETS, STEP_SECONDS, Model, WordSet
from stapes.storage import locked, require_replaceable
from stapes.vocabulary.sets import WAIT_STEPS

BLANK_ROM = "teach"
AWAKE_SECONDS = 5
_ASLEEP = "asleep"


def starting_rom(path: Path, base: str | Path | None = None) -> Rom:
    """Load the ROM at `path`. If there is no such file, use `base` or the blank ROM, renamed."""
    require_replaceable(path, ROM_FILE)
    if not path.exists():
        return replace(load(base or BLANK_ROM), name=str(path))
    rom = load(path)
    if base is not None and not _began_as(rom, load(base)):
        raise StapesError(
            f"{path} exists, and did not begin as {base}. Leave out --from to add to it, or name "
            f"a new file and bring the words over with: stapes taught NEW.rom --restore {path}"
        )
    return rom


def change_file(path: Path, change: Callable[[Rom], Rom], base: str | Path | None = None) -> Rom:
    """Read a ROM file, apply `change` and write it back, with other commands locked out."""
    with locked(path):
        rom = change(starting_rom(path, base))
        return save(rom.model, path, rom.kept)


def _began_as(rom: Rom, base: Rom) -> bool:
    """Return whether `rom` could have been made by teaching `base`.

    The only change that teaching makes to a ROM's image is to add a set for wake words.
    """
    if rom.image == base.image:
        return True
    return len(rom.sets) == len(base.sets) + 1 and rom.image == with_wake_set(base).image


def usual_set(model: Model) -> str:
    """Return the set that a new word joins: the first, or the one that a wake word leads to."""
    return model.sets[model.sets[0].taught_next].name


def with_wake_set(rom: Rom) -> Rom:
    """Return the ROM with a new first set for taught wake words, unless it already has one."""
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
    # A word whose set no longer exists would fall into the new first set and become a wake word, so
    # it is moved to the old first set.
    entries = [
        entry if entry.set in rom.sets else entry._replace(set=rom.sets[0])
        for entry in rom.taught().entries
    ]
    return with_takes(
        entries, _fitted(replace(model, sets=(asleep, *moved), mode="spot")), rom.name
    )


def woken_by(rom: Rom, name: str) -> Rom:
    """Return the ROM with the taught word `name` as a wake word."""
    rom = with_wake_set(rom)
    taught = rom.taught()
    if (entry := taught.find(name)) and entry.password:
        raise StapesError(f'"{name}" is a password, and cannot be a wake word')
    taught.move(name, rom.sets[0])
    return rom.holding(taught.entries)


def upgraded(rom: Rom) -> Rom:
    """Return a ROM with the same takes and sets, and this release's network for taught words."""
    if rom.model.words:
        raise StapesError(
            f"{rom.name} has trained words: train it again with the same -o, which keeps the "
            "taught ones"
        )
    new = load(BLANK_ROM).model
    sets = tuple(replace(own, pause_steps=new.sets[0].pause_steps) for own in rom.model.sets)
    model = _fitted(replace(new, sets=sets, mode=rom.model.mode))
    return with_takes(rom.taught().entries, model, rom.name)


def _fitted(model: Model) -> Model:
    """Return `model` with its template table cut down to the ROM that the budget has left."""
    if not model.teaching:
        return model
    left = model.budget.rom_bytes - len(Rom("", model).image)
    room = max(min(model.teaching.table_bytes, left), 0)
    return replace(model, teaching=replace(model.teaching, table_bytes=room))
