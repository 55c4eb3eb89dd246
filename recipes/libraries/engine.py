"""Translates the whole engine to one C file: its viper stages, and the references of the rest."""

import ast
from collections.abc import Iterator, Mapping
from types import SimpleNamespace

from recipes.libraries import lines
from recipes.libraries.constants import NOTICE, defines, source_of
from recipes.libraries.expressions import UntranslatableError, c_name
from recipes.libraries.functions import Function, prototype
from recipes.libraries.variables import names_in
from stapes.toolchain.engine import MODULES, REFERENCES, STAGES, STORY_STAGES, joined
from stapes.toolchain.source import execute

_ENTRY, _DISPATCH = "entry", "dispatch"
_STAGE_NAMES = (*STAGES.values(), *STORY_STAGES.values())
_OPENING = """
//
// This is the recogniser in portable C. Each function is the translation of the one that has its
// name in firmware/engine, and gives the same results, bit for bit.

#include "stapes_engine.h"

#if STAPES_PORTABLE
"""
_CLOSING = """
size_t stapes_engine(uint8_t *arena, const uint8_t *rom, const int16_t *samples, size_t count) {
    return (size_t)entry(arena, rom, (const uint8_t *)samples, (int32_t)count);
}

#endif"""


def engine_c() -> str:
    # The driver calls everything else, so it comes last.
    modules = [REFERENCES.get(module, module) for module in (*MODULES[1:], MODULES[0])]
    sources = {module: source_of(f"engine.{module}") for module in modules}
    trees = {module: ast.parse(source) for module, source in sources.items()}
    functions = {
        node.name: node
        for tree in trees.values()
        for node in tree.body
        if isinstance(node, ast.FunctionDef)
    }
    micropython = SimpleNamespace(viper=lambda function: function)
    names = execute(joined("abi", "layout", *modules), micropython=micropython)
    constants = {name: value for name, value in names.items() if type(value) is int}
    if len(set(map(c_name, constants))) < len(constants):
        raise ValueError("two of the engine's constants differ only by a leading underscore")
    wanted = _reached(functions)
    text = [NOTICE + _OPENING]
    for module, tree in trees.items():
        text += [*lines.comment(f"---- {module}.py ----\n\n{ast.get_docstring(tree)}"), ""]
        if own := defines(sources[module], constants):
            text += [*own, ""]
        comments = lines.Comments(sources[module])
        for node in tree.body:
            if isinstance(node, ast.FunctionDef) and node.name in wanted:
                try:
                    text += [*_definition(node, constants, functions, comments), ""]
                except UntranslatableError as error:
                    error.add_note(f"in firmware/engine/{module}.py")
                    raise
    return lines.text_of("\n".join([*text[:-1], _CLOSING]).split("\n"))


def _reached(functions: Mapping[str, ast.FunctionDef]) -> set[str]:
    """Return the functions that the entry point needs. The taps for training are not among them."""
    found, waiting = set(), [_ENTRY, *_STAGE_NAMES]
    while waiting:
        found.add(name := waiting.pop())
        calls = (node.func for node in ast.walk(functions[name]) if isinstance(node, ast.Call))
        waiting += {own for call in calls for own in names_in(call) & functions.keys()} - found
    return found


def _definition(
    function: ast.FunctionDef,
    constants: Mapping[str, int],
    functions: Mapping[str, ast.FunctionDef],
    comments: lines.Comments,
) -> Iterator[str]:
    if function.name != _DISPATCH:
        qualifier = "STAGE" if function.name in _STAGE_NAMES else "HELPER"
        yield from Function(function, constants, functions, comments).definition(qualifier)
        return
    yield "// Call a stage by its number."
    yield f"HELPER {prototype(function)} {{"
    yield "    switch (stage) {"
    for number, name in STAGES.items():
        start = f"    case S_{name.upper()}:"
        if other := STORY_STAGES.get(number):
            yield start
            yield f"        if (STAPES_STORIES && rom[H_STORY]) return {other}(arena, rom, value);"
            start = " " * 7
        yield f"{start} return {c_name(name)}(arena, rom, value);"
    yield from ("    default: return S_DONE;", "    }", "}")
