"""Each guard of the emulator, tripped by a few instructions."""

import pytest
from rp2040py.rp2040 import RP2040

from benchmarks.sounds import CLEAR_WORDS
from stapes.chip import core
from stapes.chip.core import ROM_AT, GuardedCore, GuardError
from stapes.chip.cycles import CycleCounter
from stapes.rom import load
from stapes.sound.files import find_sounds, read
from stapes.toolchain.thumb import compile_functions

# Leaves the address of the arena's last byte in r4.
LAST = "mov(r4, 255); add(r4, 128); add(r4, r4, r0)"


def run(instructions):
    body = "".join(f"    {line}\n" for line in instructions.split("; "))
    source = f"@micropython.asm_thumb\ndef entry(r0, r1, r2, r3):\n{body}"
    cpu = GuardedCore(compile_functions(source)["entry"], 384)
    cpu.call(0, bytes(8))
    return cpu


def test_the_arenas_first_and_last_bytes_may_be_written():
    arena = run(f"{LAST}; strb(r3, [r4, 0]); strb(r3, [r0, 0])").arena
    assert arena == bytes([4, *[0] * 382, 4])


@pytest.mark.parametrize(
    ("instructions", "message"),
    [
        (f"{LAST}; strb(r3, [r4, 1])", "wrote outside the arena's 384 bytes, at offset 384"),
        (f"{LAST}; ldrb(r3, [r4, 1])", "read outside the arena's 384 bytes, at offset 384"),
        ("sub(r0, 1); strb(r3, [r0, 0])", "wrote outside the arena's 384 bytes, at offset -1"),
        ("strb(r3, [r1, 0])", "wrote to the ROM"),
        ("ldr(r3, [r1, 64])", "read outside the ROM"),
        ("strh(r3, [r2, 0])", "wrote to the samples"),
        ("ldrh(r3, [r2, 8])", "memory that it does not have"),
        ("sub_sp(232); push({r0}); add_sp(236)", "outside the stack's 256 bytes, at offset -4"),
        ("add(r0, 2); ldr(r3, [r0, 0])", "unaligned"),
        ("add(r0, 1); strh(r3, [r0, 0])", "unaligned"),
        ("add(r1, 1); ldrh(r3, [r1, 0])", "unaligned"),
        ("mov(r8, r0)", "register that belongs to its caller"),
        ("data(2, 0xFB90, 0xF0F1)", "(?i)invalid instruction|exception"),  # sdiv: not on an M0+
    ],
)
def test_guard_trips(instructions, message):
    with pytest.raises(GuardError, match=message):
        run(instructions)


def test_a_stack_of_exactly_the_limit_passes_and_is_measured():
    assert run("sub_sp(228); push({r0}); add_sp(232)").stack_bytes == 256


def test_an_endless_loop_is_stopped(monkeypatch):
    monkeypatch.setattr(core, "_TIME_LIMIT_US", 50_000)
    with pytest.raises(GuardError, match="did not return"):
        run("label(again); b(again)")


def test_the_real_engine_trips_the_guard_in_an_arena_that_is_too_small():
    rom = load("commands")
    cramped = GuardedCore(rom.image, rom.arena_bytes - 4)
    with pytest.raises(GuardError, match="outside the arena"):
        cramped.call(rom.linked.code["entry"].start, bytes(2000))


def test_cycle_counts_match_a_second_emulators():
    rom = load("commands")
    entry = rom.linked.code["entry"].start
    samples = read(find_sounds(CLEAR_WORDS)[0])[4000:5280].tobytes()
    ours = GuardedCore(rom.image, rom.arena_bytes)
    counter = CycleCounter(ours, rom.image)
    ours.call(entry, samples)

    chip, ram, back = RP2040(), 0x20000000, 0x20030000
    chip.flash[: len(rom.image)] = rom.image
    chip.sram[1024 : 1024 + len(samples)] = samples
    for register, value in {
        0: ram,
        1: ROM_AT,
        2: ram + 1024,
        3: 1280,
        13: back,
        14: back | 1,
    }.items():
        chip.core.registers[register] = value
    chip.core.pc = ROM_AT + entry
    cycles = 0
    while chip.core.pc != back:
        cycles += chip.core.execute_instruction()
    assert bytes(chip.sram[: rom.arena_bytes]) == ours.arena
    assert counter.take().total() == pytest.approx(cycles, rel=0.01)
