"""The Thumb and PIO assembler routines, whose instructions only MicroPython's compiler knows."""

# ruff: noqa: ANN001, ANN201, F821

import micropython
import rp2
from engine.abi import H_ENTRY


@micropython.asm_thumb
def enter(r0, r1, r2, r3):
    """Call a ROM in flash with (arena, rom, samples, count), and return the samples it used."""
    ldr(r4, [r1, H_ENTRY])
    add(r4, r4, r1)
    data(2, 0x47A0)  # blx r4


@rp2.asm_pio(sideset_init=(rp2.PIO.OUT_LOW, rp2.PIO.OUT_LOW), autopush=True)
def i2s_left_slot():
    """Clock two 32-bit slots and push the left one. Side-set is word select, then the clock.

    `in_` reads the pin as it was just before the clock rises. That suits both an INMP441, whose
    data changes as the clock falls, and an SPH0645, whose data changes as it rises.
    """
    nop().side(0b00)
    set(x, 29).side(0b01)  # the sample starts one clock after word select changes
    nop().side(0b00)
    label("left")
    in_(pins, 1).side(0b01)
    jmp(x_dec, "left").side(0b00)
    in_(null, 2).side(0b01)
    set(x, 30).side(0b10)
    label("right")
    nop().side(0b11)
    jmp(x_dec, "right").side(0b10)
    nop().side(0b11)
