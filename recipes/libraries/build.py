"""Writes every generated file of libraries/: `python -m recipes.libraries.build`."""

import shutil
import sys
from pathlib import Path

from recipes.libraries import constants, webassembly
from recipes.libraries.engine import engine_c
from stapes.paths import LIBRARIES
from stapes.storage import write_whole


def texts() -> dict[Path, str]:
    """Return what each generated text file should hold."""
    return {
        LIBRARIES / "c" / "stapes_engine.c": engine_c(),
        LIBRARIES / "c" / "stapes_abi.h": constants.public_h(),
        LIBRARIES / "c" / "stapes_layout.h": constants.layout_h(),
        LIBRARIES / "web" / "stapes-abi.js": constants.abi_js(),
    }


if __name__ == "__main__":
    if not shutil.which(webassembly.COMPILER):
        sys.exit("This needs clang and lld, to build the WebAssembly.")
    for path, text in texts().items():
        write_whole(path, text.encode())
    write_whole(webassembly.MODULE, webassembly.compiled())
