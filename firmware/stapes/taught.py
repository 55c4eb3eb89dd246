"""Holds what one ROM has been taught, and makes every change to it. The PC runs this file too."""

from collections import namedtuple
from collections.abc import Callable, Sequence

from micropython import const

from stapes.errors import StapesError
from stapes.header import Header
from stapes.kept import MAX_TAKES, Entry, Take, energies_of, marked, new_take, with_takes
from stapes.table import Table, build

MAX_NAME_BYTES = const(64)
MAX_KEPT = const(256)  # the most takes in all, which a board has the flash and RAM to rewrite
MAX_UTTERANCES = const(5)  # the most takes of a password, as each gives an impostor another try

# `kept` and `used` count takes. A word that has none in use is not recognised.
Listed = namedtuple("Listed", ("name", "password", "set", "kept", "used"))


class Taught:
    """The taught words and passwords of one ROM, with their table of templates.

    A change that is refused leaves everything as it was. `make` computes a template from a take's
    log filterbank energies.
    """

    def __init__(
        self,
        header: Header,
        make: Callable[[bytes, bool], bytes],
        entries: list[Entry],
        table: Table | None = None,
    ) -> None:
        self.header, self.entries = header, entries
        self._make = make
        self._known: dict = {}
        self.table = table or build(header, entries, self._known, make)

    def listing(self) -> list[Listed]:
        return [
            Listed(
                entry.name,
                entry.password,
                "" if entry.password else self.header.sets[self.header.set_number(entry.set)],
                len(entry.takes),
                bin(self.table.used.get(entry.name, 0)).count("1"),
            )
            for entry in self.entries
        ]

    def resting(self) -> list[str]:
        """Return messages that say which entries are kept but not in use, and why."""
        names: dict[str, list[str]] = {}
        for entry in self.entries:
            if entry.name not in self.table.used:
                names.setdefault(self._why_not(entry, self.entries), []).append(entry.name)
        return [f"kept but not heard, as {why}: " + ", ".join(names[why]) for why in sorted(names)]

    def find(self, name: str) -> Entry | None:
        for entry in self.entries:
            if entry.name == name:
                return entry
        return None

    def check(self, name: str, password: bool) -> None:
        """Raise an error if a take could not be added, so that nobody is asked to speak in vain."""
        entry = self.find(name)
        if entry is None:
            self._check_new(name)
            entry = Entry(name, "", password, [])
        elif entry.password != password:
            kind = "password" if entry.password else "taught word"
            raise StapesError(f'"{name}" is already a {kind}: use another name')
        if why := self._barred(entry, _put(self.entries, entry)):
            raise _cannot(name, why)

    def add(self, name: str, set_name: str, password: bool, energies: bytes) -> None:
        """Add a take, unless it is there already. Beyond the limits, the oldest are dropped."""
        self.check(name, password)
        entry, take = self.find(name), new_take(energies, self.header.filterbank)
        takes = [old for old in entry.takes if old.crc != take.crc] if entry else []
        entry = Entry(name, set_name, password, takes + [take])  # noqa: RUF005 (not in MicroPython)
        self.change(trimmed(_put(self.entries, entry)), [name])

    def move(self, name: str, set_name: str) -> None:
        entry = self._require(name)
        self.change(_put(self.entries, Entry(name, set_name, entry.password, entry.takes)), [])

    def rename(self, name: str, new_name: str) -> None:
        old = self._require(name)
        self._check_new(new_name)
        # A password that came with a ROM file stays marked as flashed, so that forgetting it in
        # that file still takes effect.
        takes = old.takes if old.password else marked(old.takes, False)
        new = Entry(new_name, old.set, old.password, takes)
        needed = [new_name] if name in self.table.used else []
        self.change([new if entry is old else entry for entry in self.entries], needed)

    def forget(self, names: Sequence[str]) -> None:
        for name in names:
            self._require(name)
        self.change([entry for entry in self.entries if entry.name not in names], None)

    def restore(self, others: list[Entry]) -> None:
        """Add entries from elsewhere. Each replaces any entry that has the same name."""
        entries = self.entries
        for other in others:
            entries = _put(entries, with_takes(other, marked(other.takes, False)))
        needed = [other.name for other in others if other.name not in self.header.words]
        self.change(trimmed(entries), needed)

    def change(self, entries: list[Entry], needed: list[str] | None) -> None:
        """Replace the entries, and rebuild the table.

        Unless `needed` is None, the change is refused if the new table would lack one of those
        names, or any entry that is in use now.
        """
        self._known = self._known or self.table.templates(self.entries)
        table = build(self.header, entries, self._known, self._make)
        for entry in entries if needed is not None else ():
            wanted = entry.name in (needed or ()) or entry.name in self.table.used
            if wanted and entry.name not in table.used:
                raise _cannot(entry.name, self._why_not(entry, entries))
        self._save(entries, table)

    def _save(self, entries: list[Entry], table: Table) -> None:
        self.entries, self.table = entries, table

    def _require(self, name: str) -> Entry:
        if entry := self.find(name):
            return entry
        known = ", ".join([entry.name for entry in self.entries]) or "nothing"
        raise StapesError(f'"{name}" has not been taught. Taught so far: {known}')

    def _check_new(self, name: str) -> None:
        if not 0 < len(name.encode()) <= MAX_NAME_BYTES or min(name) < " " or name != name.strip():
            raise StapesError(f"a name is one line of text, of 1 to {MAX_NAME_BYTES} bytes")
        if name in self.header.words or self.find(name):
            raise StapesError(f'"{name}" is known already: use another name')

    def _barred(self, entry: Entry, entries: list[Entry]) -> str | None:
        """Return the reason that this ROM cannot hold the entry whatever its takes, or None."""
        header = self.header
        kind = "passwords" if entry.password else "taught words"
        most = header.most_passwords if entry.password else header.most_words
        if not most:
            return f"this ROM holds no {kind}"
        if entry.name in header.words:
            return "a trained word has the same name"
        peers = [
            other.name
            for other in entries
            if other.password == entry.password and other.name not in header.words
        ]
        if peers.index(entry.name) >= most:
            return f"the store is full: this ROM holds {most} {kind}"
        return None

    def _why_not(self, entry: Entry, entries: list[Entry]) -> str:
        if barred := self._barred(entry, entries):
            return barred
        if all(take.filterbank != self.header.filterbank for take in entry.takes):
            return "the takes were made with another filterbank, and must be taught again"
        if not any(self._make(energies_of(take), entry.password) for take in entry.takes):
            return "this ROM hears no speech in the takes"
        return f"the store is full: this ROM has {self.header.table_bytes} bytes for templates"


def trimmed(entries: list[Entry]) -> list[Entry]:
    """Drop the oldest takes beyond the limits, leaving each word an equal share."""
    share = MAX_TAKES
    while share > 1 and sum([len(_newest(entry, share)) for entry in entries]) > MAX_KEPT:
        share -= 1
    return [with_takes(entry, _newest(entry, share)) for entry in entries]


def _newest(entry: Entry, share: int) -> list[Take]:
    """Return the takes of an entry that are kept.

    A password's share does not shrink as words are added. One that came with a ROM file keeps a
    flashed take, which records where it came from.
    """
    takes = entry.takes[-(MAX_UTTERANCES if entry.password else share) :]
    if entry.password and takes and entry.takes[0].flashed and not takes[0].flashed:
        takes[0] = entry.takes[0]
    return takes


def _put(entries: list[Entry], new: Entry) -> list[Entry]:
    result = [new if entry.name == new.name else entry for entry in entries]
    if not any(entry is new for entry in result):
        result.append(new)
    return result


def _cannot(name: str, why: str) -> StapesError:
    return StapesError(f'cannot hold "{name}", as {why}. Forget something, or use another ROM')
