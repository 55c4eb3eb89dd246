"""Gives each value of a sentence its slot. `slots_reference` has the same stage in plain code.

It is in assembler only to be small, so that ROMs which were made without it still have room for it.
`tdnn` says how a kernel is called.
"""

import micropython

from .abi import *
from .layout import *


@micropython.asm_thumb
def resolve_slots(r0, r1, r2, r3):
    ldm(r3, {r0, r1, r2})
    lsl(r2, r2, STAGE_BITS)
    add(r2, S_ANSWER)
    mov(r12, r2)
    ldrb(r1, [r0, A_EVENT])
    add(r0, A_PAYLOAD)
    mov(r8, r0)
    ldrb(r2, [r0, P_SLOT_COUNT])
    cmp(r1, EVENT_WORD)
    skip("eq", 1)
    mov(r2, 0)
    add(r0, P_SLOTS)  # the next record to read
    lsl(r2, r2, 2)
    add(r2, r2, r0)
    mov(r9, r2)  # the end of the records
    mov(r1, r0)  # the next record to write
    mov(r2, r0)  # the first that has no slot yet
    label(new_slot)
    mov(r3, KIND_GROUP)  # the kind of the value before, in the same slot

    label(record)
    cmp_high(r0, r9)
    beq(resolved)
    ldm(r0, {r4})
    mov(r10, r4)
    lsl(r5, r4, 32 - SLOT_SHIFT)
    beq(assign)
    lsr(r5, r5, 32 - KIND_BITS)
    lsl(r4, r4, 32 - VALUE_BITS)
    lsr(r4, r4, 32 - VALUE_BITS)
    cmp(r5, KIND_TIME)
    bne(valued)

    lsl(r4, r4, 32 - SPOKEN_TIME_BITS)
    lsr(r4, r4, 32 - SPOKEN_TIME_BITS)  # the minute, once the hundreds are taken out
    mov(r6, 0)  # the hour
    label(hundreds)
    add(r6, 1)
    sub(r4, 100)
    bpl(hundreds)
    sub(r6, 1)
    add(r4, 100)
    mov(r7, 12)  # the last hour on the clock
    cmp(r6, HALF_DAY_HOURS)
    bcc(minutes)
    mov(r7, 0)
    sub(r6, HALF_DAY_HOURS)
    cmp(r6, HALF_DAY_HOURS)
    skip("cc", 2)
    sub(r6, HALF_DAY_HOURS)
    mov(r7, 12)
    cmp(r6, 12)
    skip("ne", 1)
    mov(r6, 0)
    add(r6, r6, r7)
    mov(r7, 23)
    label(minutes)
    cmp(r4, 60)
    bcc(timed)
    neg(r4, r4)
    add(r4, 120)
    sub(r6, 1)
    bmi(wrap)
    bne(timed)
    cmp(r7, 23)
    beq(timed)
    label(wrap)
    mov(r6, r7)
    label(timed)
    lsl(r6, r6, 8)
    add(r4, r4, r6)
    mov(r6, r10)
    lsl(r6, r6, 32 - JOINED_BIT)
    lsr(r6, r6, 32 - DOUBT_BITS)
    lsl(r6, r6, NUMBER_BITS)
    add(r4, r4, r6)

    label(valued)
    lsl(r6, r5, VALUE_BITS)
    orr(r4, r6)
    cmp(r5, KIND_TEXT)
    skip("ne", 1)
    mov(r5, KIND_WORD)
    cmp(r5, KIND_CHARACTER)
    bcc(apart)
    cmp(r5, r3)
    bne(apart)
    mov(r6, 1)
    lsl(r6, r6, JOINED_BIT)
    orr(r4, r6)
    label(apart)
    mov(r3, r5)
    stm(r1, {r4})

    label(assign)
    mov(r4, r10)
    lsr(r4, r4, SLOT_SHIFT)
    beq(record)
    lsl(r4, r4, SLOT_SHIFT)
    label(pending)
    cmp(r2, r1)
    beq(new_slot)
    ldr(r5, [r2, 0])
    orr(r5, r4)
    stm(r2, {r5})
    b(pending)

    label(resolved)
    mov(r0, r8)
    sub(r2, r2, r0)
    sub(r2, P_SLOTS)
    lsr(r2, r2, 2)
    strb(r2, [r0, P_SLOT_COUNT])
    mov(r0, r12)
