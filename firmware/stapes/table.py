"""The table of templates, which one ROM makes of kept takes. The PC runs this file too.

    the engine's records | NO_WORD, how many words and passwords, 255 | the tie |
    for each name: a bit for each take in use, its length, itself | padding | CRC-32

Words are numbered on from the trained ones, and passwords on from the words.
"""

import binascii
import struct
from collections.abc import Callable, Iterator
from typing import Any

from engine.abi import (
    A_EVENT,
    A_MODE,
    A_PAYLOAD,
    A_SPEAKER,
    A_SPEECH,
    A_TEMPLATE,
    BANDS,
    EVENT_ENERGIES,
    MODE_REMAKE_PASSWORD,
    MODE_REMAKE_WORD,
    NO_WORD,
    PASSWORD_SET,
    PASSWORD_STEPS,
    RECORD_LENGTH,
    SPEAKER_WORDS,
    TEMPLATE_WORDS,
)
from micropython import const

from stapes.header import Header
from stapes.kept import MAX_TAKES, Entry, Take, energies_of, heads

_FRAME_BYTES = const(15)  # the terminator, the tie, the most padding and the checksum
_START_SAMPLES = const(8)


class Table:
    """Reads a table from the start of `memory`. Raises ValueError unless it is whole."""

    def __init__(self, memory: bytes | bytearray | memoryview) -> None:
        memory = memoryview(memory)
        self.used: dict[str, int] = {}
        names = []
        try:
            at = 0
            while memory[at] != NO_WORD:
                at += _record_bytes(memory[at + RECORD_LENGTH])
            words, passwords = memory[at + 1], memory[at + 2]
            self.tie = bytes(memory[at + 4 : at + 8])
            at += 8
            for _ in range(words + passwords):
                names.append(bytes(memory[at + 2 : at + 2 + memory[at + 1]]).decode())
                self.used[names[-1]] = memory[at]
                at += 2 + memory[at + 1]
        except (IndexError, UnicodeError) as error:
            raise ValueError(error)  # noqa: B904 (MicroPython warns of chaining)
        at += -at % 4
        if bytes(memory[at : at + 4]) != struct.pack("<I", binascii.crc32(memory[:at])):
            raise ValueError
        self.content = memory[: at + 4]
        self.words, self.passwords = names[:words], names[words:]

    def templates(self, entries: list[Entry]) -> dict:
        """Its templates, as `build` wants those that it need not make. `entries` made it."""
        found, at = {}, 0
        named = {entry.name: entry for entry in entries}
        for name in self.words + self.passwords:
            for take in _in_use(named[name], self.used[name]):
                end = at + _record_bytes(self.content[at + RECORD_LENGTH])
                found[take.crc, named[name].password] = self.content[at + RECORD_LENGTH : end]
                at = end
        return found


def tie(header: Header, entries: list[Entry]) -> bytes:
    """Differs for any other ROM, and any other takes."""
    crc = header.crc
    for head, _ in heads(entries):
        crc = binascii.crc32(head[:-4], crc)  # bytes that end in their own CRC all have one CRC
    return struct.pack("<I", crc)


def build(
    header: Header, entries: list[Entry], known: dict, make: Callable[[bytes, bool], bytes]
) -> Table:
    """Every entry gets its newest take before any gets a second, until the room is used up.

    Passwords get their further sayings first, so that a word's further takes cost them nothing.
    `make` gives the templates that are not `known` yet, and those are added to it.
    """

    def template(entry: Entry, take: Take) -> bytes:
        if take.filterbank != header.filterbank:
            return b""
        key = take.crc, entry.password
        if key not in known:
            known[key] = make(energies_of(take), entry.password)
        return known[key]

    free = [entry for entry in entries if entry.name not in header.words]
    words = [entry for entry in free if not entry.password][: header.most_words]
    passwords = [entry for entry in free if entry.password][: header.most_passwords]
    used = _share(passwords + words, header.table_bytes - _FRAME_BYTES, template)
    words, passwords = ([one for one in kind if one.name in used] for kind in (words, passwords))
    content, names = bytearray(), bytearray()
    for index, entry in enumerate(words + passwords, len(header.words)):
        place = PASSWORD_SET if entry.password else header.set_number(entry.set)
        for take in _in_use(entry, used[entry.name]):
            content.extend(bytes((index, place)))
            content.extend(template(entry, take))
        name = entry.name.encode()
        names.extend(bytes((used[entry.name], len(name))) + name)
    content.extend(bytes((NO_WORD, len(words), len(passwords), 255)) + tie(header, entries))
    content.extend(names + bytes(-len(names) % 4))
    content.extend(struct.pack("<I", binascii.crc32(content)))
    return Table(content)


def replay(arena: Any, hush: Callable[[int], object], energies: bytes, mode: int) -> Iterator[None]:  # noqa: ANN401
    """Plays levels from a reset, and yields after each frame.

    `hush` calls the entry point on that many samples of silence.
    """
    arena[:] = bytes(len(arena))
    arena[A_MODE] = mode
    hush(_START_SAMPLES)
    for at in range(0, len(energies) - BANDS + 1, BANDS):
        arena[A_PAYLOAD : A_PAYLOAD + BANDS] = energies[at : at + BANDS]
        arena[A_EVENT] = EVENT_ENERGIES
        hush(0)
        yield


def remake(arena: Any, hush: Callable[[int], object], energies: bytes, password: bool) -> bytes:  # noqa: ANN401
    """A record from its length on, or nothing if the ROM hears no speech in the levels."""
    frames = bytearray()
    for _ in replay(arena, hush, energies, MODE_REMAKE_PASSWORD if password else MODE_REMAKE_WORD):
        if password and len(frames) < 8 * min(arena[A_SPEECH], PASSWORD_STEPS):
            frames.extend(bytes(arena[A_TEMPLATE : A_TEMPLATE + 8]))
    if not arena[A_SPEECH]:
        return b""
    if password:
        template = bytes(arena[A_SPEAKER : A_SPEAKER + 4 * SPEAKER_WORDS]) + bytes(frames)
    else:
        template = bytes(arena[A_TEMPLATE : A_TEMPLATE + 4 * min(arena[A_SPEECH], TEMPLATE_WORDS)])
    return bytes((len(template) // 4, 255)) + template


def _share(
    entries: list[Entry], room: int, template: Callable[[Entry, Take], bytes]
) -> dict[str, int]:
    used: dict[str, int] = {}
    turns = [(0, True), (0, False)]
    turns += [(age, password) for password in (True, False) for age in range(1, MAX_TAKES)]
    for age, password in turns:
        for entry in entries:
            due = entry.password == password and age < len(entry.takes)
            if due and (made := template(entry, entry.takes[-1 - age])):
                room -= RECORD_LENGTH + len(made)
                room -= 0 if entry.name in used else 2 + len(entry.name.encode())
                if room < 0:
                    return used
                used[entry.name] = used.get(entry.name, 0) | 1 << age
    return used


def _in_use(entry: Entry, bits: int) -> list[Take]:
    return [entry.takes[-1 - age] for age in range(len(entry.takes)) if bits >> age & 1]


def _record_bytes(length: int) -> int:
    return 4 + 4 * length
