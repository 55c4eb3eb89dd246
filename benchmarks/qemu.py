"""Builds an exported ROM into a program with no C library, and runs it under QEMU."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.c_cycles import COMPILER, CORTEX_M0
from stapes.export.c import export_c
from stapes.paths import LIBRARIES
from stapes.rom import Rom
from stapes.sound.files import Samples

MICROBIT_TOOLS = (COMPILER, "qemu-system-arm")
RISCV_TOOLS = ("clang", "ld.lld", "qemu-riscv32")
STRICT = ("-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror")

_PROGRAM = Path(__file__).with_name("bare_metal")
_SECONDS = 120  # a program that faults twice never ends by itself


@dataclass(frozen=True)
class Heard:
    words: list[str]
    arena: bytes
    ram_bytes: int = 0  # all of the variables, and the most stack that was used
    flash_bytes: int = 0


@contextmanager
def _built(rom: Rom, samples: Samples, machine: str, *command: object) -> Iterator[Path]:
    """Yield a folder that holds the `program` and its `sound`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        export_c(rom, folder)
        (folder / "sound").write_bytes(samples.astype("<i2").tobytes())
        sources = [*folder.glob("*.c"), _PROGRAM / "listen.c", _PROGRAM / f"{machine}.c"]
        compiler, *options = map(str, command)
        common = [*STRICT, "-ffreestanding", "-nostdlib", "-I.", "-o", "program"]
        subprocess.run([compiler, *sources, *common, *options], cwd=folder, check=True)
        yield folder


def _heard(output: bytes, rom: Rom, *sizes: int) -> Heard:
    text, arena = output[: -rom.arena_bytes], output[-rom.arena_bytes :]
    return Heard(text.decode().splitlines(), arena, *sizes)


def on_microbit(rom: Rom, samples: Samples, portable: bool = False) -> Heard:
    """Listen on a Cortex-M0 in 2 KB of RAM, with the ROM's Thumb code or with the portable C."""
    options = [*CORTEX_M0, "-Os", *["-DSTAPES_PORTABLE=1"] * portable, "-lgcc"]
    script = f"-T{_PROGRAM / 'microbit.ld'}"
    with _built(rom, samples, "microbit", COMPILER, *options, script) as folder:
        machine = ["-M", "microbit", "-nodefaults", "-display", "none", "-semihosting"]
        command = ["qemu-system-arm", *machine, "-kernel", "program"]
        subprocess.run(command, cwd=folder, check=True, timeout=_SECONDS)
        output = (folder / "heard").read_bytes()
        ram_bytes = int.from_bytes(output[-4:], "little")
        return _heard(output[:-4], rom, ram_bytes, _sizes(folder / "program")[0])


def on_riscv(rom: Rom, samples: Samples) -> Heard:
    """Listen on a processor with the instructions of an ESP32-C3, RV32IMC."""
    options = ["--target=riscv32", "-march=rv32imc", "-mno-relax", "-O2", "-fuse-ld=lld"]
    built = _built(rom, samples, "riscv", "clang", *options)
    with built as folder, (folder / "sound").open("rb") as sound:
        command = ["qemu-riscv32", folder / "program"]
        return _heard(subprocess.check_output(command, stdin=sound, timeout=_SECONDS), rom)


def library_sizes(optimisation: str) -> tuple[int, int]:
    """Return the bytes of flash and of RAM that the whole library takes on a Cortex-M0+.

    It is linked with no C library, so this fails if it needs one.
    """
    with tempfile.TemporaryDirectory() as folder:
        linked, sources = Path(folder, "library"), (LIBRARIES / "c").glob("*.c")
        options = [optimisation, "-nostdlib", "-lgcc", "-Wl,-e,stapes_init", "-o", linked]
        subprocess.run([COMPILER, *sources, *CORTEX_M0, *STRICT, *options], check=True)
        return _sizes(linked)


def _sizes(program: Path) -> tuple[int, int]:
    printed = subprocess.check_output(["arm-none-eabi-size", program], text=True)
    code, data, zeroed = map(int, printed.splitlines()[1].split()[:3])
    return code + data, data + zeroed
