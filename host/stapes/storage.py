"""The one way in which Stapes writes a file, so that nothing a user stored is lost.

- `write_whole` replaces a file atomically, and keeps its permissions and any link that leads to it.
- `require_replaceable` refuses to write over a file of another kind.
- `locked` makes commands that read a file, change it and write it back take turns.
- `cached` keeps a computed result on disk, and computes it again if the kept copy is damaged.
"""

import hashlib
import os
import stat
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from stapes.errors import StapesError
from stapes.paths import cache_folder

_SIGNATURE_WITHIN_BYTES = 1024
_LOCK_WAIT_SECONDS = 600
_DIGEST_BYTES = hashlib.sha256().digest_size


@dataclass(frozen=True)
class FileKind:
    """A kind of file that Stapes writes, and how to recognise one that it wrote earlier."""

    name: str  # with its article, as in "a ROM"
    example: str  # a file name to suggest
    magic: bytes  # what such a file starts with
    signature: bytes = b""  # what it also holds near its start, if others share the magic


def require_replaceable(path: Path, kind: FileKind) -> None:
    """Raise an error unless `path` can be written and is new, empty or a file of this kind."""
    real = _real(path)
    if real.is_dir():
        raise StapesError(f"{path} is a folder: name a file, such as {path / kind.example}")
    if not real.parent.is_dir():
        folder = real.parent if path.is_symlink() else path.parent
        raise StapesError(f"the folder {folder} does not exist: make it first")
    if _existing(path, real):
        with real.open("rb") as file:
            start = file.read(_SIGNATURE_WITHIN_BYTES)
        if start and not (start.startswith(kind.magic) and kind.signature in start):
            raise StapesError(
                f"{path} exists and is not {kind.name}, so it was left as it is: name another file"
            )
    if not os.access(real.parent, os.W_OK):
        raise StapesError(
            f"cannot write {path}: {real.parent} is not a folder that you can write to"
        )


def write_whole(path: Path, content: bytes, private: bool = False) -> None:
    """Replace the file that `path` names or links to with `content`, or leave it as it was.

    A file that exists keeps its permissions. A new one that is `private` is for its owner alone.
    """
    real = _real(path)
    partial = real.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        before = _existing(path, real)
        # Until it has the old file's permissions, nobody else may read the new one.
        mode = 0o600 if private or before else 0o666
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if before:
            _copy_permissions(before, partial)
        partial.replace(real)
    except OSError as error:
        raise StapesError(f"cannot write {path}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_keeping_earlier(path: Path, content: bytes) -> Path | None:
    """Write a private file, after copying any other content that it had to PATH.1, PATH.2 or so on.

    Returns where the earlier content is, if there was any.
    """
    with locked(path):
        real, copy = _real(path), None
        earlier = real.read_bytes() if real.is_file() else b""
        if earlier and earlier != content:
            beside, number = real if path.is_symlink() else path, 1
            while os.path.lexists(copy := beside.with_name(f"{beside.name}.{number}")):
                number += 1
            write_whole(copy, earlier, private=True)
        write_whole(path, content, private=True)
    return copy


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other Stapes command is changing the file, and keep others waiting meanwhile.

    The lock lies in the cache folder, so it leaves nothing beside the user's file. The operating
    system releases it if the process dies.
    """
    from filelock import FileLock, Timeout  # slow to import, and most commands change no file

    # Windows and macOS ignore case. Elsewhere, two files that share a lock only take turns.
    lock = _cache_path("locks", os.fsencode(str(_real(path)).casefold()), ".lock")
    try:
        with FileLock(lock, _LOCK_WAIT_SECONDS):
            yield
    except Timeout as error:
        raise StapesError(
            f"another Stapes command is still changing {path}: try again when it has finished"
        ) from error


def cached(suffix: str, key: bytes, make: Callable[[], bytes]) -> bytes:
    """What `make` gave when it was last called for `key`. A damaged copy is made again."""
    path = _cache_path("compiled", key, suffix)
    with suppress(FileNotFoundError):
        kept = path.read_bytes()
        content, digest = kept[:-_DIGEST_BYTES], kept[-_DIGEST_BYTES:]
        if hashlib.sha256(content).digest() == digest:
            return content
    content = make()
    # Windows cannot replace a file that another process is reading, and this copy only saves time.
    with suppress(StapesError):
        write_whole(path, content + hashlib.sha256(content).digest())
    return content


def _cache_path(part: str, key: bytes, suffix: str) -> Path:
    folder = cache_folder() / part
    folder.mkdir(exist_ok=True)
    return folder / f"{hashlib.sha256(key).hexdigest()[:20]}{suffix}"


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _existing(path: Path, real: Path) -> os.stat_result | None:
    """The file's status, or None if it is new. Renaming over a device or a pipe would remove it."""
    try:
        found = real.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(found.st_mode):
        raise StapesError(f"cannot write {path}, which is not an ordinary file: name another")
    if not found.st_mode & stat.S_IWUSR:
        raise StapesError(f"{path} is read-only: make it writable, or name another file")
    return found


def _copy_permissions(before: os.stat_result, path: Path) -> None:
    # Only root may give a file away, and a FAT drive has neither owners nor modes.
    if hasattr(os, "chown"):
        for owner in (-1, before.st_uid):
            with suppress(OSError):
                os.chown(path, owner, before.st_gid)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(before.st_mode))
