"""Implements viper's `ptr8`, `ptr16` and `ptr32` for numba, so that it can compile the engine.

As in viper, a pointer is made from an address. A load gives a plain integer, which is unsigned for
8 and 16 bits, and a store keeps the low bits of its value.
"""

import operator
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.datamodel import models
from numba.extending import intrinsic, lower_builtin, register_model, type_callable

from stapes.toolchain.source import execute


class _Pointer(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"ptr{bits}")


@register_model(_Pointer)
class _PointerModel(models.PrimitiveModel):
    def __init__(self, manager: object, pointer: _Pointer) -> None:
        super().__init__(manager, pointer, ir.IntType(pointer.bits).as_pointer())


@type_callable(operator.getitem)
def _type_load(_: object) -> Callable[..., object]:
    return lambda pointer, index: types.int64 if isinstance(pointer, _Pointer) else None


@type_callable(operator.setitem)
def _type_store(_: object) -> Callable[..., object]:
    return lambda pointer, index, value: types.none if isinstance(pointer, _Pointer) else None


@lower_builtin(operator.getitem, _Pointer, types.Integer)
def _load(context: Any, builder: Any, signature: Any, args: Any) -> object:
    value = builder.load(builder.gep(args[0], [args[1]]))
    widen = builder.sext if signature.args[0].bits == 32 else builder.zext
    return widen(value, ir.IntType(64))


@lower_builtin(operator.setitem, _Pointer, types.Integer, types.Integer)
def _store(context: Any, builder: Any, signature: Any, args: Any) -> object:
    value = builder.trunc(args[2], ir.IntType(signature.args[0].bits))
    builder.store(value, builder.gep(args[0], [args[1]]))
    return context.get_dummy_value()


def _constructor(bits: int) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> object:
        return builder.inttoptr(args[0], ir.IntType(bits).as_pointer())

    return intrinsic(lambda typing_context, address: (_Pointer(bits)(types.int64), build))


ptr8, ptr16, ptr32 = _constructor(8), _constructor(16), _constructor(32)


def with_numba(source: str, viper: Callable[..., Any]) -> dict[str, Any]:
    """Run firmware source with `viper` standing in for its decorator, and return its names."""
    micropython = SimpleNamespace(viper=viper)
    return execute(source, micropython=micropython, ptr8=ptr8, ptr16=ptr16, ptr32=ptr32)
