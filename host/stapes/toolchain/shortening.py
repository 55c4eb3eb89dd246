"""Shortens the names in the firmware that nobody outside it uses, before it is compiled.

MicroPython keeps every distinct name of an attribute or a parameter in RAM until it is reset. So
each module's private attributes, and each function's parameters, share a few names like `_0`.
Functions keep theirs, which a traceback shows.
"""

import ast
from collections import Counter
from collections.abc import Mapping

# Programs may pass arguments to the public functions of these modules by keyword.
_DOCUMENTED = ("listener", "coach", "story")


def shortened(sources: Mapping[str, str]) -> dict[str, str]:
    """Return the source of each of the firmware's modules, all of which must be given, by name."""
    trees = {module: ast.parse(source) for module, source in sources.items()}
    nodes = [node for tree in trees.values() for node in ast.walk(tree)]
    keywords = {node.arg for node in nodes if isinstance(node, ast.keyword)}
    declared = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    declared |= {node.id for node in nodes if isinstance(node, ast.Name)}  # as in a class's body
    users = Counter(name for tree in trees.values() for name in _private_attributes(tree))
    for module, tree in trees.items():
        # A subclass's short names would clash with those of its base in another module.
        if not any(isinstance(node, ast.ClassDef) and node.bases for node in tree.body):
            own = [name for name in _private_attributes(tree) if users[name] == 1]
            _rename_attributes(tree, [name for name in own if name not in declared])
        members = [node for top in tree.body if isinstance(top, ast.ClassDef) for node in top.body]
        for function in (*tree.body, *members):
            if isinstance(function, ast.FunctionDef) and _may_rename(module, function):
                _rename_parameters(function, {"self", *keywords})
    return {module: ast.unparse(tree) + "\n" for module, tree in trees.items()}


def _private_attributes(tree: ast.Module) -> list[str]:
    names = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    return sorted(name for name in names if name.startswith("_") and not name.endswith("__"))


def _rename_attributes(tree: ast.Module, names: list[str]) -> None:
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node.attr in names:
            node.attr = f"_{names.index(node.attr)}"


def _may_rename(module: str, function: ast.FunctionDef) -> bool:
    is_private = function.name.startswith("_") and function.name != "__init__"
    is_assembler = "micropython.asm_thumb" in map(ast.unparse, function.decorator_list)
    return not is_assembler and (is_private or module not in _DOCUMENTED)


def _rename_parameters(function: ast.FunctionDef, kept: set[str | None]) -> None:
    names = [parameter.arg for parameter in function.args.args if parameter.arg not in kept]
    inside = [node for statement in function.body for node in ast.walk(statement)]
    for node in (*function.args.args, *inside):
        if isinstance(node, ast.arg) and node.arg in names:
            node.arg = f"_{names.index(node.arg)}"
        elif isinstance(node, ast.Name) and node.id in names:
            node.id = f"_{names.index(node.id)}"
