"""Compares the cycles of the assembler kernels with those of the same arithmetic in C.

It links the compiled `kernels.c` into a ROM in place of the assembler, and runs both ROMs in the
same emulator.
"""

import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from stapes.chip.core import GuardedCore
from stapes.chip.cycles import CycleCounter
from stapes.report.budget import SPEECH, by_stage
from stapes.rom.link import link
from stapes.rom.model import Model
from stapes.sound.files import read
from stapes.toolchain.source import layout

COMPILER = "arm-none-eabi-gcc"
OPTIONS = ("-O3", "-mcpu=cortex-m0plus")
KERNELS = {
    "filters": ("pre_emphasise", "filterbank"),
    "network": ("tdnn_hidden", "tdnn_bottleneck", "score_unit"),
}

# Each stage must be one piece of code that calls nothing.
_STANDING_ALONE = ("-mthumb", "-ffreestanding", "-ffunction-sections", "-fno-strict-aliasing")


def compiled(paired: bool) -> dict[str, bytes]:
    """Compile `kernels.c`, and return each stage's machine code.

    With `paired`, the C gets two products from each multiplication, as the assembler does.
    """
    names = [f"-D{name}={value}" for name, value in vars(layout).items() if isinstance(value, int)]
    source, code = Path(__file__).with_name("kernels.c"), {}
    with tempfile.TemporaryDirectory() as folder:
        build = [COMPILER, *OPTIONS, *_STANDING_ALONE, *names, *["-DPAIRED"] * paired, "-c", source]
        subprocess.run(build, cwd=folder, check=True)
        for stage in (stage for stages in KERNELS.values() for stage in stages):
            cut = ["arm-none-eabi-objcopy", "-Obinary", f"-j.text.{stage}", "kernels.o", stage]
            subprocess.run(cut, cwd=folder, check=True)
            code[stage] = Path(folder, stage).read_bytes()
    return code


def run(model: Model, replaced: Mapping[str, bytes]) -> tuple[dict[str, int], bytes]:
    """Return each kind of kernel's cycles for a second of speech, and the arena afterwards."""
    linked, samples = link(model, replaced), read(SPEECH)
    core = GuardedCore(linked.image, linked.arena_bytes)
    counter = CycleCounter(core, linked.image)
    while len(samples):
        samples = samples[
            core.call(linked.code["entry"].start, samples.astype(np.int16).tobytes()) :
        ]
    stages = by_stage(linked, [counter.take()])
    return {kind: sum(stages[s] for s in own) for kind, own in KERNELS.items()}, core.arena


def compare(model: Model) -> dict[str, dict[str, int]]:
    """Count the cycles of the assembler and both kinds of C, which must leave the same arena."""
    runs = {"assembler": run(model, {})}
    runs |= {name: run(model, compiled(name == "paired")) for name in ("plain", "paired")}
    if len({arena for _, arena in runs.values()}) > 1:
        raise ValueError("kernels.c does not give the engine's integers")
    return {name: cycles for name, (cycles, _) in runs.items()}
