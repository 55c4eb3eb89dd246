"""What a board has been taught once a ROM file is flashed over what it held."""

from dataclasses import dataclass

from stapes.firmware import portable
from stapes.rom import Rom, takes


@dataclass(frozen=True)
class Merged:
    rom: Rom
    own: list[str]  # names that stay, though the file lacks them
    warnings: list[str]


def merged(rom: Rom, on_board: bytes) -> Merged:
    """What was taught on the board always stays.

    A file's takes replace those of the last file that had any, so that forgetting a word or a
    password in a file and flashing it takes effect.
    """
    kept = portable("kept")
    staying, damage = takes.decode(on_board)
    warnings = [f"on the board, {text}" for text in damage]
    if rom.kept:
        staying = [
            kept.with_takes(entry, own)
            for entry in staying
            if (own := [take for take in entry.takes if not take.flashed])
        ]
    # A take that was renamed or restored on the board has become the board's.
    owned = {take.crc for entry in staying for take in entry.takes}
    rest = {entry.name: entry for entry in staying}
    entries, brought = [], takes.decode(rom.kept)[0]
    for entry in brought:
        new = kept.marked([take for take in entry.takes if take.crc not in owned], True)
        own = rest.pop(entry.name, None)
        if own and (own.password or entry.password):
            entries.append(own)
            if new:
                warnings.append(
                    f'"{entry.name}" stays as it was taught on the board. To have the one in '
                    f"{rom.name}, forget it there and flash again"
                )
        elif new or own:
            entries.append(kept.with_takes(entry, new + (own.takes if own else [])))
    # The board's words come first, so that the file's do not push them out of the table.
    result = rom.holding(portable("taught").trimmed([*rest.values(), *entries]))
    return Merged(result, list(rest), warnings + result.taught().resting())
