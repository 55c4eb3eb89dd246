"""Where the package's own files are, and where it keeps downloads and compiled code."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parent
DATA = PACKAGE / "data"

# A wheel has these folders inside the package. A checkout has them at its top.
_TOP = PACKAGE if (PACKAGE / "firmware").is_dir() else PACKAGE.parent.parent
FIRMWARE = _TOP / "firmware"
BOARDS = _TOP / "boards"
LIBRARIES = _TOP / "libraries"


def cache_folder() -> Path:
    """Create and return the folder for downloads and compiled code, which STAPES_CACHE can set."""
    folder = Path(os.environ.get("STAPES_CACHE") or platformdirs.user_cache_dir("stapes"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder
