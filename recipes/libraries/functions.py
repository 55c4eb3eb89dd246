"""Translates a viper function to a C function, statement by statement, with its comments."""

import ast
from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy

from recipes.libraries import lines
from recipes.libraries.expressions import (
    BLOCKS,
    INT,
    UINT,
    Expressions,
    Type,
    UntranslatableError,
    c_name,
)
from recipes.libraries.variables import declaration_place, names_in, separate_counters, sets_first

# A loop that has a fixed number of turns, up to this many, and no loop inside it, is marked to be
# unrolled.
_MOST_UNROLLED = 16
_UPDATES = {ast.Add: "+=", ast.Sub: "-=", ast.Mult: "*=", ast.RShift: ">>="}
_UPDATES |= {ast.BitAnd: "&=", ast.BitOr: "|=", ast.BitXor: "^="}


def prototype(function: ast.FunctionDef) -> str:
    parameters = (
        Type(own.arg, 8).declaring(f"restrict {own.arg}")
        if own.arg in BLOCKS
        else INT.declaring(c_name(own.arg))
        for own in function.args.args
    )
    return f"int32_t {c_name(function.name)}({', '.join(parameters)})"


class Function:
    """One function's translation. `names` are the constants and functions that its C uses."""

    def __init__(
        self,
        function: ast.FunctionDef,
        constants: Mapping[str, int],
        functions: Collection[str],
        comments: lines.Comments,
    ) -> None:
        self._function = function = deepcopy(function)
        self._comments = comments
        self._expressions = Expressions(constants, functions)
        self._parameters = [own.arg for own in function.args.args]
        self._body = function.body[bool(ast.get_docstring(function)) :]
        counters = separate_counters(function)
        given = {*self._parameters, *counters}
        self._expressions.variables = {name: INT for name in given if name not in BLOCKS}
        self._infer_types(given)
        self._declared_at: dict[ast.stmt, list[str]] = {}
        for name in self._expressions.variables:
            if name not in given:
                self._declared_at.setdefault(declaration_place(self._body, name), []).append(name)
        self.names = self._expressions.names

    def definition(self, qualifier: str) -> list[str]:
        body = list(self._block(self._body))
        unused = [f"(void){c_name(name)};" for name in self._parameters if name not in self.names]
        return [
            *lines.comment(ast.get_docstring(self._function) or ""),
            f"{qualifier} {prototype(self._function)} {{",
            *lines.indented(unused + body),
            "}",
        ]

    def _infer_types(self, given: set[str]) -> None:
        """Give each variable the type of its values. It is unsigned if any of them is."""
        types, before = self._expressions.variables, None
        nodes = (
            _spelt_out(node)
            for node in ast.walk(self._function)
            if isinstance(node, ast.Assign | ast.AugAssign)
        )
        assignments = sorted(nodes, key=lambda node: node.lineno)
        while types != before:
            before = dict(types)
            for assignment in assignments:
                for target, value in _pairs(assignment):
                    if isinstance(target, ast.Name):
                        found = self._expressions.value(value).type
                        known = types.setdefault(target.id, found)
                        if {found, known} == {INT, UINT} and target.id not in given:
                            types[target.id] = UINT
                        elif found != known or target.id in BLOCKS:
                            raise UntranslatableError(assignment, "changes a variable's type")

    def _block(self, statements: list[ast.stmt]) -> Iterator[str]:
        for statement in statements:
            yield from self._comments.above(statement)
            new = self._declared_at.get(statement, [])
            for name in new:
                if not sets_first(statement, name):
                    kind = self._expressions.variables[name]
                    zero = "NULL" if kind.bits else "0"
                    yield f"{kind.declaring(c_name(name))} = {zero};"
            fresh = {name for name in new if sets_first(statement, name)}
            yield from self._comments.beside(statement, list(self._statement(statement, fresh)))

    def _statement(self, statement: ast.stmt, fresh: set[str]) -> Iterator[str]:
        translate = self._expressions
        match statement:
            case ast.Assign() | ast.AugAssign():
                for target, value in _in_order(_spelt_out(statement)):
                    left = translate.value(target)
                    is_new = isinstance(target, ast.Name) and target.id in fresh
                    text = left.type.declaring(left.text) if is_new else left.text
                    code = translate.value(value) if left.type.block else translate.number(value)
                    offset = is_new and left.type.block and not left.type.bits
                    note = f"  // an offset from `{left.type.block}`" if offset else ""
                    yield (self._update(target, value) or f"{text} = {code.text};") + note
            case ast.If():
                yield from self._if(statement, "if")
            case ast.While(test, body, []):
                yield from self._braced(f"while ({translate.test(test).text})", body)
            case ast.For(ast.Name(counter), ast.Call(ast.Name("range"), limits, [])):
                yield from self._for(statement, c_name(counter), limits)
            case ast.Return(value) if value:
                yield f"return {translate.number(value).text};"
            case ast.Expr(ast.Call() as call):
                yield f"{translate.number(call).text};"
            case ast.Pass():
                pass
            case ast.Break() | ast.Continue():
                yield f"{ast.unparse(statement)};"
            case _:
                raise UntranslatableError(statement, "has no translation to C")

    def _update(self, target: ast.expr, value: ast.expr) -> str | None:
        """Return an assignment in the form `x += y`, if it has that form."""
        if not isinstance(value, ast.BinOp) or type(value.op) not in _UPDATES:
            return None
        if ast.unparse(value.left) != ast.unparse(target):
            return None
        left, right = self._expressions.value(target), self._expressions.number(value.right)
        return f"{left.text} {_UPDATES[type(value.op)]} {right.text};"

    def _braced(self, head: str, body: list[ast.stmt]) -> list[str]:
        return [f"{head} {{", *lines.indented(self._block(body)), "}"]

    def _if(self, statement: ast.If, word: str) -> Iterator[str]:
        head = f"{word} ({self._expressions.test(statement.test).text})"
        own = self._braced(head, statement.body)
        yield from own[:-1] if statement.orelse else own
        match statement.orelse:
            case [ast.If() as other] if other not in self._declared_at:
                yield from lines.indented(self._comments.above(other))
                yield from self._comments.beside(other, list(self._if(other, "} else if")))
            case [_, *_]:
                yield from self._braced("} else", statement.orelse)

    def _for(self, loop: ast.For, counter: str, limits: list[ast.expr]) -> Iterator[str]:
        zero, one = (ast.Constant(number) for number in range(2))
        nodes = [zero, *limits, one] if len(limits) == 1 else [*limits, one][:3]
        start, end, step = map(self._expressions.number, nodes)
        if not step.constant or UINT in (start.type, end.type):
            raise UntranslatableError(loop, "must have signed limits and a constant step")
        first, last = f"int32_t {counter} = {start.text}", end.compared
        # Python works out the end once. C must too, if the loop could change it.
        changed = set().union(*(names_in(own, ast.Store) for own in loop.body))
        if end.constant is None and (
            names_in(nodes[1]) & changed or not isinstance(nodes[1], ast.Name)
        ):
            last = f"{counter}_end"
            first += f", {last} = {end.text}"
        if start.constant is not None and end.constant is not None:
            inner = (own for top in loop.body for own in ast.walk(top))
            is_innermost = not any(isinstance(own, ast.For | ast.While) for own in inner)
            turns = len(range(start.constant, end.constant, step.constant))
            if is_innermost and turns <= _MOST_UNROLLED:
                yield "UNROLL"
        advance = {1: "++", -1: "--"}.get(step.constant, f" += {step.text}")
        sign = "<" if step.constant > 0 else ">"
        head = f"for ({first}; {counter} {sign} {last}; {counter}{advance})"
        yield from self._braced(head, loop.body)


