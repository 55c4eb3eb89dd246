"""Measures how nearly each value of a sentence was another, and rejects one that is a toss-up.

Whenever two paths with different words meet in one state, the decoder keeps only the better. If the
other would have given different values and was close to the lead, that closeness is kept as a
doubt. The same is done at the endpoint for the runner-up among the complete sentences.

Doubts are kept by position among a path's arcs that have sums, since only those affect its slots.
`doubts_reference` has the same stages in plain code. They are in assembler only to be small.
"""

import micropython

from .abi import *
from .layout import *


@micropython.asm_thumb
def weigh_rival(r0, r1, r2, r3):
    ldm(r3, {r0, r1, r2})
    ldr(r1, [r1, 4 * R_HISTORY])
    add(r1, r1, r0)
    sub(r1, LINKS_BYTES)
    add(r0, A_OFFERED)
    ldrb(r3, [r0, A_LINK - A_OFFERED])
    for side in range(2):
        if side == 0:
            lsl(r4, r2, 32 - PLACE_BITS)
        if side == 1:
            lsl(r4, r3, 32 - PLACE_BITS)
        lsr(r4, r4, 31 - PLACE_BITS)
        skip("eq", 1)
        ldrh_at(r4, r1, r4)
        strh(r4, [r0, A_PAIR + 2 * side - A_OFFERED])
    lsr(r2, r2, 8)  # the higher score
    ldrb(r3, [r0, 0])  # the lower
    cmp(r2, r3)
    skip("cs", 3)
    mov(r4, r2)
    mov(r2, r3)
    mov(r3, r4)
    ldrb(r4, [r0, A_LEADER - A_OFFERED])
    cmp(r2, r4)
    skip("cs", 1)
    mov(r2, r4)
    sub(r0, r2, r3)
    lsl(r0, r0, STAGE_BITS)
    add(r0, S_MARK_DOUBT)


@micropython.asm_thumb
def mark_doubt(r0, r1, r2, r3):
    ldm(r3, {r0, r1, r2})
    mov(r8, r0)
    asr(r2, r2, DOUBT_SHIFT)
    mov(r3, WORST_DOUBT)
    sub(r3, r3, r2)
    ble(marked)
    mov(r9, r3)  # the grade
    ldr(r2, [r1, 4 * R_HISTORY])
    add(r2, r2, r0)
    sub(r2, LINKS_BYTES)
    mov(r10, r2)
    add(r0, A_PAIR)
    ldr(r2, [r0, 0])
    mov(r11, r2)  # both entries
    mov(r3, 0)
    bl(sums_back)
    neg(r6, r3)  # how many sums each path has from this position on
    bl(swap)
    mov(r3, 0)
    bl(sums_back)
    neg(r7, r3)
    mov(r0, 0)  # the position, in bits of the doubts

    label(position)
    mov(r3, r7)
    bl(sums_back)
    mov(r12, r5)
    bl(swap)
    mov(r3, r6)
    bl(sums_back)
    cmp_high(r5, r12)
    bne(differ)
    cmp(r5, 0)
    beq(marked)
    bl(swap)
    sub(r6, 1)
    sub(r7, 1)
    cmp(r0, DOUBT_BITS * LAST_DOUBT)
    beq(position)
    add(r0, DOUBT_BITS)
    b(position)

    label(swap)
    mov(r2, r11)
    mov(r3, 16)
    ror(r2, r3)
    mov(r11, r2)
    bx(lr)

    # This follows the path in the low half of r11, and takes 1 from r3 for each arc with sums. It
    # leaves in r5 the sums that brought r3 to 0, or else 0.
    label(sums_back)
    mov(r5, 0)
    mov(r2, r11)
    uxth(r2, r2)
    label(entry)
    lsr(r4, r2, PLACE_BITS)
    beq(followed)
    lsl(r4, r4, 3)
    add(r4, r4, r1)
    push({r2})
    ldr(r2, [r1, 4 * R_ARCS])
    add(r4, r4, r2)
    ldrh(r4, [r4, 2 * ARC_SUMS])
    lsl(r2, r4, 1)
    beq(plain)
    ldrh_at(r2, r1, r2)
    cmp(r2, 0)
    beq(plain)
    sub(r3, 1)
    bne(plain)
    mov(r5, r4)
    label(plain)
    pop({r2})
    lsl(r2, r2, 32 - PLACE_BITS)
    lsr(r2, r2, 31 - PLACE_BITS)
    beq(followed)
    add_high(r2, r10)
    ldrh(r2, [r2, 0])
    b(entry)
    label(followed)
    bx(lr)

    label(differ)
    mov(r2, r10)
    ldr(r3, [r2, 4 * K_DOUBTS])
    mov(r4, r3)
    lsr(r4, r0)
    mov(r5, WORST_DOUBT)
    and_(r4, r5)
    mov(r5, r9)
    sub(r5, r5, r4)
    ble(marked)
    lsl(r5, r0)
    add(r3, r3, r5)
    str(r3, [r2, 4 * K_DOUBTS])
    label(marked)
    mov(r0, r8)
    ldr(r0, [r0, A_RETURN])


@micropython.asm_thumb
def judge_slots(r0, r1, r2, r3):
    ldm(r3, {r0, r1})
    ldr(r2, [r1, 4 * R_HISTORY])
    sub(r2, LINKS_BYTES - 4 * K_DOUBTS)
    ldr_at(r2, r0, r2)
    lsl(r2, r2, 32 - DOUBT_BITS * (LAST_DOUBT + 1))
    mov(r3, 0)  # the worst doubt
    label(doubt)
    lsr(r4, r2, 32 - DOUBT_BITS)
    cmp(r4, r3)
    skip("ls", 1)
    mov(r3, r4)
    lsl(r2, r2, DOUBT_BITS)
    bne(doubt)
    ldrb(r2, [r0, A_BEST_SCORE])
    sub(r2, PATH_START)
    mov(r4, DOUBT_WEIGHT)
    mul(r3, r4)
    beq(judged)
    ldrb(r4, [r0, A_BEST])
    lsl(r4, r4, 2)
    ldr(r5, [r1, 4 * R_WORDS])
    add(r4, r4, r5)
    ldrb_at(r4, r1, r4)  # W_THRESHOLD
    add(r4, DOUBT_WEIGHT * DOUBT_LIMIT - THRESHOLD_ZERO)
    sub(r4, r4, r3)
    cmp(r4, r2)
    bge(judged)
    mov(r2, r4)
    label(judged)
    lsl(r0, r2, STAGE_BITS)
    add(r0, S_JUDGE_PARTS)
