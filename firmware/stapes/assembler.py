"""The call into a ROM, in Thumb instructions that only MicroPython's compiler knows."""

# ruff: noqa: ANN001, ANN201, F821

import micropython
from engine.abi import H_ENTRY


@micropython.asm_thumb
def enter(r0, r1, r2, r3):
    """Call a ROM in flash with (arena, rom, samples, count), and return the samples it used."""
    ldr(r4, [r1, H_ENTRY])
    add(r4, r4, r1)
    data(2, 0x47A0)  # blx r4
