"""An emulated Cortex-M0+ that enforces the memory budget.

The code can reach only its ROM and templates, the arena, a small stack and a block of samples.
"""

from typing import NoReturn

import unicorn as uc
from unicorn import arm_const as arm
from unicorn.unicorn_py3.unicorn import Uc, UcError

from stapes.errors import StapesError
from stapes.rom.link import EMPTY_TABLE, TEMPLATES_AT
from stapes.toolchain.source import abi

ROM_AT = 0x10000000
MAX_SAMPLE_BYTES = 32768

_PAGE = 4096
_ARENA_AT = 0x20000000 + _PAGE // 2
_STACK_TOP = 0x20010000 + _PAGE // 2
_SAMPLES_AT = 0x20020000
_RETURN_AT = 0x30000000
_PAINT = b"\xa5"
# No block of MAX_SAMPLE_BYTES takes this long, even on a slow and busy PC.
_TIME_LIMIT_US = 60_000_000
_KEPT_REGISTERS = [getattr(arm, f"UC_ARM_REG_R{number}") for number in range(4, 12)]
_ALIGNMENT_FAULT = 4  # QEMU's data abort: a core with no MPU has no other cause for one


class GuardError(StapesError):
    """The recogniser used memory outside its budget, or faulted in some other way."""


class GuardedCore:
    """Runs a ROM's Thumb code in Unicorn, and raises `GuardError` at any access out of bounds."""

    def __init__(self, image: bytes, arena_bytes: int, table: bytes = EMPTY_TABLE) -> None:
        self._arena_bytes = arena_bytes
        self._fault: str | None = None
        self.cpu = cpu = Uc(uc.UC_ARCH_ARM, uc.UC_MODE_THUMB)
        cpu.ctl_set_cpu_model(arm.UC_CPU_ARM_CORTEX_M0)
        cpu.mem_map(_RETURN_AT, _PAGE, uc.UC_PROT_EXEC)
        cpu.mem_map(_SAMPLES_AT, MAX_SAMPLE_BYTES, uc.UC_PROT_READ)
        self._fence("the ROM", ROM_AT, len(image), uc.UC_PROT_READ | uc.UC_PROT_EXEC)
        writable = uc.UC_PROT_READ | uc.UC_PROT_WRITE
        self._fence("the arena", _ARENA_AT, arena_bytes, writable)
        self._stack_at = _STACK_TOP - abi.STACK_LIMIT_BYTES
        self._fence("the stack", self._stack_at, abi.STACK_LIMIT_BYTES, writable)
        cpu.mem_write(ROM_AT, image)
        if table:  # an exported image has its templates inside it
            self._fence("the templates", ROM_AT + TEMPLATES_AT, len(table), uc.UC_PROT_READ)
            cpu.mem_write(ROM_AT + TEMPLATES_AT, table)
        cpu.hook_add(uc.UC_HOOK_MEM_INVALID, self._on_invalid)
        cpu.hook_add(uc.UC_HOOK_INTR, self._on_exception)
        self.stack_bytes = 0  # the most stack that any call has used

    @property
    def arena(self) -> bytes:
        return bytes(self.cpu.mem_read(_ARENA_AT, self._arena_bytes))

    @arena.setter
    def arena(self, content: bytes) -> None:
        self.cpu.mem_write(_ARENA_AT, content[: self._arena_bytes])

    def call(self, entry: int, samples: bytes) -> int:
        """Run entry(arena, rom, samples, count), and return its result."""
        cpu = self.cpu
        # The samples are put at the end of their region, so that a read past them faults. The stack
        # is overwritten, so that no state can survive there between calls.
        samples_at = _SAMPLES_AT + MAX_SAMPLE_BYTES - len(samples)
        cpu.mem_write(_SAMPLES_AT, samples.rjust(MAX_SAMPLE_BYTES, _PAINT))
        cpu.mem_write(self._stack_at, _PAINT * abi.STACK_LIMIT_BYTES)
        cpu.reg_write_batch(
            [
                (arm.UC_ARM_REG_R0, _ARENA_AT),
                (arm.UC_ARM_REG_R1, ROM_AT),
                (arm.UC_ARM_REG_R2, samples_at),
                (arm.UC_ARM_REG_R3, len(samples) // 2),
                (arm.UC_ARM_REG_SP, _STACK_TOP),
                (arm.UC_ARM_REG_LR, _RETURN_AT | 1),
                *((register, register) for register in _KEPT_REGISTERS),
            ]
        )
        self._fault = None
        try:
            cpu.emu_start(ROM_AT + entry | 1, _RETURN_AT, timeout=_TIME_LIMIT_US)
        except UcError as error:
            self._fail(self._fault or str(error))
        if self._fault or cpu.reg_read(arm.UC_ARM_REG_PC) != _RETURN_AT:
            self._fail(self._fault or "did not return")
        if list(cpu.reg_read_batch(_KEPT_REGISTERS)) != _KEPT_REGISTERS:
            self._fail("changed a register that belongs to its caller")
        stack = cpu.mem_read(self._stack_at, abi.STACK_LIMIT_BYTES).lstrip(_PAINT)
        self.stack_bytes = max(self.stack_bytes, len(stack) + -len(stack) % 4)
        return cpu.reg_read(arm.UC_ARM_REG_R0)

    def _fence(self, name: str, start: int, size: int, rights: int) -> None:
        """Map a region in whole pages, and trap accesses to the parts of them outside it."""
        first, end = start - start % _PAGE, start + size + -(start + size) % _PAGE
        self.cpu.mem_map(first, end - first, rights)

        def trespass(_: object, access: int, address: int, *__: object) -> None:
            verb = "wrote" if access == uc.UC_MEM_WRITE else "read"
            self._stop(f"{verb} outside {name}'s {size} bytes, at offset {address - start}")

        watched = uc.UC_HOOK_MEM_READ | uc.UC_HOOK_MEM_WRITE
        if start + size < end:
            self.cpu.hook_add(watched, trespass, begin=start + size, end=end - 1)
        if first < start:
            self.cpu.hook_add(watched, trespass, begin=first, end=start - 1)

    def _on_invalid(self, _: object, access: int, address: int, *__: object) -> bool:
        if access == uc.UC_MEM_WRITE_PROT:
            self._stop("wrote to the samples" if address >= _SAMPLES_AT else "wrote to the ROM")
        else:
            self._stop(f"used memory that it does not have, at {address:#x}")
        return False

    def _on_exception(self, _: object, number: int, *__: object) -> None:
        unaligned = number == _ALIGNMENT_FAULT
        self._stop("made an unaligned access" if unaligned else f"raised exception {number}")

    def _stop(self, fault: str) -> None:
        self._fault = self._fault or fault
        self.cpu.emu_stop()

    def _fail(self, fault: str) -> NoReturn:
        near = self.cpu.reg_read(arm.UC_ARM_REG_PC) - ROM_AT
        raise GuardError(f"the recogniser {fault} (near ROM offset {near:#x})")
