"""Translates viper's expressions to C.

Viper has one kind of number, which C must split in three:

- An address is a known block of memory plus an offset. Only the offset is ever kept in a variable,
  so the C never forms a pointer that lies outside its block.
- A number is an `int32_t`. It must not overflow, except by a left shift.
- `x & 0xFFFFFFFF` is a `uint32_t`, and so is whatever is computed from it, until a right shift or a
  narrower mask makes it fit an `int32_t` again. Such a number may wrap, and compares as unsigned.
"""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import NoReturn

# A parameter with one of these names is the address of a block of memory. The rest are numbers.
BLOCKS = ("arena", "rom", "samples")
_WRITABLE = "arena"
_POINTERS = {"ptr8": 8, "ptr16": 16, "ptr32": 32}
_ELEMENTS = {8: "uint8_t", 16: "any16_t", 32: "any32_t"}
_ALL_BITS = 0xFFFFFFFF
_KEYWORDS = frozenset(
    {"auto", "case", "char", "const", "default", "do", "double", "enum", "extern", "float", "goto"}
    | {"inline", "int", "long", "register", "restrict", "short", "signed", "sizeof", "static"}
    | {"struct", "switch", "typedef", "union", "unsigned", "void", "volatile", "asm", "bool"}
)

# How tightly a piece of C binds.
_CHOICE, _OR, _AND, _BITS, _COMPARISON, _SHIFT, _SUM, _PRODUCT, _UNARY, _ATOM = range(10)
_BITWISE = {ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"}
_ARITHMETIC = {ast.Add: ("+", _SUM), ast.Sub: ("-", _SUM), ast.Mult: ("*", _PRODUCT)}
_COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">"}
_COMPARISONS |= {ast.GtE: ">="}


class UntranslatableError(Exception):
    """The source uses something that has no translation, or whose meaning C would change."""

    def __init__(self, node: ast.stmt | ast.expr, why: str) -> None:
        super().__init__(f"line {node.lineno}: `{ast.unparse(node).splitlines()[0]}` {why}")


@dataclass(frozen=True)
class Type:
    """A number if `block` is empty, an offset into that block if `bits` is 0, or else a pointer."""

    block: str = ""
    bits: int = 0
    unsigned: bool = False

    def declaring(self, name: str) -> str:
        if not self.bits:
            return f"{'u' * self.unsigned}int32_t {name}"
        return f"{'const ' * (self.block != _WRITABLE)}{_ELEMENTS[self.bits]} *{name}"


INT, UINT = Type(), Type(unsigned=True)


@dataclass(frozen=True)
class Code:
    """A C expression."""

    text: str
    binds: int = _ATOM
    type: Type = INT
    constant: int | None = None
    is_truth: bool = False  # its value is 0 or 1
    uncast: "Code | None" = None  # the same value as a `uint32_t`, if this only casts that

    def within(self, binds: int) -> str:
        """Return the text, in brackets unless it binds at least this tightly."""
        return self.text if self.binds >= binds else f"({self.text})"

    @property
    def compared(self) -> str:
        """The text as one side of a comparison."""
        return self.within(_SUM)


def c_name(name: str) -> str:
    """Return a name that C allows. It reserves its keywords, and names with a leading `_`."""
    return name + "_" if name in _KEYWORDS else name.lstrip("_") or "turn"


def _refuse(node: ast.expr, why: str = "has no translation to C") -> NoReturn:
    raise UntranslatableError(node, why)


def _number(value: int, text: str = "") -> Code:
    text = text or (f"0x{value:X}" if value > 4096 else str(value))
    return Code(text, _UNARY if text[0] == "-" else _ATOM, constant=value)


def _cast(code: Code, to: Type) -> Code:
    if code.type == to or (code.constant is not None and code.constant >= 0):
        return replace(code, type=to)
    text = f"({to.declaring('').strip()}){code.within(_UNARY)}"
    return code.uncast or Code(text, _UNARY, to, uncast=code if to == INT else None)


def _alike(*codes: Code) -> list[Code]:
    """Make all of the numbers unsigned if any is."""
    to = UINT if any(code.type.unsigned for code in codes) else INT
    return [_cast(code, to) for code in codes]


def _sum(left: Code, sign: str, right: Code, type_: Type) -> Code:
    if left.text == "0" and sign == "+":
        return replace(right, type=type_, constant=None)
    if right.text == "0":
        return replace(left, type=type_, constant=None)
    return Code(f"{left.within(_SUM)} {sign} {right.within(_SUM + (sign == '-'))}", _SUM, type_)


