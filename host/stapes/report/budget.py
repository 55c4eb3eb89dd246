"""What a ROM uses, measured by running its Thumb code on speech."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from stapes.board.overhead import outside_budget
from stapes.chip.base import tuning
from stapes.chip.cycles import CycleCounter
from stapes.chip.emulator import EmulatorChip
from stapes.engine.model import Budget
from stapes.engine.source import abi
from stapes.paths import DATA
from stapes.rom import Rom
from stapes.sound.files import RATE, Samples, read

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
    outside: dict[str, int]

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
    """Time a second of speech. For the worst frame and the stack, go on to noise and silence.

    What has been taught is matched too: in the set that has most of it, and as a password. The
    busiest second then counts, since matching is done in the pause after the speech.
    """
    chip = EmulatorChip(rom)
    counter = CycleCounter(chip.core, rom.image)
    noise = np.random.default_rng(0).integers(-32768, 32768, RATE // 5, np.int16)
    speech, silence = read(_SPEECH)[RATE // 5 :][:RATE], np.zeros(RATE // 2, np.int16)
    pause = [silence] * bool(rom.kept)
    frames, seconds = [], []
    for mode, start in _ways(rom):
        chip.tune(mode)
        chip.reset()
        if start:
            chip.enter(start)
        timed = frame_cycles(chip, counter, np.concatenate([speech, *pause, noise, silence]))
        starts = range(1 + sum(map(len, pause)) // abi.FRAME_SAMPLES)
        seconds += [timed[at : at + RATE // abi.FRAME_SAMPLES] for at in starts]
        frames += timed
    busiest = sum(max(seconds, key=lambda second: sum(map(Counter.total, second))), Counter[int]())
    stages = {
        name: sum(cycles for offset, cycles in busiest.items() if offset in place)
        for name, place in rom.linked.code.items()
    }
    return Measured(
        rom.name,
        rom.model.budget,
        rom.linked.rom_map | ({"taught templates and names": len(rom.table)} if rom.table else {}),
        rom.linked.ram_map,
        chip.core.stack_bytes,
        stages,
        max(frame.total() for frame in frames) + flash_waits(rom),
        outside_budget() | ({"flash: the kept takes": len(rom.kept)} if rom.kept else {}),
    )


def frame_cycles(chip: EmulatorChip, counter: CycleCounter, sound: Samples) -> list[Counter[int]]:
    frames = []
    for frame in sound.reshape(-1, abi.FRAME_SAMPLES):
        chip.feed(frame)
        frames.append(counter.take())
    return frames


def flash_waits(rom: Rom) -> int:
    """The cycles that the model adds to a frame."""
    return -(-rom.rom_bytes // _LINE_BYTES) * _MISS_CYCLES


def _ways(rom: Rom) -> list[tuple[str, str | None]]:
    """Each mode to time, with the set to enter for it."""
    takes = Counter[str]()
    for one in rom.taught().listing():
        takes[one.set] += one.used * (not one.password)
    fullest = [name for name, _ in takes.most_common(1) if name in rom.sets[1:]]
    grammars = [name for name in rom.grammars if name in rom.sets[1:]]
    ways = [(rom.model.mode, start) for start in (None, *fullest, *grammars)]
    return ways + [(tuning.VERIFY, None)] * bool(rom.passwords)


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
        "outside_bytes": measured.outside,
    }
