"""Where the package's own files are, and where it keeps downloads and compiled code."""

import os
from pathlib import Path

import platformdirs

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