def _spelt_out(statement: ast.Assign | ast.AugAssign) -> ast.Assign:
    """Return `x += y` as `x = x + y`."""
    if isinstance(statement, ast.Assign):
        return statement
    value = ast.BinOp(statement.target, statement.op, statement.value)
    return ast.copy_location(
        ast.Assign([statement.target], ast.copy_location(value, statement)), statement
    )


def _pairs(assignment: ast.Assign) -> list[tuple[ast.expr, ast.expr]]:
    """Return each target of an assignment, with its value."""
    match assignment:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            if all(isinstance(target, ast.Name) for target in targets):
                return list(zip(targets, values, strict=True))
        case ast.Assign(targets, value):
            if all(isinstance(target, ast.Name | ast.Subscript) for target in targets):
                return [(target, value) for target in targets]
    raise UntranslatableError(assignment, "has no translation to C")


def _in_order(assignment: ast.Assign) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Split an assignment of several targets into single ones that have the same effect."""
    pairs = _pairs(assignment)
    if len(assignment.targets) > 1:
        *others, last = assignment.targets
        if not isinstance(last, ast.Name) or any(last.id in names_in(own) for own in others):
            raise UntranslatableError(assignment, "must end its targets with a separate variable")
        if isinstance(assignment.value, ast.Constant):
            yield from pairs
        else:
            yield from [pairs[-1], *((target, last) for target in others)]
        return
    while pairs:
        for pair in pairs:
            others = (value for target, value in pairs if target is not pair[0])
            if not any(names_in(pair[0]) & names_in(value) for value in others):
                break
        else:
            raise UntranslatableError(assignment, "swaps variables: use a third one")
        pairs.remove(pair)
        yield pair
