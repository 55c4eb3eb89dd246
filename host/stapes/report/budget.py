"""What a ROM uses, measured by running its Thumb code on speech."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stapes.board.overhead import outside_budget
from stapes.chip.base import tuning
from stapes.chip.cycles import CycleCounter
from stapes.chip.emulator import EmulatorChip
from stapes.engine.link import Linked
from stapes.engine.model import STEP_SECONDS, Budget
from stapes.engine.source import abi
from stapes.paths import DATA
from stapes.rom import Rom
from stapes.sound.files import RATE, Samples, read

CLOCK_HZ = 125_000_000

# The model of flash waits: in one frame, every 8-byte line of the ROM misses the cache once. A
# miss is 28 clocks of a quad-SPI bus at half the core's rate, and 4 cycles to start.
_LINE_BYTES = 8
_MISS_CYCLES = 60

# A second of it, kept without compression so that every machine counts the same cycles.
SPEECH = DATA / "speech.wav"
QUIET_ROOM_RMS = 33  # -60 dBFS

_OCTAVES = 9
_SETTLING_SECONDS, _QUIET_SECONDS = 1, 4


@dataclass(frozen=True)
class Measured:
    rom: str
    budget: Budget
    rom_map: dict[str, int]
    ram_map: dict[str, int]
    stack_bytes: int
    stage_cycles: dict[str, int]  # for a second of speech, without flash waits
    quiet_cycles: dict[str, int]  # for a second of a quiet room
    worst_frame_cycles: int  # with flash waits
    worst_step_cycles: int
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

    @property
    def quiet_cycles_per_second(self) -> int:
        return sum(self.quiet_cycles.values())

    @property
    def lowest_clock_hz(self) -> int:
        """A step's busy frame may run into its idle one, while the microphone's buffer waits."""
        return round(self.worst_step_cycles / STEP_SECONDS)


def pink_noise(count: int, rms: int) -> Samples:
    """Dice that are thrown every 1, 2, 4 and so on samples, added up."""
    random = np.random.default_rng(0)
    dice = (random.integers(-1000, 1001, (count >> n) + 1).repeat(1 << n) for n in range(_OCTAVES))
    return (np.sum([die[:count] for die in dice], 0) * rms // 1733).astype(np.int16)


def measure(rom: Rom) -> Measured:
    """Time a second of speech. For the worst frame and the stack, go on to noise and silence.

    What has been taught is matched too: in the set that has most of it, and as a password. The
    busiest second then counts, since matching is done in the pause after the speech.
    """
    chip = EmulatorChip(rom)
    counter = CycleCounter(chip.core, rom.image)
    noise = np.random.default_rng(0).integers(-32768, 32768, RATE // 5, np.int16)
    speech, silence = read(SPEECH), np.zeros(RATE // 2, np.int16)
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
    busiest = max(seconds, key=lambda second: sum(map(Counter.total, second)))
    return Measured(
        rom.name,
        rom.model.budget,
        rom.linked.rom_map | ({"taught templates and names": len(rom.table)} if rom.table else {}),
        rom.linked.ram_map,
        chip.core.stack_bytes,
        by_stage(rom.linked, busiest),
        room_cycles(chip, counter, QUIET_ROOM_RMS),
        max(frame.total() for frame in frames) + flash_waits(rom),
        max(one.total() + other.total() for one, other in pairwise(frames)) + flash_waits(rom),
        outside_budget() | ({"flash: the kept takes": len(rom.kept)} if rom.kept else {}),
    )


def room_cycles(chip: EmulatorChip, counter: CycleCounter, rms: int) -> dict[str, int]:
    """Each stage's, for a second of pink noise once the chip has settled to it."""
    chip.tune(chip.rom.mode)
    chip.reset()
    room = pink_noise((_SETTLING_SECONDS + _QUIET_SECONDS) * RATE, rms)
    chip.feed(room[: _SETTLING_SECONDS * RATE])
    counter.take()
    chip.feed(room[_SETTLING_SECONDS * RATE :])
    stages = by_stage(chip.rom.linked, [counter.take()])
    return {name: cycles // _QUIET_SECONDS for name, cycles in stages.items()}


def by_stage(linked: Linked, frames: Sequence[Counter[int]]) -> dict[str, int]:
    runs = sum(frames, Counter[int]())
    return {
        name: sum(cycles for offset, cycles in runs.items() if offset in place)
        for name, place in linked.code.items()
    }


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
        "quiet_cycles_per_second": measured.quiet_cycles_per_second,
        "lowest_clock_hz": measured.lowest_clock_hz,
        "worst_frame_load": round(measured.worst_frame_load, 4),
        "rom_parts": measured.rom_map,
        "ram_parts": measured.ram_map,
        "stage_cycles_per_second": measured.stage_cycles,
        "outside_bytes": measured.outside,
    }
