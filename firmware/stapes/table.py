"""Builds and reads the table of templates, which a particular ROM makes from the kept takes.

The table holds, in order:

    the engine's records
    NO_WORD, the number of words, the number of passwords, and 255
    the tie, which is a checksum of the ROM and the takes that the table was made from
    for each name: a byte with a bit for each take in use, the name's length, and the name
    padding to a multiple of 4 bytes, and a CRC-32

Taught words are numbered after the trained words, and passwords after those. The PC runs this file
too.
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
    SPEAKER_U32S,
    TEMPLATE_FRAMES,
)
from micropython import const

from stapes.header import Header
from stapes.kept import MAX_TAKES, Entry, Take, energies_of, heads

_OVERHEAD_BYTES = const(15)  # the terminator, the tie, the most padding and the checksum
_START_SAMPLES = const(8)


class Table:
    """A table that is read from the start of `memory`. A damaged one raises ValueError."""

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
        """Return the templates in the form of `build`'s `known`, given the table's own entries."""
        found, at = {}, 0
        named = {entry.name: entry for entry in entries}
        for name in self.words + self.passwords:
            for take in _in_use(named[name], self.used[name]):
                end = at + _record_bytes(self.content[at + RECORD_LENGTH])
                found[take.crc, named[name].password] = self.content[at + RECORD_LENGTH : end]
                at = end
        return found


def tie(header: Header, entries: list[Entry]) -> bytes:
    """Return a checksum that ties a table to this ROM and to these takes."""
    crc = header.crc
    for head, _ in heads(entries):
        # The head's own CRC is left out, because all data that ends in its CRC has the same CRC.
        crc = binascii.crc32(head[:-4], crc)
    return struct.pack("<I", crc)


def build(
    header: Header, entries: list[Entry], known: dict, make: Callable[[bytes, bool], bytes]
) -> Table:
    """Build a table with as many takes as fit.

    Every entry gets its newest take before any gets a second. Passwords then get their further
    takes first, so that teaching words never costs a password a take. `make` computes the templates
    that are not in `known` yet, and they are added to it.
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
    used = _share(passwords + words, header.table_bytes - _OVERHEAD_BYTES, template)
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
    """Reset the engine, replay log filterbank energies into it, and yield after each frame.

    `hush` calls the entry point with the given number of samples of silence.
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
    """Make a take's template, as a record from its length byte on.

    The result is empty if the ROM detects no speech in the energies.
    """
    frames = bytearray()
    for _ in replay(arena, hush, energies, MODE_REMAKE_PASSWORD if password else MODE_REMAKE_WORD):
        if password and len(frames) < 8 * min(arena[A_SPEECH], PASSWORD_STEPS):
            frames.extend(bytes(arena[A_TEMPLATE : A_TEMPLATE + 8]))
    if not arena[A_SPEECH]:
        return b""
    if password:
        template = bytes(arena[A_SPEAKER : A_SPEAKER + 4 * SPEAKER_U32S]) + bytes(frames)
    else:
        template = bytes(arena[A_TEMPLATE : A_TEMPLATE + 4 * min(arena[A_SPEECH], TEMPLATE_FRAMES)])
    return bytes((len(template) // 4, 255)) + template


def _share(
    entries: list[Entry], room: int, template: Callable[[Entry, Take], bytes]
) -> dict[str, int]:
    """Share out `room` bytes, and return a bit mask of each name's takes in use, newest first."""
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
