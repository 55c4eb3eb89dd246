"""Loads the firmware's source on a PC, so that the host repeats none of its facts or its logic.

The firmware is MicroPython, and cannot simply be imported on a PC. This module parses it, and gives
its constants (`abi`, `layout`, `constants`), its text in a form that a compiler takes
(`joined_source`, `folded`), or the module itself, run under CPython (`portable`, `run`).
"""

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


def syntax_tree(module: str) -> ast.Module:
    """Parse a firmware module, whose name has the form "engine.abi" or "stapes.kept"."""
    path = FIRMWARE.joinpath(*module.split(".")).with_suffix(".py")
    return ast.parse(path.read_text(encoding="utf-8"))


def execute(source: str, file: str = "firmware", **given: object) -> dict[str, Any]:
    """Run firmware source under CPython with the names `given`, and return all of its names."""
    names: dict[str, Any] = {"const": lambda value: value, **given}
    lazy = __future__.annotations.compiler_flag  # annotations name types that were not imported
    exec(compile(source, file, "exec", lazy), names)
    return names


def joined_source(*modules: str) -> str:
    """Return several modules as one source text, without their imports.

    MicroPython folds a `const` only within the module that declares it, so the engine has to be
    compiled as one module together with the declarations that it shares.
    """
    nodes = (node for module in modules for node in syntax_tree(module).body)
    body = [node for node in nodes if not isinstance(node, ast.Import | ast.ImportFrom)]
    return ast.unparse(ast.Module(body, type_ignores=[])) + "\n"


def _declares_constant(node: ast.stmt) -> bool:
    match node:
        case ast.Assign([ast.Name()], ast.Call(ast.Name("const")) | ast.Constant()):
            return True
    return False


@cache
def _constants(module: str) -> dict[str, Any]:
    """Return the constants that a module declares, and those it imports from other firmware."""
    body, imported = syntax_tree(module).body, {}
    for node in body:
        if isinstance(node, ast.ImportFrom) and node.module:
            other = f"{module.rpartition('.')[0]}.{node.module}" if node.level else node.module
            for name in (alias.name for alias in node.names):
                if other.startswith(("engine.", "stapes.")) and (name.isupper() or name == "*"):
                    theirs = _constants(other)
                    imported |= theirs if name == "*" else {name: theirs[name]}
    declarations = ast.Module(list(filter(_declares_constant, body)), type_ignores=[])
    names = execute(ast.unparse(declarations), **imported)
    return {name: value for name, value in names.items() if name not in ("const", "__builtins__")}


def constants(module: str) -> SimpleNamespace:
    """Return the constants of a module of firmware/stapes."""
    return SimpleNamespace(**_constants(f"stapes.{module}"))


def folded(module: str) -> str:
    """Return the source of a module of firmware/stapes, with each constant replaced by its value.

    MicroPython would otherwise keep the names of public constants in the board's RAM, and look up
    those that are imported from another module each time that they are used.
    """
    values = _constants(f"stapes.{module}")

    class Folder(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return ast.Constant(values[node.id]) if node.id in values else node

        def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt | None:
            node.names = [name for name in node.names if name.name not in {*values, "const"}]
            return node if node.names and node.module not in _ONLY_FOR_TYPES else None

    tree = syntax_tree(f"stapes.{module}")
    tree.body = [node for node in tree.body if not _declares_constant(node)]
    return ast.unparse(Folder().visit(tree)) + "\n"


def viper_source(module: str) -> str:
    """Return the viper functions of a module of firmware/stapes, apart from its methods."""
    return "".join(
        ast.unparse(node) + "\n"
        for node in ast.parse(folded(module)).body
        if isinstance(node, ast.FunctionDef)
        and "micropython.viper" in map(ast.unparse, node.decorator_list)
    )


def run(module: str, find: Callable[[str], object], **given: object) -> SimpleNamespace:
    """Run a module of firmware/stapes on this PC, and return its names.

    `find` supplies each module that it imports, and `given` replaces built-in names.
    """

    def importer(name: str, _: object, __: object, wanted: tuple[str, ...], *___: object) -> object:
        if name == "stapes":
            return SimpleNamespace(**{part: find(f"stapes.{part}") for part in wanted})
        return find(name)

    built_in = vars(builtins) | {"__import__": importer} | given
    file = f"firmware/stapes/{module}.py"
    names = execute(folded(module), file, __name__=module, __builtins__=built_in)
    return SimpleNamespace(**vars(constants(module)) | names)


@cache
def portable(module: str) -> SimpleNamespace:
    """Load a module of firmware/stapes that needs no hardware. It raises the PC's StapesError."""
    if module == "errors":
        refused = type("Refused", (StapesError,), {})
        return SimpleNamespace(StapesError=StapesError, Refused=refused)
    return run(module, find_portable)


def find_portable(name: str) -> object:
    """Return the module that portable firmware gets when it imports `name`."""
    package, _, module = name.partition(".")
    return portable(module) if package == "stapes" else builtins.__import__(name)


abi = SimpleNamespace(**_constants("engine.abi"))
layout = SimpleNamespace(**_constants("engine.layout"))  # which includes everything in `abi`
protocol = portable("protocol")
