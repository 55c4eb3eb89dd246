"""What a ROM uses, measured by running its Thumb code on speech."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from stapes.board.overhead import outside_budget
from stapes.chip.cycles import CycleCounter
from stapes.chip.emulator import EmulatorChip
from stapes.engine.model import Budget
from stapes.engine.source import abi
from stapes.paths import DATA
from stapes.rom import Rom
from stapes.sound.files import RATE, read

CLOCK_HZ = 125_000_000

# The model of flash waits: in one frame, every 8-byte line of the ROM misses the cache once. A
# miss is 28 clocks of a quad-SPI bus at half the core's rate, and 4 cycles to start.
_LINE_BYTES = 8
_MISS_CYCLES = 60

_SPEECH = DATA / "demo-other" / "nobody-left-the-window-open.opus"


@dataclass(frozen=True)
class Measured:
    rom: str
    budget: Budget
    rom_map: dict[str, int]
    ram_map: dict[str, int]
    stack_bytes: int
    stage_cycles: dict[str, int]  # for a second of speech, without flash waits
    worst_frame_cycles: int  # with them

    @property
    def rom_bytes(self) -> int:
        return sum(self.rom_map.values())

    @property
    def ram_bytes(self) -> int:
        return sum(self.ram_map.values())

    @property
    def cycles_per_second(self) -> int:
        return sum(self.stage_cycles.values())

    @property
    def worst_frame_load(self) -> float:
        return self.worst_frame_cycles / (CLOCK_HZ * abi.FRAME_SAMPLES / RATE)


def measure(rom: Rom) -> Measured:
    """Time a second of speech. For the worst frame and the stack, go on to noise and silence."""
    chip = EmulatorChip(rom)
    counter = CycleCounter(chip.core, rom.image)
    noise = np.random.default_rng(0).integers(-32768, 32768, RATE // 5, np.int16)
    sound = np.concatenate(
        [read(_SPEECH)[RATE // 5 :][:RATE], noise, np.zeros(RATE // 2, np.int16)]
    )
    frames = []
    for frame in sound.reshape(-1, abi.FRAME_SAMPLES):
        chip.feed(frame)
        frames.append(counter.take())
    speech = sum(frames[: RATE // abi.FRAME_SAMPLES], Counter[int]())
    stages = {
        name: sum(cycles for offset, cycles in speech.items() if offset in place)
        for name, place in rom.linked.code.items()
    }
    waits = -(-len(rom.image) // _LINE_BYTES) * _MISS_CYCLES
    return Measured(
        rom.name,
        rom.model.budget,
        rom.linked.rom_map,
        rom.linked.ram_map,
        chip.core.stack_bytes,
        stages,
        max(frame.total() for frame in frames) + waits,
    )


def as_json(measured: Measured) -> dict[str, object]:
    return {
        "rom": measured.rom,
        "budget": {
            "name": measured.budget.name,
            "rom_bytes": measured.budget.rom_bytes,
            "ram_bytes": measured.budget.ram_bytes,
            "stack_bytes": abi.STACK_LIMIT_BYTES,
        },
        "rom_bytes": measured.rom_bytes,
        "ram_bytes": measured.ram_bytes,
        "stack_bytes": measured.stack_bytes,
        "cycles_per_second": measured.cycles_per_second,
        "worst_frame_load": round(measured.worst_frame_load, 4),
        "rom_parts": measured.rom_map,
        "ram_parts": measured.ram_map,
        "stage_cycles_per_second": measured.stage_cycles,
        "outside_bytes": outside_budget(),
    }
