"""A preprocessor that adds unrolled loops and missing Cortex-M0+ instructions to `asm_thumb`."""

import ast
import copy
from collections.abc import Callable, Iterator

_REGISTERS = {f"r{number}": number for number in range(13)} | {"sp": 13, "lr": 14}
_CONDITIONS = ("eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le")


def _indexed(opcode: int) -> Callable[[int, int, int], int]:
    return lambda data, base, index: opcode | index << 6 | base << 3 | data


def _high(opcode: int) -> Callable[[int, int], int]:
    return lambda first, second: opcode | (first & 8) << 4 | second << 3 | first & 7


def _on_stack(opcode: int) -> Callable[[int, int], int]:
    return lambda register, offset: opcode | register << 8 | offset // 4


def _multiple(opcode: int) -> Callable[[int, set[int]], int]:
    return lambda base, registers: opcode | base << 8 | sum(1 << r for r in registers)


_ENCODINGS: dict[str, Callable[..., int]] = {
    "strh_at": _indexed(0x5200),
    "strb_at": _indexed(0x5400),
    "ldr_at": _indexed(0x5800),
    "ldrh_at": _indexed(0x5A00),
    "ldrb_at": _indexed(0x5C00),
    "ldrsh_at": _indexed(0x5E00),
    "add_high": _high(0x4400),
    "cmp_high": _high(0x4500),
    "str_sp": _on_stack(0x9000),
    "ldr_sp": _on_stack(0x9800),
    "address_sp": _on_stack(0xA800),
    "stm": _multiple(0xC000),
    "ldm": _multiple(0xC800),
    "add_sp": lambda size: 0xB000 | size // 4,
    "sub_sp": lambda size: 0xB080 | size // 4,
    "sxtb": lambda target, source: 0xB240 | source << 3 | target,
    "sxth": lambda target, source: 0xB200 | source << 3 | target,
    "uxth": lambda target, source: 0xB280 | source << 3 | target,
    # `skip` branches over a number of 16-bit instructions, so an unrolled loop needs no label.
    "skip": lambda condition, count: 0xD000 | _CONDITIONS.index(condition) << 8 | count - 1,
    "blx": lambda register: 0x4780 | register << 3,
}


def expand(source: str) -> str:
    """Return `source` with its assembler functions rewritten in a form that mpy-cross accepts."""
    tree = ast.parse(source)
    names: dict[str, object] = {"const": int, **_REGISTERS}
    for node in list(tree.body):
        if isinstance(node, ast.Assign):
            exec(ast.unparse(node), names)
            if not isinstance(node.value, ast.Call):
                tree.body.remove(node)  # it is a Python object, which machine code cannot use
        elif isinstance(node, ast.FunctionDef) and "asm" in ast.unparse(node.decorator_list[0]):
            node.body = list(_instructions(node.body, names))
    return ast.unparse(tree)


def _instructions(body: list[ast.stmt], names: dict[str, object]) -> Iterator[ast.stmt]:
    """Yield plain instructions: unroll each `for`, evaluate each `if`, and encode the extras."""
    for statement in body:
        if isinstance(statement, ast.For):
            for bound in _rounds(statement, names):
                copies = [_Substitute(bound).visit(copy.deepcopy(s)) for s in statement.body]
                yield from _instructions(copies, names)
            continue
        if isinstance(statement, ast.If):
            if eval(ast.unparse(statement.test), names):
                yield from _instructions(statement.body, names)
            continue
        text = ast.unparse(statement)
        if text.partition("(")[0] in _ENCODINGS:
            yield ast.parse(f"data(2, {eval(text, names | _ENCODINGS)})").body[0]
        else:
            yield statement


def _rounds(loop: ast.For, names: dict[str, object]) -> Iterator[dict[str, ast.expr]]:
    """Yield the values of a loop's variables for each iteration. Registers remain names."""
    if isinstance(loop.iter, ast.Tuple):
        items = loop.iter.elts
    else:
        items = [ast.Constant(number) for number in eval(ast.unparse(loop.iter), names)]
    for item in items:
        if isinstance(loop.target, ast.Tuple) and isinstance(item, ast.Tuple):
            yield dict(zip(map(ast.unparse, loop.target.elts), item.elts, strict=True))
        else:
            yield {ast.unparse(loop.target): item}


class _Substitute(ast.NodeTransformer):
    def __init__(self, bound: dict[str, ast.expr]) -> None:
        self._bound = bound

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._bound.get(node.id, node)
