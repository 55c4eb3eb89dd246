"""Compiles the C library to WebAssembly, with clang and lld."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

from stapes.paths import LIBRARIES

COMPILER = "clang"
MODULE = LIBRARIES / "web" / "stapes.wasm"

_C = LIBRARIES / "c"
_SOURCES = (Path(__file__).with_suffix(".c"), _C / "stapes.c", _C / "stapes_engine.c")
_OPTIONS = ("--target=wasm32", "-std=c99", "-O2", "-Wall", "-Wextra", "-Werror", "-ffreestanding")
_OPTIONS += ("-DSTAPES_STORIES=1",)  # the one module serves every ROM
_LINKING = ("-nostdlib", "-Wl,--no-entry,--strip-all")


def stamp() -> bytes:
    """Return the custom section that ends the module, which has a digest of what it was built from.

    Each version of clang gives other bytes, so this is how a test knows that the module is current.
    """
    files = (*_SOURCES, *sorted(_C.glob("*.h")))
    built_from = b"".join(map(Path.read_bytes, files)) + " ".join(_OPTIONS + _LINKING).encode()
    name = b"sources"
    content = bytes([len(name)]) + name + hashlib.sha256(built_from).digest()
    return bytes([0, len(content)]) + content


def compiled() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, MODULE.name)
        command = [COMPILER, *_OPTIONS, *_LINKING, f"-I{_C}", *_SOURCES, "-o", module]
        subprocess.run(command, check=True)
        return module.read_bytes() + stamp()
