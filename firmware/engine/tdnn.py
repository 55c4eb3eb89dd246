"""The assembler kernels of the time-delay neural network (TDNN) and of its output units.

`tdnn_reference` says in plain code what each one does.

A kernel is a stage in assembler. It finds (arena, rom, value) at the address in r3, as a viper
stage does, and it may use r8 to r11, which the driver has saved. Before compiling, the host unrolls
each `for`, evaluates each `if`, and encodes the Thumb instructions that `asm_thumb` lacks.
"""

import micropython
from micropython import const

from .abi import *
from .layout import *

# These are the offsets from sp at which `tdnn_hidden` keeps its variables.
_GROUPS = const(0)
_NEW = const(4)
_HIDDEN_BYTES = const(8)
_TO_HISTORY = const(12)
_EXCESS = const(16)
_GAIN = const(20)
_ALLOWANCE = const(24)
_ROW_BYTES = const(28)
_BLOCK = const(32)
_STACK_FRAME = const(36)


@micropython.asm_thumb
def tdnn_hidden(r0, r1, r2, r3):
    ldm(r3, {r0, r1, r2})
    sub_sp(_STACK_FRAME)
    str_sp(r2, _BLOCK)
    add(r2, r2, r1)
    ldr(r3, [r2, 4 * B_GROUPS])
    str_sp(r3, _GROUPS)
    ldr(r3, [r2, 4 * B_GAIN])
    str_sp(r3, _GAIN)
    mov(r3, MAX_ACTIVATION >> 8)
    lsl(r3, r3, 8)
    add(r3, MAX_ACTIVATION & 255)
    str_sp(r3, _ALLOWANCE)
    ldr(r7, [r2, 4 * B_HISTORY])
    sub(r7, A_NEW)
    str_sp(r7, _TO_HISTORY)
    ldr(r6, [r2, 4 * B_CONTEXT])
    add(r3, r6, 1)
    lsl(r3, r3, 6)
    str_sp(r3, _HIDDEN_BYTES)
    ldr(r5, [r2, 4 * B_OUTPUTS])
    lsr(r3, r5, 1)
    str_sp(r3, _ROW_BYTES)
    ldr(r2, [r2, 4 * B_WEIGHTS])
    add(r0, A_NEW)
    str_sp(r0, _NEW)
    mov(r4, r0)
    lsl(r3, r5, 1)
    add(r3, r3, r0)
    mov(r12, r3)  # the last 8 lanes
    add(r0, r1, r2)  # the weights, read once from first to last

    mov(r1, r4)
    add(r1, A_LANES - A_NEW)
    mov(r2, 0)
    label(clear)
    stm(r1, {r2})
    sub(r5, 2)
    bne(clear)

    # Weights are stored WEIGHT_ZERO too high, so every sum is too high by this much.
    label(total)
    for k in range(KERNEL_WIDTH):
        ldrb(r3, [r4, k])
        add(r2, r2, r3)
    add(r4, r4, r7)
    mov(r7, KERNEL_WIDTH)
    sub(r6, 1)
    bpl(total)
    lsl(r3, r2, 16)
    add(r2, r2, r3)
    lsl(r2, r2, 3)
    str_sp(r2, _EXCESS)
    mov(r3, 15)
    lsl(r2, r3, 16)
    orr(r3, r2)  # picks two nibbles, so that one multiply makes two products

    label(group)
    add(r0, 16)
    ldr_sp(r1, _HIDDEN_BYTES)
    add(r1, r1, r0)
    mov(lr, r1)
    mov(r2, 0)
    for lanes in (r8, r9, r10, r11):
        mov(lanes, r2)
    ldr_sp(r1, _NEW)
    ldr_sp(r7, _TO_HISTORY)
    label(frame)
    for k in range(0, KERNEL_WIDTH, 2):
        ldm(r0, {r4, r6})
        for at, nibbles in ((0, r4), (1, r6)):
            ldrb(r2, [r1, k + at])
            for shift, lanes in ((4, r9), (8, r10), (12, r11)):
                lsr(r5, nibbles, shift)
                and_(r5, r3)
                mul(r5, r2)
                add_high(lanes, r5)
            mul(nibbles, r2)  # unmasked: the other three pairs are taken out of r8 below
            add_high(r8, nibbles)
    add(r1, r1, r7)
    mov(r7, KERNEL_WIDTH)
    cmp_high(r0, lr)
    beq(summed)
    b(frame)

    label(summed)
    ldr_sp(r1, _HIDDEN_BYTES)
    sub(r1, r0, r1)
    sub(r1, 16)
    ldr_sp(r7, _EXCESS)
    mov(r6, r8)
    for shift, lanes in ((4, r9), (8, r10), (12, r11)):
        mov(r5, lanes)
        lsl(r5, r5, shift)
        sub(r6, r6, r5)
    mov(r8, r6)
    for lanes in (r8, r9, r10, r11):
        ldm(r1, {r2})
        sub(r2, r2, r7)
        add_high(lanes, r2)

    # A lane is a 16-bit accumulator. It holds its sum plus 0x8000, so its top bit is the ReLU's
    # test.
    for pair, lanes in ((0, r8), (2, r9), (4, r10), (6, r11)):
        for odd, shift in ((0, 17), (1, 1)):
            mov(r2, lanes)
            lsl(r2, r2, shift)
            skip("cc", 3)
            mov(r7, pair + odd)
            bl(unit)
    ldr_sp(r1, _ROW_BYTES)
    lsl(r1, r1, 3)
    add(r0, r0, r1)
    ldr_sp(r1, _GROUPS)
    sub(r1, 1)
    str_sp(r1, _GROUPS)
    beq(done)
    b(group)

    label(unit)
    lsr(r2, r2, 17)
    ldr_sp(r4, _GAIN)
    mul(r2, r4)
    lsr(r2, r2, 16)
    beq(added)
    ldr_sp(r4, _ALLOWANCE)
    sub(r4, r4, r2)
    bpl(allowed)
    add(r2, r2, r4)
    mov(r4, 0)
    label(allowed)
    str_sp(r4, _ALLOWANCE)
    ldr_sp(r4, _ROW_BYTES)
    mul(r7, r4)
    add(r7, r7, r0)
    ldr_sp(r1, _NEW)
    label(row)
    add(r1, 16)
    ldm(r7, {r4})
    for k in range(1, 4):
        lsr(r5, r4, 4 * k)
        and_(r5, r3)
        mul(r5, r2)
        ldr(r6, [r1, 4 * k])
        add(r6, r6, r5)
        str(r6, [r1, 4 * k])
    and_(r4, r3)
    mul(r4, r2)
    ldr(r6, [r1, 0])
    add(r6, r6, r4)
    str(r6, [r1, 0])
    cmp_high(r1, r12)
    bne(row)
    label(added)
    bx(lr)

    label(done)
    mov(r0, MAX_ACTIVATION >> 8)
    lsl(r0, r0, 8)
    add(r0, MAX_ACTIVATION & 255)
    ldr_sp(r1, _ALLOWANCE)
    sub(r0, r0, r1)
    lsl(r0, r0, BLOCK_OFFSET_BITS)
    ldr_sp(r1, _BLOCK)
    add(r0, r0, r1)
    lsl(r0, r0, STAGE_BITS)
    add(r0, S_TDNN_BOTTLENECK)
    add_sp(_STACK_FRAME)


