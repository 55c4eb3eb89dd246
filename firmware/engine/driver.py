"""The ROM's entry point, which gathers samples into chunks and calls the stages in turn.

`driver_reference` has the same logic in plain code.
"""

import micropython
from micropython import const

from .abi import *
from .layout import *

# A viper function starts by following pointers from its function object to MicroPython's table of
# helpers, and it passes each argument and its result through helper 3 or 4. The first five words of
# the driver's stack frame stand in for all of those structures, with helpers that change nothing.
# That is why a ROM needs no interpreter.
_TABLE = const(0)
_CONTEXT = const(4)
_CONSTANTS = const(8)
_FROM_OBJECT = const(12)
_TO_OBJECT = const(16)
_ARENA = const(20)
_ROM = const(24)
_VALUE = const(28)
_SAMPLES = const(32)
_FRAME = const(40)


@micropython.asm_thumb
def entry(r0, r1, r2, r3):
    for low, high in ((r4, r8), (r5, r9), (r6, r10), (r7, r11)):
        mov(low, high)
    push({r4, r5, r6, r7})
    sub_sp(_FRAME)
    str_sp(r0, _ARENA)
    str_sp(r1, _ROM)
    str_sp(r2, _SAMPLES)
    mov(r4, r0)
    mov(r5, r2)  # the next sample
    lsl(r6, r3, 1)
    add(r6, r6, r2)  # the end of the samples
    mov(r7, r1)
    mov(r0, sp)
    str_sp(r0, _TABLE)
    str_sp(r0, _CONSTANTS)
    sub(r0, 4)
    str_sp(r0, _CONTEXT)
    bl(past_helper)
    bx(lr)
    label(past_helper)
    mov(r0, lr)
    str_sp(r0, _FROM_OBJECT)
    str_sp(r0, _TO_OBJECT)
    ldrb(r0, [r4, A_EVENT])
    mov(r1, EVENT_NONE)
    strb(r1, [r4, A_EVENT])
    lsl(r0, r0, STAGE_BITS)
    beq(gather)
    add(r0, S_NEXT_FRAME)
    b(run)

    label(gather)
    ldrb(r1, [r4, A_FILL])
    lsl(r1, r1, 2)
    add(r1, r1, r4)
    mov(r2, 0)
    mov(r3, r4)
    add(r3, 4 * CHUNK_SAMPLES)
    label(sample)
    cmp(r5, r6)
    beq(used_up)
    ldrsh_at(r0, r5, r2)
    add(r5, 2)
    str(r0, [r1, A_CHUNK])
    add(r1, 4)
    cmp(r1, r3)
    bne(sample)
    strb(r2, [r4, A_FILL])
    b(gathered)

    label(whole)
    sub(r0, r6, r5)
    cmp(r0, 2 * CHUNK_SAMPLES)
    bcc(gather)
    for k in range(CHUNK_SAMPLES):
        ldrh(r0, [r5, 2 * k])
        sxth(r0, r0)
        str(r0, [r4, A_CHUNK + 4 * k])
    add(r5, 2 * CHUNK_SAMPLES)
    label(gathered)
    ldrb(r0, [r4, A_FRAMES])
    lsr(r0, r0, 7)  # this leaves STARTED
    add(r0, S_START)
    label(run)
    lsl(r1, r0, 32 - STAGE_BITS)
    label(stage)
    asr(r0, r0, STAGE_BITS)
    str_sp(r0, _VALUE)
    lsr(r1, r1, 31 - STAGE_BITS)
    add(r1, T_STAGES)
    ldrh_at(r1, r7, r1)
    add(r1, r1, r7)
    mov(r12, r1)
    mov(r0, sp)
    mov(r1, 3)
    mov(r2, 0)
    address_sp(r3, _ARENA)
    blx(r12)
    lsl(r1, r0, 32 - STAGE_BITS)
    bne(stage)
    ldrb(r0, [r4, A_EVENT])
    cmp(r0, EVENT_NONE)
    beq(whole)
    b(leave)

    label(used_up)
    sub(r1, r1, r4)
    lsr(r1, r1, 2)
    strb(r1, [r4, A_FILL])
    label(leave)
    ldr_sp(r0, _SAMPLES)
    sub(r0, r5, r0)
    lsr(r0, r0, 1)
    add_sp(_FRAME)
    pop({r4, r5, r6, r7})
    for low, high in ((r4, r8), (r5, r9), (r6, r10), (r7, r11)):
        mov(high, low)
