"""Counts the cycles of the portable C and of the Thumb code, in the same emulated Cortex-M0+."""

import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stapes.chip.core import ROM_AT, GuardedCore
from stapes.chip.cycles import CycleCounter
from stapes.export.image import self_contained
from stapes.paths import LIBRARIES
from stapes.rom import Rom
from stapes.sound.files import Samples

COMPILER = "arm-none-eabi-gcc"
CORTEX_M0 = ("-mcpu=cortex-m0plus", "-mthumb", "-std=c99", "-ffreestanding")

_BLOCK_SAMPLES = 320
_CODE_AT = 0x30000  # beyond any ROM, and beyond where `GuardedCore` puts a table of templates


@dataclass(frozen=True)
class Build:
    """The portable engine, as machine code that is linked to lie at _CODE_AT in the emulator."""

    code: bytes
    functions: dict[int, str]  # by their offsets from the start of the ROM

    @property
    def entry(self) -> int:
        return next(at for at, name in self.functions.items() if name == "stapes_engine")


@dataclass(frozen=True)
class Run:
    cycles: Counter[str]  # by function
    stack_bytes: int
    arena: bytes


def build(optimisation: str) -> Build:
    source = LIBRARIES / "c" / "stapes_engine.c"
    link = ["-nostdlib", f"-Wl,-Ttext={ROM_AT + _CODE_AT:#x},-e,stapes_engine", "-lgcc"]
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: object) -> str:
            return subprocess.check_output([*map(str, command)], cwd=folder, text=True)

        run(COMPILER, *CORTEX_M0, optimisation, "-DSTAPES_PORTABLE=1", source, *link, "-o", "elf")
        run("arm-none-eabi-objcopy", "-Obinary", "elf", "bin")
        symbols = map(str.split, run("arm-none-eabi-nm", "--size-sort", "-S", "elf").splitlines())
        functions = {int(at, 16) - ROM_AT: name.partition(".")[0] for at, _, _, name in symbols}
        return Build(Path(folder, "bin").read_bytes(), functions)


def run(rom: Rom, samples: Samples, portable: Build | None = None) -> Run:
    """Hear the samples in blocks of 20 ms, with the portable C or else the ROM's own code."""
    image = self_contained(rom)
    functions = {place.start: name for name, place in rom.linked.code.items()}
    entry = rom.linked.code["entry"].start
    if portable:
        image = image.ljust(_CODE_AT, b"\0") + portable.code
        functions, entry = portable.functions, portable.entry
    core = GuardedCore(image, rom.arena_bytes, b"")
    counter = CycleCounter(core, image)
    while len(samples):
        samples = samples[core.call(entry, samples[:_BLOCK_SAMPLES].astype(np.int16).tobytes()) :]
    cycles: Counter[str] = Counter()
    for at, count in counter.take().items():
        cycles[functions[max(start for start in functions if start <= at)]] += count
    return Run(cycles, core.stack_bytes, core.arena)
