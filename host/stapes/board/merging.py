"""Merges what a board has been taught with the takes of a ROM file that is being flashed."""

from dataclasses import dataclass
from itertools import count
from typing import Any

from stapes.rom import Rom, takes
from stapes.toolchain.source import portable


@dataclass(frozen=True)
class Merged:
    """The ROM with the merged takes, and what the user should be told about them."""

    rom: Rom
    own: list[str]  # names that stay on the board although the file lacks them
    warnings: list[str]
    new_takes: bytes  # the board's new file of takes, or nothing if the old one can stay


def merged(rom: Rom, on_board: bytes) -> Merged:
    """Merge the takes of `rom` with `on_board`, which is the board's file of takes.

    What was taught on the board always stays. A file's words replace those of the last flashed file
    that had any, and a password that came with a file lasts only while the flashed file has it.
    Forgetting a word or a password in a file and then flashing it therefore takes effect.
    """
    kept = portable("kept")
    held, damage = takes.decode(on_board)
    brought = takes.decode(rom.kept)[0]
    warnings = [f"on the board, {text}" for text in damage]
    rest, added, removed = {}, {}, False
    for entry in held:
        own = [take for take in entry.takes if not take.flashed]
        if not entry.password:
            if staying := own if rom.kept else entry.takes:
                rest[entry.name] = kept.with_takes(entry, staying)
        elif same := next((other for other in brought if _shares_an_utterance(entry, other)), None):
            added[same.name] = [take for take in own if take.crc not in _checksums(same)]
        elif own == entry.takes:
            rest[entry.name] = entry
        else:  # Utterances that were added on the board go too, since they are the same password.
            removed = True
            warnings.append(
                f'the password that an earlier file gave "{entry.name}" is not in {rom.name}, and '
                "has been removed from the board"
            )
    # A word's take that was renamed or restored on the board has become the board's.
    owned = {crc for entry in rest.values() if not entry.password for crc in _checksums(entry)}
    names = {*rom.words, *(entry.name for entry in (*held, *brought))}
    entries = []
    for entry in brought:
        new = [take for take in entry.takes if entry.password or take.crc not in owned]
        new = kept.marked(new, True) + added.get(entry.name, [])
        own = rest.pop(entry.name, None)
        if own and own.password:
            entries.append(own)
            if new:
                warnings.append(
                    f'"{entry.name}" stays as it was taught on the board. To have the one in '
                    f"{rom.name}, forget it there and flash again"
                )
        elif own and entry.password:
            name = next(name for n in count(1) if (name := f"word {n}") not in names)
            names.add(name)
            rest[name] = own._replace(name=name)
            entries.append(kept.with_takes(entry, new))
            warnings.append(
                f'"{entry.name}" is a password in {rom.name}, so the word of that name that was '
                f'taught on the board is now called "{name}"'
            )
        elif new or own:
            entries.append(kept.with_takes(entry, new + (own.takes if own else [])))
    # The board's words come first, so that the file's do not push them out of the table.
    result = rom.holding(portable("taught").trimmed([*rest.values(), *entries]))
    content = takes.encode(result.taught().entries)
    new_takes = content if (rom.kept or removed) and content != on_board else b""
    return Merged(result, list(rest), warnings + result.taught().resting(), new_takes)


def _checksums(entry: Any) -> set[int]:  # noqa: ANN401 (the firmware's `Entry`)
    return {take.crc for take in entry.takes}


def _shares_an_utterance(password: Any, other: Any) -> bool:  # noqa: ANN401
    """Return whether two entries share a take, and so are one password under any names."""
    return other.password and bool(_checksums(password) & _checksums(other))
