"""Reads the firmware's source, so that the host repeats none of its declarations."""

import ast
from pathlib import Path
from types import SimpleNamespace

from stapes.paths import FIRMWARE

ENGINE = FIRMWARE / "engine"
# A ROM has the first of these, and the others only if it has a grammar, or can be taught.
CORE_MODULES = ("driver", "filters", "front_end", "rest", "kernels", "search", "decoder", "answers")
GRAMMAR_MODULES = ("sentences",)
TEACHING_MODULES = ("likeness", "templates", "tracing", "matcher")
MODULES = (*CORE_MODULES, *GRAMMAR_MODULES, *TEACHING_MODULES)
# What a PC runs in the place of each module of assembler.
TWINS = {name: f"{name}_twins" for name in ("filters", "kernels", "search", "likeness")}
TWINS["driver"] = "pc"


def joined(*modules: str) -> str:
    """Engine modules as one source with no imports.

    MicroPython folds a `const` only within the module that declares it.
    """
    body: list[ast.stmt] = []
    for module in modules:
        tree = ast.parse((ENGINE / f"{module}.py").read_text(encoding="utf-8"))
        body += [node for node in tree.body if not isinstance(node, ast.Import | ast.ImportFrom)]
    return ast.unparse(ast.Module(body, type_ignores=[])) + "\n"


def fingerprint() -> bytes:
    """All that compiled code depends on: the engine's source, and that of this package."""
    files = (file for folder in (ENGINE, Path(__file__).parent) for file in folder.glob("*.py"))
    return b"".join(map(Path.read_bytes, sorted(files)))


def functions(*modules: str) -> list[str]:
    return [n.name for n in ast.parse(joined(*modules)).body if isinstance(n, ast.FunctionDef)]


def declarations(*modules: str) -> SimpleNamespace:
    """The upper-case names that engine modules declare."""
    names: dict[str, object] = {"const": int}
    exec(joined(*modules), names)
    return SimpleNamespace(**{name: value for name, value in names.items() if name.isupper()})


abi = declarations("abi")
layout = declarations("abi", "layout")

# Each stage's function, by its number.
STAGES: dict[int, str] = {
    number: name[2:].lower()
    for name, number in vars(layout).items()
    if name.startswith("S_") and number != layout.S_DONE
}
