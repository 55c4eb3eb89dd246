"""Decides which pins only a password may drive, and whether a board listens for passwords."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from stapes.board.outputs import Rule
from stapes.chip.base import tuning
from stapes.errors import StapesError
from stapes.rom import Rom, takes


@dataclass(frozen=True)
class Earlier:
    """How a board treated passwords before this flash.

    `people` are the names that stood for passwords, including forgotten ones that still had a pin.
    `verifies` is the setting of that name, which firmware/stapes/settings.py describes.
    """

    people: frozenset[str] = frozenset()
    verifies: bool = False

    @classmethod
    def read(cls, settings: bytes, kept: bytes) -> "Earlier":
        """Parse the board's settings file and its file of takes.

        Either may be empty, and the settings may be damaged.
        """
        try:
            stored = json.loads(settings)
        except ValueError:
            stored = {}
        locks = stored.get("locks", ())
        waiting = {name for name, pin, *_ in stored.get("outputs", ()) if pin in locks}
        return cls(frozenset(waiting | people_in(kept)), stored.get("verifies", False))


@dataclass(frozen=True)
class Lock:
    """How a board will treat passwords.

    `pins`, which only passwords may drive, and `verifies` go into the board's settings. `warnings`
    tell the user what the board will not listen for.
    """

    pins: list[int | str]
    verifies: bool
    warnings: list[str]


def people_in(kept: bytes) -> set[str]:
    """Return everyone who has a password among the takes, whether or not a ROM can use it."""
    return {entry.name for entry in takes.decode(kept)[0] if entry.password}


def locked_pins(rules: Sequence[Rule], people: Collection[str], file: Rom) -> list[int | str]:
    """Return the pins that `people` drive, and raise an error if a word of `file` shares one."""
    owners = {rule.pin: rule.word for rule in rules if rule.word in people}
    for rule in rules:
        is_word = rule.slots or rule.word in file.words or _is_sentence(rule.word, file)
        if is_word and rule.pin in owners and rule.word not in people:
            raise StapesError(
                f'anyone can say "{rule.word}", and its pin {rule.pin} is driven by the password '
                f"of {owners[rule.pin]}: give the word another pin, or let the password pulse "
                "or toggle this one"
            )
    return list(owners)


def plan_lock(
    rules: Sequence[Rule], file: Rom, rom: Rom, mode: str | None, earlier: Earlier
) -> Lock:
    """Decide how a board will treat passwords after this flash.

    `file` is the ROM that is being flashed, and `rom` is that ROM with the board's own takes added.
    """
    people = people_in(rom.kept) | people_in(file.kept) | (earlier.people - set(file.words))
    if mode == tuning.VERIFY and not rom.passwords:  # These rules are for people not yet enrolled.
        people |= {rule.word for rule in rules if not rule.slots} - set(rom.words)
    pins = locked_pins(rules, people, file)
    # The pin rules show what the board is for. If there are none, a word that was taught on the
    # board does not stop it from listening for passwords.
    for_words = any(rule.word in rom.words for rule in rules)
    was_lock = tuning.VERIFY in (file.mode, rom.mode) or (earlier.verifies and not file.words)
    verifies = bool(pins) or (was_lock and not for_words)
    mode = mode or (tuning.VERIFY if verifies and rom.passwords else rom.mode)

    warnings = [
        f'only a password can drive pin {rule.pin}, and the board hears none of "{rule.word}": '
        "that rule does nothing until one is enrolled"
        for rule in rules
        if rule.pin in pins and rule.word not in rom.passwords
    ]
    if mode == tuning.VERIFY and rom.words:
        warnings.append(
            "the board listens for passwords, so it does not hear its words. To have the words "
            "instead, flash with --mode word"
        )
    elif mode != tuning.VERIFY and rom.passwords:
        warnings.append(
            "the board listens for words, so it hears a password only when asked to verify one. "
            "To have the passwords instead, flash with --mode verify"
        )
    return Lock(pins, verifies, warnings)


def _is_sentence(name: str, rom: Rom) -> bool:
    return bool(rom.grammars and rom.parse([name.split()]))
