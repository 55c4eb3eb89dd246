"""Lists and changes what a ROM file or a board has been taught, through one interface."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from stapes.board.disk import Disk
from stapes.board.payload import FOLDER, TAKES_FILE
from stapes.chip.wire.port import Port
from stapes.chip.wire.repl import BoardError, Repl
from stapes.errors import StapesError
from stapes.rom import Rom, save, shipped, takes
from stapes.rom.files import takes_in
from stapes.storage import require_replaceable, write_keeping_earlier

_UPLOAD = f"{FOLDER}/upload"
# Making templates can take half a minute, so the board prints dots to show that it is alive.
_OPEN_STORE = """
from stapes import kept, settings
from stapes.recogniser import Recogniser
from stapes.store import Store
settings.load()
store = Store(Recogniser(), lambda: print(end='.'))
"""
_RESTORE = f"""
with open({_UPLOAD!r}, 'rb') as file:
    store.restore(kept.read(file)[0])
"""


class Listed(NamedTuple):
    """One taught word or password, as the firmware lists it.

    `kept` counts the takes that are stored, and `used` counts those that are in use as templates.
    """

    name: str
    password: bool
    set: str
    kept: int
    used: int


class Store(ABC):
    """The taught words and passwords of a ROM file or a board.

    Use it in a `with` block. Each change is made completely or not at all.
    """

    @abstractmethod
    def listing(self) -> list[Listed]: ...

    @abstractmethod
    def warnings(self) -> list[str]:
        """Return messages about entries that are damaged, or are stored but not listened for."""

    @abstractmethod
    def rename(self, name: str, new_name: str) -> None: ...

    @abstractmethod
    def forget(self, names: Sequence[str]) -> None: ...

    @abstractmethod
    def _kept(self) -> bytes: ...

    @abstractmethod
    def _add(self, entries: takes.Entries) -> None: ...

    def back_up(self, path: Path) -> Path | None:
        """Write every take to a backup file.

        If there was a backup at `path` already, keep it under another name and return that path.
        """
        entries = takes.decode(self._kept())[0]
        if not entries:
            raise StapesError("nothing has been taught, so there is nothing to back up")
        require_replaceable(path, takes.BACKUP_FILE)
        return write_keeping_earlier(path, takes.encode(entries))

    def restore(self, path: Path) -> list[str]:
        """Add the takes of a backup or a ROM file, and return messages about any damage in it."""
        try:
            entries, damage = takes.decode(takes_in(path))
        except OSError as error:
            raise StapesError(f"cannot read {path}: {error.strerror}") from error
        if not entries:
            raise StapesError(f"{path} holds no takes: name a backup, or a ROM that was taught")
        self._add(entries)
        return [f"in {path}, {text}" for text in damage]

    def close(self) -> None:  # noqa: B027 (a file holds nothing open)
        """Release whatever the store holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class FileStore(Store):
    """The store of a ROM file. Each change is written to the path that is the ROM's name."""

    def __init__(self, rom: Rom) -> None:
        self._rom = rom
        self._taught = self._rom.taught()

    def listing(self) -> list[Listed]:
        return [Listed(*one) for one in self._taught.listing()]

    def warnings(self) -> list[str]:
        return self._taught.resting()

    def rename(self, name: str, new_name: str) -> None:
        self._taught.rename(name, new_name)
        self._save()

    def forget(self, names: Sequence[str]) -> None:
        self._taught.forget(names)
        self._save()

    def _kept(self) -> bytes:
        return self._rom.kept

    def _add(self, entries: takes.Entries) -> None:
        self._taught.restore(entries)
        self._save()

    def _save(self) -> None:
        path = Path(self._rom.name)
        if self._rom.name in shipped() and not path.is_file():
            raise StapesError(f"{path} is a shipped ROM: name a file of your own")
        # With no entries this still writes an end record, by which `flash` knows that the file's
        # words were forgotten, and removes them from the board too.
        self._rom = save(self._rom.model, path, takes.encode(self._taught.entries))


class BoardStore(Store):
    """The store of a board, which is changed by running the firmware's own code through the REPL.

    Opening it stops the board's program, and closing it starts the program again.
    """

    def __init__(self, port: Port) -> None:
        self._repl = Repl(port)
        try:
            self._repl.enter()
            self._run(_OPEN_STORE)
            self._disk = Disk(self._repl)
        except BaseException:
            self.close()
            raise

    def listing(self) -> list[Listed]:
        return [Listed(*one) for one in self._evaluate("[list(one) for one in store.listing()]")]

    def warnings(self) -> list[str]:
        return self._evaluate("store.damage + store.resting()")

    def rename(self, name: str, new_name: str) -> None:
        self._run(f"store.rename({name!a}, {new_name!a})")

    def forget(self, names: Sequence[str]) -> None:
        self._run(f"store.forget({list(names)!a})")

    def close(self) -> None:
        with suppress(StapesError):
            self._repl.restart()
        with suppress(OSError):
            self._repl.port.close()

    def _kept(self) -> bytes:
        return self._disk.read(TAKES_FILE)

    def _add(self, entries: takes.Entries) -> None:
        self._disk.write(_UPLOAD, takes.encode(entries))
        try:
            self._run(_RESTORE)
        finally:
            with suppress(StapesError):
                self._disk.remove(_UPLOAD)

    def _evaluate(self, expression: str) -> Any:  # noqa: ANN401 (any Python literal)
        """Evaluate an expression on the board, skipping the progress dots before its value."""
        return ast.literal_eval(self._run(f"print('\\n' + repr({expression}))").splitlines()[-1])

    def _run(self, code: str) -> str:
        try:
            return self._repl.run(code)
        except BoardError as error:
            if "ImportError" in str(error) or "have format" in str(error):
                raise StapesError("the board lacks this firmware: run stapes flash") from error
            raise StapesError(str(error).replace("StapesError: ", "", 1)) from error
