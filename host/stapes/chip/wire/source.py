"""Reads the board's firmware, so that the PC repeats none of its declarations."""

import ast
from functools import cache
from types import SimpleNamespace
from typing import Any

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


def _protocol() -> SimpleNamespace:
    names: dict[str, Any] = {}
    exec(folded("protocol"), names)
    return SimpleNamespace(**vars(constants("protocol")), **names)


protocol = _protocol()