@micropython.asm_thumb
def tdnn_bottleneck(r0, r1, r2, r3):
    ldm(r3, {r0, r1, r2})
    lsr(r3, r2, BLOCK_OFFSET_BITS)
    lsl(r3, r3, 3)
    neg(r3, r3)
    mov(r8, r3)  # what WEIGHT_ZERO has added to every lane
    lsl(r2, r2, 32 - BLOCK_OFFSET_BITS)
    lsr(r2, r2, 32 - BLOCK_OFFSET_BITS)
    add(r2, r2, r1)
    ldr(r7, [r2, 4 * B_HISTORY])
    add(r7, r7, r0)
    add(r0, A_NEW)
    ldr(r4, [r2, 4 * B_CONTEXT])
    lsl(r4, r4, 4)
    beq(kept)
    add(r4, r4, r7)
    label(frame)
    sub(r4, KERNEL_WIDTH)
    mov(r3, r4)
    sub(r3, KERNEL_WIDTH)
    cmp(r4, r7)
    skip("ne", 1)
    mov(r3, r0)
    for _ in range(KERNEL_WIDTH // 8):
        ldm(r3, {r5, r6})
        stm(r4, {r5, r6})
    sub(r4, KERNEL_WIDTH)
    cmp(r4, r7)
    bne(frame)

    label(kept)
    ldr(r3, [r2, 4 * B_OUTPUTS])
    add(r3, r3, r0)
    mov(r9, r3)
    ldr(r3, [r2, 4 * B_SCALES])
    add(r3, r3, r1)
    mov(r4, r0)
    label(output)
    ldrh(r5, [r4, A_LANES - A_NEW])
    add(r4, 2)
    add_high(r5, r8)
    ldm(r3, {r1, r6})
    uxth(r7, r1)
    mul(r5, r7)
    add(r5, r5, r6)
    lsr(r1, r1, 16)
    ldrb(r6, [r0, 0])
    mul(r1, r6)
    add(r5, r5, r1)
    asr(r5, r5, BOTTLENECK_SHIFT)
    skip("pl", 1)
    mov(r5, 0)
    cmp(r5, MAX_INPUT)
    skip("ls", 1)
    mov(r5, MAX_INPUT)
    strb(r5, [r0, 0])
    add(r0, 1)
    cmp_high(r0, r9)
    bne(output)
    ldr(r0, [r2, 4 * B_THEN])


@micropython.asm_thumb
def score_unit(r0, r1, r2, r3):
    ldm(r3, {r0, r1, r2})
    ldr(r3, [r1, 4 * R_UNIT_INPUTS])
    add(r4, r3, 4)
    mul(r2, r4)
    ldr(r4, [r1, 4 * R_UNITS])
    add(r2, r2, r4)
    add(r2, r2, r1)
    ldm(r2, {r7})
    mov(r4, A_THEN)
    ldrb_at(r4, r0, r4)
    mov(r12, r4)
    add(r0, A_NEW)
    label(features)
    for first in (0, 4):
        ldm(r2, {r6})
        for k in range(4):
            if k == 0:
                sxtb(r5, r6)
            if 0 < k < 3:
                lsr(r5, r6, 8 * k)
                sxtb(r5, r5)
            if k == 3:
                asr(r5, r6, 24)
            ldrb(r4, [r0, first + k])
            mul(r4, r5)
            add(r7, r7, r4)
    add(r0, 8)
    sub(r3, 8)
    bne(features)
    ldr(r4, [r1, 4 * R_SCORE_SHIFT])
    asr(r7, r4)
    lsl(r0, r7, STAGE_BITS)
    add_high(r0, r12)
