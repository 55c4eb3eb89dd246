"""Stores a board's taught words. The takes are in one file, which is only ever replaced whole.

The table of templates in flash is made from the takes. It is made again whenever it is damaged, or
belongs to another ROM or to other takes, so losing power while it is written does no harm.
"""

import errno
import gc
import os
from collections.abc import Callable

from micropython import const

from stapes import flash, kept, settings
from stapes.errors import StapesError
from stapes.header import Header
from stapes.kept import Entry
from stapes.recogniser import Recogniser
from stapes.table import Table, remake, tie
from stapes.taught import Taught

TAKES_FILE = const("/taught.takes")
_PARTIAL = const("/taught.partial")
_NO_SPACE = const(28)  # ENOSPC, which MicroPython does not name
# Garbage is collected after this many bytes. If it were left until the heap was full, the few
# lasting objects would be scattered across the heap, and no free block would be large enough for a
# table.
_GARBAGE_BYTES = const(16 * 1024)


class Store(Taught):
    """The taught words of this board, with every change saved to flash.

    Use it in a `with` block, with the microphone stopped. It resets the recogniser. `damage` lists
    what was found to be wrong, and `progress` is called for each template that is made.
    """

    def __init__(self, recogniser: Recogniser, progress: Callable[[], None] = lambda: None) -> None:
        def make(energies: bytes, password: bool) -> bytes:
            progress()
            return remake(recogniser.arena, recogniser.hush, energies, password)

        self._recogniser = recogniser
        self._settings = settings.load()
        self._file = None
        self._threshold = gc.threshold()
        gc.collect()
        gc.threshold(_GARBAGE_BYTES)
        try:
            self._start(recogniser.header, make)
        except BaseException:
            self._end()
            raise

    def _start(self, header: Header, make: Callable[[bytes, bool], bytes]) -> None:
        entries, self.damage = self._read()
        try:
            table = Table(flash.table()) if header.table_bytes else None
        except ValueError:
            table = None
            if entries:
                self.damage.append("the templates were damaged, and have been made again")
        if table and table.tie != tie(header, entries):
            left = [entry.name for entry in entries]
            if self.damage or not self._file:
                self.damage += [f'"{name}" is lost' for name in table.used if name not in left]
            table = None
        super().__init__(header, make, entries, table)
        if header.table_bytes and not table:
            self._install(self.table)

    def check(self, name: str, password: bool) -> None:
        super().check(name, password)
        self._check_free(name, password)

    def rename(self, name: str, new_name: str) -> None:
        """Rename a word or password, and its pin rules with it.

        Both names have the rules during the change, so they work whichever name a power cut leaves.
        """
        password = self._require(name).password
        self._check_new(new_name)
        self._check_free(new_name, password)
        rules, locks = self._settings["outputs"], self._settings["locks"]
        own = [rule for rule in rules if rule[0] == name and (password or rule[1] not in locks)]
        copies = [[new_name] + rule[1:] for rule in own]  # noqa: RUF005 (not in MicroPython)
        both = rules + [rule for rule in copies if rule not in rules]
        self._set("outputs", both)
        try:
            super().rename(name, new_name)
        except StapesError:
            self._set("outputs", rules)
            raise
        self._set("outputs", [rule for rule in both if rule not in own])

    def _check_free(self, name: str, password: bool) -> None:
        """Refuse to give a word a name whose rule drives a pin that is reserved for a password."""
        for rule in () if password else self._settings["outputs"]:
            if rule[0] == name and rule[1] in self._settings["locks"]:
                raise StapesError(
                    f'"{name}" drives a password\'s pin: enroll it, or use another name'
                )

    def _lock(self, entries: list[Entry], table: Table) -> None:
        """Reserve each password's pins for good, and keep a lock listening for passwords."""
        people = [entry.name for entry in entries if entry.password]
        locks = list(self._settings["locks"])
        for rule in self._settings["outputs"]:
            if rule[0] in people and rule[1] not in locks:
                locks.append(rule[1])
        self._set("locks", locks)
        if people and (locks or not (self.header.words or table.words)):
            self._set("verifies", True)

    def _set(self, name: str, value: object) -> None:
        if self._settings[name] != value:
            try:
                settings.save(self._settings | {name: value})
            except OSError as error:
                raise _failed(error)  # noqa: B904
            self._settings[name] = value

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self._end()
        self._recogniser.verifies = self._settings["verifies"]
        self._recogniser.know(self.table.words, self.table.passwords)

    def _end(self) -> None:
        gc.threshold(self._threshold)
        self._close()

    def _read(self) -> tuple[list[Entry], list[str]]:
        try:
            self._file = open(TAKES_FILE, "rb")  # noqa: SIM115 (the takes are read as needed)
            return kept.read(self._file)
        except OSError as error:
            if error.errno != errno.ENOENT:
                raise _failed(error)  # noqa: B904
        return [], []

    def _close(self) -> None:
        if self._file:
            self._file.close()

    def _save(self, entries: list[Entry], table: Table) -> None:
        self._lock(entries, table)  # first, so that no power cut leaves a password's pin unguarded
        try:
            with open(_PARTIAL, "wb") as file:
                kept.write(entries, file.write)
            with open(_PARTIAL, "rb") as file:
                if kept.read(file)[1]:
                    raise OSError(errno.EIO, "")
            _check_spare(os.stat(_PARTIAL)[6], self._file.seek(0, 2) if self._file else 0)
            self._close()
            os.rename(_PARTIAL, TAKES_FILE)
        except OSError as error:
            _discard()
            raise _failed(error)  # noqa: B904
        self.table = table
        if self.header.table_bytes:
            self._install(table)
        self.entries = self._read()[0]

    def _install(self, table: Table) -> None:
        self._known = {}  # some of them point into the flash that is about to be written
        flash.write_table(table.content)
        try:
            self.table = Table(flash.table())
        except ValueError:
            raise StapesError("the flash did not keep the templates: try another board")  # noqa: B904


def _check_spare(size: int, old_size: int) -> None:
    """Refuse to grow the file into the free space that forgetting a word needs for its copy."""
    block, _, _, free = os.statvfs("/")[:4]
    if size > old_size and (free - 2) * block + old_size < size:
        raise OSError(_NO_SPACE, "")


def _discard() -> None:
    try:  # noqa: SIM105 (MicroPython has no contextlib)
        os.remove(_PARTIAL)
    except OSError:
        pass


def _failed(error: OSError) -> StapesError:
    if error.errno == _NO_SPACE:
        return StapesError("the store is full, as the board's file system is: remove some files")
    return StapesError(f"the board's file system failed with error {error.errno}: try again")
