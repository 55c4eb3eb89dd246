"""The pass that shortens viper's branches. `test_equivalence` runs it on the whole engine."""

import random
import struct

import pytest
from unicorn import UC_ARCH_ARM, UC_MODE_THUMB, Uc
from unicorn.arm_const import UC_ARM_REG_LR, UC_ARM_REG_R1, UC_ARM_REG_R2, UC_ARM_REG_R3

from stapes.toolchain.branches import shortened

NOPS = [0xBF00] * 4
END = 0x2000


def compiled_if(condition, body):
    """`if r1 <condition> r2: r3 += body`, and then a constant added to r3, as viper lays it out."""
    boolean = [0x4291, 0xD001 | condition << 8, 0x2000, 0xE000, 0x2001, 0x2800]
    code = [*boolean, 0xD104, 0xE000 | len(NOPS) + body - 1, *NOPS, *[0x3301] * body]
    code += [0xBF00] * (len(code) % 2) + [0x4A00, 0xE001, 0x0000, 0x0001, 0x189B, 0x4770]
    return struct.pack(f"<{len(code)}H", *code)


def run(code, one, other):
    core = Uc(UC_ARCH_ARM, UC_MODE_THUMB)
    core.mem_map(0, 2 * END)
    core.mem_write(0, code)
    for register, value in (UC_ARM_REG_R1, one), (UC_ARM_REG_R2, other), (UC_ARM_REG_LR, END + 1):
        core.reg_write(register, value)
    core.emu_start(1, END, count=1000)
    return core.reg_read(UC_ARM_REG_R3)


@pytest.mark.parametrize("condition", range(14))
def test_shortened_code_is_shorter_and_does_the_same(condition):
    draw = random.Random(condition)
    for body in 1, 2, *range(126, 131), 300:
        code = compiled_if(condition, body)
        assert len(short := shortened(code)) <= len(code) - 14
        for _ in range(6):
            one, other = draw.choices([0, 1, 2**31 - 1, 2**31, 2**32 - 1], k=2)
            assert run(short, one, other) == run(code, one, other)
            assert run(code, one, other) in (0x10000, 0x10000 + body)


def test_an_instruction_that_cannot_be_moved_is_refused():
    with pytest.raises(ValueError, match="may depend on its address"):
        shortened(struct.pack("<2H", 0xF000, 0xF800))
