"""Where the package's own files are, and how it writes the user's."""

import hashlib
import os
import uuid
from collections.abc import Callable
from pathlib import Path

import platformdirs

from stapes.errors import StapesError

PACKAGE = Path(__file__).parent
DATA = PACKAGE / "data"

# A wheel carries these inside the package; a checkout has them at its top.
_TOP = PACKAGE if (PACKAGE / "firmware").is_dir() else PACKAGE.parent.parent
FIRMWARE = _TOP / "firmware"
BOARDS = _TOP / "boards"


def cache_folder() -> Path:
    """The folder for downloads and compiled code. STAPES_CACHE moves it."""
    folder = Path(os.environ.get("STAPES_CACHE") or platformdirs.user_cache_dir("stapes"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def cached(suffix: str, key: bytes, make: Callable[[], bytes]) -> bytes:
    """What `make` gave when it was last called for `key`."""
    path = cache_folder() / "compiled" / f"{hashlib.sha256(key).hexdigest()[:16]}{suffix}"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        write_whole(path, make())
    return path.read_bytes()


def write_whole(path: Path, content: bytes) -> None:
    """Replace `path` with `content`, or leave it as it was."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise StapesError(f"cannot write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)
