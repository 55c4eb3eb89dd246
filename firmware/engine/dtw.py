"""The assembler kernels for dynamic time warping (DTW), which compare the frames of templates.

`dtw_reference` says in plain code what each one does, and `tdnn` says how a kernel is called.
"""

import micropython

from .abi import *
from .layout import *


@micropython.asm_thumb
def frame_distances(r0, r1, r2, r3):
    ldr(r7, [r3, 0])
    mov(r3, 15)
    for shift in (8, 16):
        lsl(r4, r3, shift)
        orr(r3, r4)  # the low nibble of each byte
    lsl(r4, r3, 1)
    bic(r4, r3)  # the bit above it
    ldr(r1, [r7, A_PROBE])
    lsr(r2, r1, 4)
    for probe in (r1, r2):
        and_(probe, r3)
        orr(probe, r4)
    mov(r5, r7)
    add(r5, A_THEN)
    ldrh(r0, [r5, A_FROM - A_THEN])
    add(r0, r0, r7)
    ldrb(r6, [r5, 0])
    mov(r11, r6)
    ldrb(r6, [r5, A_COUNT - A_THEN])
    add(r5, A_COSTS - A_THEN)
    mov(r9, r5)
    add(r5, r5, r6)
    mov(r10, r5)

    # Four differences are found at once. Each byte of r5 is 16 + d, and |d| is 2 * max(d, 0) - d.
    label(frame)
    mov(r6, 0)
    for probe, shift in ((r1, 0), (r2, 4)):
        mov(r8, r6)
        ldr(r5, [r0, 0])
        for _ in range(shift >> 2):
            lsr(r5, r5, 4)
        and_(r5, r3)
        sub(r5, probe, r5)
        mov(r6, r5)
        and_(r6, r4)
        lsr(r7, r6, 4)
        sub(r6, r6, r7)
        and_(r6, r5)
        lsl(r6, r6, 1)
        sub(r6, r6, r5)
        add(r6, r6, r4)
    add(r0, 4)
    add_high(r6, r8)
    lsr(r7, r4, 4)
    mul(r6, r7)
    lsr(r6, r6, 24)
    mul(r6, r6)
    lsr(r6, r6, COST_SHIFT)
    cmp(r6, MAX_COST)
    bls(small)
    mov(r6, MAX_COST)
    label(small)
    mov(r7, r9)
    strb(r6, [r7, 0])
    add(r7, 1)
    mov(r9, r7)
    cmp_high(r7, r10)
    bne(frame)
    lsl(r0, r6, STAGE_BITS)
    add_high(r0, r11)


@micropython.asm_thumb
def dtw_row(r0, r1, r2, r3):
    ldm(r3, {r0, r1})
    mov(r8, r0)
    mov(r9, r1)
    mov(r1, r0)
    add(r1, A_THEN)
    ldrb(r2, [r1, A_COUNT - A_THEN])
    add(r1, A_COSTS - A_THEN)
    add(r2, r2, r1)
    mov(r10, r2)
    add(r0, A_ROW)
    ldrh(r2, [r0, 0])  # the cell above and to the left
    mov(r3, 1)
    lsl(r3, r3, 14)  # the cell to the left
    strh(r3, [r0, 0])
    mov(r7, MAX_COST)  # the least cost in this row
    label(cell)
    ldrb(r4, [r1, 0])
    cmp(r4, r7)
    bcs(dearer)
    mov(r7, r4)
    label(dearer)
    add(r5, r2, r4)
    ldrh(r2, [r0, 2])
    cmp(r2, r3)
    bcs(left)
    mov(r3, r2)
    label(left)
    add(r3, WARP_COST)
    cmp(r5, r3)
    bcs(aside)
    mov(r3, r5)
    label(aside)
    add(r3, r3, r4)
    add(r0, 2)
    strh(r3, [r0, 0])
    add(r1, 1)
    cmp_high(r1, r10)
    bne(cell)

    mov(r1, r8)
    mov(r2, r1)
    add(r2, A_PATHS)
    ldrh(r3, [r2, Q_LEAST])
    add(r3, r3, r7)
    strh(r3, [r2, Q_LEAST])
    add(r1, A_PROBE)
    ldrb(r3, [r1, A_WORST - A_PROBE])
    cmp(r3, r7)
    bcs(milder)
    strb(r7, [r1, A_WORST - A_PROBE])
    label(milder)
    mov(r0, S_MATCHER_INPUTS)
    ldrb(r3, [r1, A_ROWS - A_PROBE])
    sub(r3, 1)
    beq(warped)
    strb(r3, [r1, A_ROWS - A_PROBE])
    ldrh(r4, [r2, Q_CURSOR])
    sub(r4, r4, r3)
    lsl(r4, r4, 2)
    mov(r5, r9)
    ldr(r6, [r5, H_TEMPLATES])
    add(r5, r5, r6)
    ldr_at(r4, r5, r4)
    str(r4, [r1, 0])
    mov(r0, S_FRAME_DISTANCES)
    label(warped)
