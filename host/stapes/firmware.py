"""Reads the board's firmware, so that the PC repeats none of its declarations or its logic."""

import __future__

import ast
import builtins
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

from stapes.errors import StapesError
from stapes.paths import FIRMWARE

_ONLY_FOR_TYPES = ("collections.abc", "typing")


def _tree(module: str) -> ast.Module:
    path = FIRMWARE.joinpath(*module.split(".")).with_suffix(".py")
    return ast.parse(path.read_text(encoding="utf-8"))


def _declared(node: ast.stmt) -> str | None:
    match node:
        case ast.Assign([ast.Name(name)], ast.Call(ast.Name("const")) | ast.Constant()):
            return name
    return None


@cache
def _constants(module: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for node in _tree(module).body:
        if _declared(node):
            exec(ast.unparse(node), {"const": lambda value: value}, values)
        elif isinstance(node, ast.ImportFrom) and node.module:
            for name in (alias.name for alias in node.names if alias.name.isupper()):
                if node.module.startswith(("engine.", "stapes.")):
                    values[name] = _constants(node.module)[name]
    return values


def constants(module: str) -> SimpleNamespace:
    """The constants of a module of firmware/stapes."""
    return SimpleNamespace(**_constants(f"stapes.{module}"))


def folded(module: str) -> str:
    """A module of firmware/stapes with each constant's value in its place.

    MicroPython folds a `const` only in the module that declares it, and keeps its name in RAM.
    """
    values = _constants(f"stapes.{module}")

    class Folder(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return ast.Constant(values[node.id]) if node.id in values else node

        def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt | None:
            node.names = [name for name in node.names if name.name not in {*values, "const"}]
            return node if node.names and node.module not in _ONLY_FOR_TYPES else None

    tree = _tree(f"stapes.{module}")
    tree.body = [node for node in tree.body if not _declared(node)]
    return ast.unparse(Folder().visit(tree)) + "\n"


def run(module: str, find: Callable[[str], object], **given: object) -> SimpleNamespace:
    """A module of firmware/stapes, run on this PC. `find` gives each module that it imports."""

    def importer(name: str, _: object, __: object, wanted: tuple[str, ...], *___: object) -> object:
        if name == "stapes":
            return SimpleNamespace(**{part: find(f"stapes.{part}") for part in wanted})
        return find(name)

    names = {"__name__": module, "__builtins__": vars(builtins) | {"__import__": importer} | given}
    lazy = __future__.annotations.compiler_flag  # their imports have been folded away
    exec(compile(folded(module), f"firmware/stapes/{module}.py", "exec", lazy), names)
    return SimpleNamespace(**vars(constants(module)) | names)


@cache
def portable(module: str) -> SimpleNamespace:
    """A module of firmware/stapes that needs no hardware. It raises the PC's own StapesError."""
    if module == "errors":
        refused = type("Refused", (StapesError,), {})
        return SimpleNamespace(StapesError=StapesError, Refused=refused)
    return run(module, find_portable)


def find_portable(name: str) -> object:
    package, _, module = name.partition(".")
    return portable(module) if package == "stapes" else builtins.__import__(name)


protocol = portable("protocol")
