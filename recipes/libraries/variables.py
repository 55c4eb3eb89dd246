"""Decides where in a function each variable is declared, and checks the loops' counters."""

import ast
from collections.abc import Iterator

from recipes.libraries.expressions import UntranslatableError


def names_in(node: ast.AST, context: type[ast.expr_context] = ast.expr_context) -> set[str]:
    """Return the names under a node, or only those that it loads or stores."""
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def _blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    if isinstance(statement, ast.If | ast.For | ast.While):
        yield from filter(None, (statement.body, statement.orelse))


def _uses(nodes: list[ast.stmt], name: str) -> int:
    return sum(isinstance(n, ast.Name) and n.id == name for top in nodes for n in ast.walk(top))


def sets_first(statement: ast.stmt, name: str) -> bool:
    """Return whether a statement always gives the variable a value, without reading it."""
    assigns = isinstance(statement, ast.Assign) and name in names_in(statement, ast.Store)
    return assigns and name not in names_in(statement, ast.Load)


def declaration_place(body: list[ast.stmt], name: str) -> ast.stmt:
    """Return the statement at which to declare a variable, in the narrowest block that will do.

    That is inside a loop only if each turn of the loop starts by assigning it.
    """
    first = next(statement for statement in body if _uses([statement], name))
    for block in _blocks(first):
        if _uses(block, name) == _uses(body, name):
            inner = declaration_place(block, name)
            if sets_first(inner, name) or isinstance(first, ast.If):
                return inner
    return first


def separate_counters(function: ast.FunctionDef) -> set[str]:
    """Give each `for` a counter that nothing outside it uses, and return those counters' names.

    C leaves a counter one step past where Python does, and is affected by assigning to it. So a
    counter that is assigned in its loop, or whose last value may be read afterwards, is refused.
    """
    loops = [node for node in ast.walk(function) if isinstance(node, ast.For)]
    inside: dict[str, list[ast.Name]] = {}
    for loop in loops:
        if not isinstance(loop.target, ast.Name) or loop.orelse:
            raise UntranslatableError(loop, "must have one counter and no `else`")
        name = loop.target.id
        if any(name in names_in(statement, ast.Store) for statement in loop.body):
            raise UntranslatableError(loop, "assigns to its own counter")
        nodes = [loop.target, *(node for top in loop.body for node in ast.walk(top))]
        inside.setdefault(name, []).extend(
            node for node in nodes if isinstance(node, ast.Name) and node.id == name
        )
    for loop in loops:
        _refuse_reading_after(function, loop)
    counters = set()
    for name, nodes in inside.items():
        shared = len(nodes) < _uses(function.body, name)
        shared |= name in (argument.arg for argument in function.args.args)
        for node in nodes:
            node.id = f"each_{name}" if shared else name
        counters.add(nodes[0].id)
    return counters


def _refuse_reading_after(function: ast.FunctionDef, loop: ast.For) -> None:
    (name,) = names_in(loop.target)
    if _reads_first(list(_after(function.body, loop)), name):
        raise UntranslatableError(loop, "has a counter that is read after the loop")


def _after(body: list[ast.stmt], loop: ast.For) -> Iterator[ast.stmt]:
    """Yield the statements that may run after the loop, from the nearest outwards."""
    for at, statement in enumerate(body):
        if loop in ast.walk(statement):
            if statement is not loop:
                for block in _blocks(statement):
                    yield from _after(block, loop)
                if not isinstance(statement, ast.If):
                    yield statement
            yield from body[at + 1 :]


def _reads_first(statements: list[ast.stmt], name: str) -> bool:
    """Return whether the statements may read a variable before they assign it."""
    for statement in statements:
        if sets_first(statement, name):
            return False
        match statement:
            case ast.For(ast.Name(counter), head) if counter == name:
                reads = name in names_in(head)
            case ast.For(iter=head) | ast.While(head) | ast.If(head):
                reads = name in names_in(head)
                reads = reads or any(_reads_first(block, name) for block in _blocks(statement))
            case _:
                reads = name in names_in(statement)
        if reads:
            return True
    return False
