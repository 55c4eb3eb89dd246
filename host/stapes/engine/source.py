"""Reads the firmware's source, so that the host repeats none of its declarations."""

import ast
from types import SimpleNamespace

from stapes.paths import FIRMWARE

ENGINE = FIRMWARE / "engine"
VIPER_MODULES = ("front_end", "network", "decoder", "answers")


def joined(*modules: str) -> str:
    """Engine modules as one source with no imports.

    MicroPython folds a `const` only within the module that declares it.
    """
    body: list[ast.stmt] = []
    for module in modules:
        tree = ast.parse((ENGINE / f"{module}.py").read_text(encoding="utf-8"))
        body += [node for node in tree.body if not isinstance(node, ast.Import | ast.ImportFrom)]
    return ast.unparse(ast.Module(body, type_ignores=[])) + "\n"


def declarations(*modules: str) -> SimpleNamespace:
    """The upper-case names that engine modules declare."""
    names: dict[str, object] = {"const": int}
    exec(joined(*modules), names)
    return SimpleNamespace(**{name: value for name, value in names.items() if name.isupper()})


abi = declarations("abi")
layout = declarations("layout")

# Each stage's function, by its number.
STAGES: dict[int, str] = {
    number: name[2:].lower()
    for name, number in vars(layout).items()
    if name.startswith("S_") and number != layout.S_DONE
}
