"""The firmware's source, compiled for this PC by numba.

The joined source is written to the cache folder under its own hash, because numba caches machine
code beside a file and notices a change only in that file.
"""

import hashlib
import importlib.util
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

from stapes.engine.source import MODULES, STAGES, TWINS, joined
from stapes.paths import cache_folder, write_whole

_PRELUDE = """\
import types
import numba
from stapes.engine.pointers import ptr8, ptr16, ptr32
const = int
micropython = types.SimpleNamespace(viper=numba.njit(nogil=True, cache=True))
"""


def _dispatcher() -> str:
    """The ROM's table of stages, as the function that `pc` declares."""
    lines = ["@micropython.viper", "def dispatch(stage, arena, rom, value):"]
    for number, name in STAGES.items():
        lines.append(f"    if stage == {number}: return {name}(arena, rom, value)")
    return "\n".join([*lines, "    return S_DONE", ""])


@cache
def compiled() -> ModuleType:
    """A module with the engine's functions. They take addresses, as they do on the chip."""
    modules = (TWINS.get(module, module) for module in MODULES)
    source = _PRELUDE + joined("abi", "layout", *modules) + _dispatcher()
    pointers = Path(__file__).with_name("pointers.py").read_bytes()
    digest = hashlib.sha256(source.encode() + pointers).hexdigest()
    name = f"stapes_engine_{digest[:16]}"
    path = cache_folder() / f"{name}.py"
    if not path.exists():
        write_whole(path, source.encode())
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