class Expressions:
    """Translates the expressions of one function."""

    def __init__(self, constants: Mapping[str, int], functions: Collection[str]) -> None:
        self._constants, self._functions = constants, functions
        self.variables: dict[str, Type] = {}
        self.names: set[str] = set()  # every name that the C uses

    def value(self, node: ast.expr) -> Code:
        """Translate an expression of any type."""
        code = self._translate(node)
        names = {own.id for own in ast.walk(node) if isinstance(own, ast.Name)}
        if code.constant is None and names <= self._constants.keys():
            value = eval(ast.unparse(node), {"__builtins__": {}}, dict(self._constants))
            return replace(code, constant=value)
        return code

    def number(self, node: ast.expr) -> Code:
        code = self.value(node)
        if code.type.block:
            _refuse(node, "is an address, where C needs a number")
        return code

    def test(self, node: ast.expr) -> Code:
        """Translate an expression of which only the truth matters."""
        if isinstance(node, ast.BoolOp):
            sign, binds = (" && ", _AND) if isinstance(node.op, ast.And) else (" || ", _OR)
            parts = (self.test(part).within(_COMPARISON) for part in node.values)
            return Code(sign.join(parts), binds, is_truth=True)
        code = self.number(node)
        if code.binds in (_PRODUCT, _CHOICE):  # compilers suspect these of being mistakes
            return Code(f"{code.within(_SUM)} != 0", _COMPARISON, is_truth=True)
        return code.uncast or code

    def _translate(self, node: ast.expr) -> Code:
        match node:
            case ast.Constant(int(value)) if 0 <= value < 2**31:
                return _number(int(value))
            case ast.Name(name):
                return self._name(node, name)
            case ast.Subscript(pointer, index):
                return self._element(node, pointer, self.number(index))
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(node, name, arguments)
            case ast.BinOp():
                return self._idiom(node) or self._binary(node)
            case ast.UnaryOp(ast.Not(), operand):
                return Code(f"!{self.test(operand).within(_UNARY)}", _UNARY, is_truth=True)
            case ast.UnaryOp(ast.USub() | ast.Invert() as sign, operand):
                code = self.number(operand)
                text = ("-" if isinstance(sign, ast.USub) else "~") + code.within(_ATOM)
                return Code(text, _UNARY, code.type)
            case ast.Compare(left, signs, rights) if all(type(s) in _COMPARISONS for s in signs):
                sides = [own.compared for own in _alike(*map(self.number, [left, *rights]))]
                parts = [
                    f"{sides[at]} {_COMPARISONS[type(sign)]} {sides[at + 1]}"
                    for at, sign in enumerate(signs)
                ]
                return Code(" && ".join(parts), _AND if parts[1:] else _COMPARISON, is_truth=True)
            case ast.BoolOp(_, parts):
                if not all(self.number(part).is_truth for part in parts):
                    _refuse(node, "gives one of its operands, and C would give 0 or 1")
                return self.test(node)
            case ast.IfExp(test, body, orelse):
                yes, no = _alike(self.number(body), self.number(orelse))
                text = f"{self.test(test).within(_COMPARISON)} ? {yes.within(_OR)} : {no.text}"
                return Code(text, _CHOICE, yes.type)
        _refuse(node)

    def _name(self, node: ast.expr, name: str) -> Code:
        self.names.add(name)
        if name in BLOCKS:
            return Code("0", type=Type(name))
        if name in self.variables:
            return Code(c_name(name), type=self.variables[name])
        if name not in self._constants:
            _refuse(node, "is not a constant, and has not been assigned")
        return _number(self._constants[name], c_name(name))

    def _idiom(self, node: ast.BinOp) -> Code | None:
        """Translate the things that viper must spell out, and that C can say directly."""
        match node:
            case ast.BinOp(value, ast.BitAnd(), ast.Constant(mask)) if mask == _ALL_BITS:
                return _cast(self.number(value), UINT)
            case ast.BinOp(
                stage, ast.Add(), ast.BinOp(value, ast.LShift(), ast.Name("STAGE_BITS"))
            ):
                return Code(f"THEN({self.number(stage).text}, {self.number(value).text})")
            case ast.BinOp(ast.BinOp(value, ast.BitXor(), top), ast.Sub(), ast.Constant(int(sign))):
                bits = sign.bit_length()
                if self.number(top).constant == sign == 1 << bits - 1 and bits == self._bits(value):
                    return Code(f"(int{bits}_t){self.number(value).within(_UNARY)}", _UNARY)
        return None

    def _bits(self, node: ast.expr) -> int:
        """Return how many bits a number is sure to fit, as far as a sign extension needs."""
        match node:
            case ast.Subscript(pointer) if (bits := self.value(pointer).type.bits) < 32:
                return bits
            case ast.BinOp(_, ast.BitAnd(), ast.Constant(0xFF | 0xFFFF as mask)):
                return 8 if mask == 0xFF else 16
        return 0

    def _binary(self, node: ast.BinOp) -> Code:
        left, right, kind = self.value(node.left), self.number(node.right), type(node.op)
        if left.type.block and not left.type.bits and kind in (ast.Add, ast.Sub):
            return _sum(left, _ARITHMETIC[kind][0], right, left.type)
        left = self.number(node.left)
        if kind is ast.LShift:
            known = left.constant is not None and right.constant is not None
            fits = known and 0 <= (left.constant or 0) << (right.constant or 0) < 2**31
            if fits or left.type.unsigned:
                return Code(f"{left.within(_UNARY)} << {right.within(_UNARY)}", _SHIFT, left.type)
            return Code(f"SHL({left.text}, {right.text})")
        if kind is ast.RShift:
            code = Code(f"{left.within(_UNARY)} >> {right.within(_UNARY)}", _SHIFT, left.type)
            return _cast(code, INT) if right.constant else code
        narrows = kind is ast.BitAnd and right.constant is not None and right.constant >= 0
        left, right = _alike((narrows and left.uncast) or left, right)
        if kind in _BITWISE:
            text = f"{left.within(_UNARY)} {_BITWISE[kind]} {right.within(_UNARY)}"
            code = Code(text, _BITS, left.type)
            return _cast(code, INT) if narrows else code
        if kind not in _ARITHMETIC:
            _refuse(node)
        sign, binds = _ARITHMETIC[kind]
        return Code(f"{left.within(binds)} {sign} {right.within(binds + 1)}", binds, left.type)

    def _call(self, node: ast.expr, name: str, arguments: list[ast.expr]) -> Code:
        if name in _POINTERS and len(arguments) == 1:
            return self._pointer(node, self.value(arguments[0]), _POINTERS[name])
        if name in self._functions:
            self.names |= {name, *(own.id for own in arguments if isinstance(own, ast.Name))}
            texts = [
                own.id if isinstance(own, ast.Name) and own.id in BLOCKS else self.number(own).text
                for own in arguments
            ]
            return Code(f"{c_name(name)}({', '.join(texts)})")
        numbers = [self.number(own) for own in arguments]
        if name not in ("min", "max", "abs") or any(own.type.unsigned for own in numbers):
            _refuse(node)
        if name == "abs":
            return Code(f"abs32({numbers[0].text})")
        text = numbers[0].text
        for other in numbers[1:]:
            text = f"{name}32({text}, {other.text})"
        return Code(text)

    def _pointer(self, node: ast.expr, address: Code, bits: int) -> Code:
        block = address.type.block
        if not block or address.type.bits:
            _refuse(node, f"must be given an address in one of: {', '.join(BLOCKS)}")
        place = Code(block, type=Type(block, bits))
        if address.text != "0":
            place = Code(f"{block} + {address.within(_PRODUCT)}", _SUM, place.type)
        if bits == 8:
            return place
        macro = "PTR" if block == _WRITABLE else "CONST"
        return Code(f"{macro}{bits}({place.text})", type=place.type)

    def _element(self, node: ast.expr, pointer: ast.expr, index: Code) -> Code:
        code = self.value(pointer)
        if not code.type.bits:
            _refuse(node, "indexes something that is not a pointer")
        if isinstance(pointer, ast.Call):
            address, size = self.value(pointer.args[0]), code.type.bits // 8
            if size == 1:
                return Code(f"{code.type.block}[{_sum(address, '+', index, INT).text}]")
            # An address in a variable may lie outside its block until the index is added.
            if isinstance(pointer.args[0], ast.Name) and address.text != "0":
                if index.text != "0":
                    index = Code(f"{size} * {index.within(_UNARY)}", _PRODUCT)
                whole = _sum(address, "+", index, address.type)
                return Code(f"*{self._pointer(node, whole, code.type.bits).text}", _UNARY)
        return Code(f"{code.within(_ATOM)}[{index.text}]")
