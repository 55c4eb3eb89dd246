"""Compiles the engine with mpy-cross, and cuts each function's machine code out of the result."""

import ast
import io
import json
import subprocess
import sys
import tempfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

from stapes.errors import StapesError
from stapes.storage import cached
from stapes.toolchain.assembler import expand
from stapes.toolchain.branches import shortened
from stapes.toolchain.engine import MODULES, fingerprint, functions, joined

_VIPER, _ASSEMBLER = 2, 3
_HELPER_TABLE = b"\0"
_COMPILER = version("mpy-cross").encode()


@cache
def engine_code(modules: tuple[str, ...] = MODULES) -> dict[str, bytes]:
    """Return the Thumb code of each function in some of the engine's modules, by name."""

    def make() -> bytes:
        code = compile_functions(joined("abi", "layout", *MODULES))
        return json.dumps({m: {f: code[f].hex() for f in functions(m)} for m in MODULES}).encode()

    kept = json.loads(cached(".json", fingerprint() + _COMPILER, make))
    return {name: bytes.fromhex(code) for module in modules for name, code in kept[module].items()}


def cross_compile(what: str, source: str, *options: str) -> bytes:
    """Compile source to a .mpy file for the Cortex-M0+. `what` names the source in an error."""

    def make() -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "source.py").write_text(source, encoding="utf-8")
            command = [sys.executable, "-m", "mpy_cross", "-march=armv6m", *options, "source.py"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            compiled = Path(folder, "source.mpy")
            if not compiled.exists():
                raise StapesError(f"mpy-cross cannot compile {what}: {done.stderr.strip()}")
            return compiled.read_bytes()

    return cached(".mpy", repr((source, options)).encode() + _COMPILER, make)


def compile_functions(source: str) -> dict[str, bytes]:
    """Return the machine code of each viper and assembler function, padded to 4 bytes."""
    found = _native_functions(io.BytesIO(cross_compile("the engine", expand(source))))
    names = [node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    return {name: code + bytes(-len(code) % 4) for name, code in zip(names, found, strict=True)}


def _native_functions(mpy: io.BytesIO) -> list[bytes]:
    """Extract the functions' code from a .mpy file of format 6.3.

    It reads only as much of the format as a module of leaf functions uses.
    """

    def number() -> int:
        value = 0
        while True:
            (byte,) = mpy.read(1)
            value = value << 7 | byte & 0x7F
            if byte < 0x80:
                return value

    mpy.read(4)
    strings, objects = number(), number()
    for _ in range(strings):
        length = number()
        if not length & 1:  # an odd number stands for a string that is built into MicroPython
            mpy.read((length >> 1) + 1)
    if mpy.read(objects) not in (b"", _HELPER_TABLE):
        raise ValueError("the driver expects the table of helpers to be the module's only object")
    mpy.read(number() >> 3)  # the module's own bytecode
    found = []
    for _ in range(number()):
        header = number()
        code = mpy.read(header >> 3)
        found.append(shortened(code) if header & 7 == _VIPER else code)
        for _ in range({_VIPER: 1, _ASSEMBLER: 3}[header & 7]):
            number()
    return found
