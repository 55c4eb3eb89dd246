"""Compiles the engine's source to machine code for this PC, and loads it.

Numba compiles it once, and the object file is kept in the cache folder. Later runs only load that
file, because importing numba takes longer than recognising half an hour of sound.
"""

import ctypes
import sys
from functools import cache, partial
from types import SimpleNamespace

import llvmlite.binding as llvm

from stapes.storage import cached
from stapes.toolchain.engine import MODULES, REFERENCES, STAGES, STORY_STAGES, fingerprint, joined

# These are the engine's functions that the host calls, each with its number of arguments.
_EXPORTS = {
    "entry": 4,
    "hear_energies": 4,
    "tap_energies": 5,
    "tap_inputs": 5,
    "tap_matches": 4,
    "speaker_score": 3,
}
_MOST_ARGUMENTS = 5
_SYMBOL = "stapes_engine"


@cache
def compiled() -> SimpleNamespace:
    """Return the engine's exported functions. They take addresses, as they do on the chip."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    machine = target.create_target_machine(cpu, features, 3, jit=True)
    key = f"{target.triple} {cpu} {features}".encode() + fingerprint()
    code = cached(".o", key, lambda: machine.emit_object(_translated()))
    loader = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    loader.add_object_file(llvm.ObjectFileRef.from_data(code))
    loader.finalize_object()
    form = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * (3 + _MOST_ARGUMENTS))
    function = form(loader.get_function_address(_SYMBOL))
    vars(function)["loader"] = loader  # the loader owns the code, so it must outlive every caller

    def call(*arguments: int) -> int:
        # A numba function's first two arguments point at its result and at any exception.
        result = (ctypes.c_int64 * 2)()
        function(result, ctypes.byref(result, 8), *arguments)
        return result[0]

    exports = {
        name: partial(call, number, *[0] * (_MOST_ARGUMENTS - count))
        for number, (name, count) in enumerate(_EXPORTS.items())
    }
    return SimpleNamespace(**exports)


def _translated() -> llvm.ModuleRef:
    """Translate the engine to LLVM IR, behind one function that takes an export's number."""
    if sys.stderr.isatty():
        print("Compiling the engine for this PC. That is done once.", file=sys.stderr)
    import numba

    from stapes.toolchain.pointers import with_numba

    modules = [REFERENCES.get(module, module) for module in MODULES]
    viper = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)  # pyright: ignore[reportCallIssue]
    stages = {number: f"{name}(arena, rom, value)" for number, name in STAGES.items()}
    for number, name in STORY_STAGES.items():
        stages[number] = f"{name}(arena, rom, value) if ptr8(rom)[H_STORY] else {stages[number]}"
    arguments = [f"argument{n}" for n in range(_MOST_ARGUMENTS)]
    exports = [f"{name}({', '.join(arguments[-count:])})" for name, count in _EXPORTS.items()]
    switches = _switch("dispatch", ["arena", "rom", "value"], stages)
    switches += _switch("export", arguments, dict(enumerate(exports)))
    names = with_numba(joined("abi", "layout", *modules) + switches, viper)
    export, signature = names["export"], (numba.int64,) * (1 + _MOST_ARGUMENTS)
    export.compile(signature)
    module = llvm.parse_assembly(export.inspect_llvm(signature))
    module.get_function(export.overloads[signature].fndesc.mangled_name).name = _SYMBOL
    return module


def _switch(name: str, arguments: list[str], cases: dict[int, str]) -> str:
    """Return the source of a function that makes the call in `cases` that its `number` selects."""
    lines = [f"    if number == {number}: return {call}" for number, call in cases.items()]
    head = ["@micropython.viper", f"def {name}(number, {', '.join(arguments)}):"]
    return "\n".join([*head, *lines, "    return 0\n"])
