"""Measures the memory and cycles that a ROM uses, by running its Thumb code on speech."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from stapes.board.overhead import (
    INTERPRETER_CYCLES_PER_SECOND,
    INTERPRETER_FLASH_WORDS,
    USB_CLOCK_HZ,
    outside_budget,
)
from stapes.chip.base import tuning
from stapes.chip.cycles import CycleCounter
from stapes.chip.emulator import EmulatorChip
from stapes.chip.flash_cache import WORD_BYTES, FlashCache
from stapes.paths import DATA
from stapes.rom import Rom
from stapes.rom.link import Linked
from stapes.rom.model import STEP_SECONDS, Budget
from stapes.sound.files import RATE, Samples, read
from stapes.toolchain.source import abi

CLOCK_HZ = 125_000_000

# One second of speech. It is stored uncompressed, so that every machine counts the same cycles.
SPEECH = DATA / "speech.wav"
QUIET_ROOM_RMS = 33  # -60 dBFS

_FRAME_SECONDS = abi.FRAME_SAMPLES / RATE
_STEP_FRAMES = round(STEP_SECONDS / _FRAME_SECONDS)
# where the cache model puts MicroPython's code: anywhere outside the ROM and its templates
_INTERPRETER_AT = 0
_OCTAVES = 9
_SETTLING_SECONDS, _QUIET_SECONDS = 1, 4


@dataclass(frozen=True)
class Measured:
    """A ROM's use of memory, in bytes, and of time, in cycles, as measured in the emulator."""

    rom: str
    budget: Budget
    rom_map: dict[str, int]
    ram_map: dict[str, int]
    stack_bytes: int
    stage_cycles: dict[str, int]  # for a second of speech, without flash waits
    quiet_cycles: dict[str, int]  # for a second of a quiet room
    # The cycles of the busiest frame (20 ms) and step (40 ms), including waits for flash.
    worst_frame_cycles: int
    worst_step_cycles: int
    worst_frame_waits: int  # the part of worst_frame_cycles that is spent waiting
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
        """The share of the busiest frame's time that listening takes, MicroPython included."""
        return (self.worst_frame_cycles / _FRAME_SECONDS + INTERPRETER_CYCLES_PER_SECOND) / CLOCK_HZ

    @property
    def quiet_cycles_per_second(self) -> int:
        return sum(self.quiet_cycles.values())

    @property
    def lowest_clock_hz(self) -> int:
        """The lowest clock at which listening keeps up.

        It is set by the busiest step and not the busiest frame, because a step's busy frame may run
        on into its idle one while the microphone's buffer fills.
        """
        return round(self.worst_step_cycles / STEP_SECONDS) + INTERPRETER_CYCLES_PER_SECOND

    @property
    def advised_clock_hz(self) -> int:
        """The lowest whole number of megahertz at which a board keeps up and its USB works."""
        return max(USB_CLOCK_HZ, math.ceil(self.lowest_clock_hz / 10**6) * 10**6)


@dataclass(frozen=True)
class _Frame:
    """One timed frame of 20 ms, with everything that is needed to run it again."""

    arena: bytes  # the arena before the frame
    samples: Samples
    cycles: Counter[int]


def pink_noise(count: int, rms: int) -> Samples:
    """Return repeatable pink noise, as a sum of random values held for 1, 2, 4, ... samples."""
    random = np.random.default_rng(0)
    dice = (random.integers(-1000, 1001, (count >> n) + 1).repeat(1 << n) for n in range(_OCTAVES))
    return (np.sum([die[:count] for die in dice], 0) * rms // 1733).astype(np.int16)


def measure(rom: Rom) -> Measured:
    """Measure a ROM on a second of speech, followed by noise and silence.

    The cycles of each stage come from the speech, and the worst frame and the stack from all of it.
    Taught templates are matched too, both in the set that has the most of them and as passwords. In
    that case the busiest second is reported, because DTW runs in the pause after the speech.
    """
    chip = EmulatorChip(rom)
    counter = CycleCounter(chip.core, rom.image)
    noise = np.random.default_rng(0).integers(-32768, 32768, RATE // 5, np.int16)
    speech, silence = read(SPEECH), np.zeros(RATE // 2, np.int16)
    pause = [silence] * bool(rom.kept)
    runs, seconds = [], []
    for mode, start in _ways(rom):
        chip.tune(mode)
        chip.reset()
        if start:
            chip.enter(start)
        runs.append(_timed_frames(chip, counter, np.concatenate([speech, *pause, noise, silence])))
        timed = [frame.cycles for frame in runs[-1]]
        starts = range(1 + sum(map(len, pause)) // abi.FRAME_SAMPLES)
        seconds += [timed[at : at + RATE // abi.FRAME_SAMPLES] for at in starts]
    busiest = max(seconds, key=lambda second: sum(map(Counter.total, second)))
    frame, frame_waits = _busiest(rom, runs, 1)
    step, step_waits = _busiest(rom, runs, _STEP_FRAMES)
    return Measured(
        rom.name,
        rom.model.budget,
        rom.linked.rom_map | ({"taught templates and names": len(rom.table)} if rom.table else {}),
        rom.linked.ram_map,
        chip.core.stack_bytes,
        by_stage(rom.linked, busiest),
        room_cycles(chip, counter, QUIET_ROOM_RMS),
        frame + frame_waits,
        step + step_waits,
        frame_waits,
        outside_budget() | ({"flash: the kept takes": len(rom.kept)} if rom.kept else {}),
    )


def room_cycles(chip: EmulatorChip, counter: CycleCounter, rms: int) -> dict[str, int]:
    """Return each stage's cycles for a second of pink noise, once the chip has adapted to it."""
    chip.tune(chip.rom.mode)
    chip.reset()
    room = pink_noise((_SETTLING_SECONDS + _QUIET_SECONDS) * RATE, rms)
    chip.feed(room[: _SETTLING_SECONDS * RATE])
    counter.take()
    chip.feed(room[_SETTLING_SECONDS * RATE :])
    stages = by_stage(chip.rom.linked, [counter.take()])
    return {name: cycles // _QUIET_SECONDS for name, cycles in stages.items()}


def by_stage(linked: Linked, frames: Sequence[Counter[int]]) -> dict[str, int]:
    """Total the cycles of `frames`, which are keyed by ROM offset, for each stage of the engine."""
    runs = sum(frames, Counter[int]())
    return {
        name: sum(cycles for offset, cycles in runs.items() if offset in place)
        for name, place in linked.code.items()
    }


def frame_cycles(chip: EmulatorChip, counter: CycleCounter, sound: Samples) -> list[Counter[int]]:
    """Feed the sound one frame at a time, and return each frame's cycles by ROM offset."""
    return [frame.cycles for frame in _timed_frames(chip, counter, sound)]


@lru_cache(maxsize=1)
def flash_waits(rom: Rom) -> int:
    """Return the cycles that the ROM's busiest frame spends waiting for flash."""
    return measure(rom).worst_frame_waits


def _timed_frames(chip: EmulatorChip, counter: CycleCounter, sound: Samples) -> list[_Frame]:
    frames = []
    for samples in sound.reshape(-1, abi.FRAME_SAMPLES):
        arena = chip.arena
        chip.feed(samples)
        frames.append(_Frame(arena, samples, counter.take()))
    return frames


def _busiest(rom: Rom, runs: Sequence[Sequence[_Frame]], count: int) -> tuple[int, int]:
    """Return the cycles of the busiest `count` consecutive frames, and their waits for flash.

    Following every read is slow, so only these frames are run again through the cache model, after
    the step before them has warmed it. MicroPython's code passes through the cache before each
    frame.
    """
    cycles, run, first = max(
        (
            (sum(frame.cycles.total() for frame in run[at : at + count]), run, at)
            for run in runs
            for at in range(len(run) - count + 1)
        ),
        key=lambda found: found[0],
    )
    frames = run[max(0, first - _STEP_FRAMES) : first + count]
    chip, cache = EmulatorChip(rom), FlashCache()
    cache.watch(chip.core)
    chip.core.arena = frames[0].arena
    waits = []
    for frame in frames:
        cache.read(_INTERPRETER_AT, INTERPRETER_FLASH_WORDS * WORD_BYTES)
        chip.feed(frame.samples)
        waits.append(cache.take_waits())
    return cycles, sum(waits[-count:])


def _ways(rom: Rom) -> list[tuple[str, str | None]]:
    """Return each mode to time, paired with the set to enter for it."""
    takes = Counter[str]()
    for one in rom.taught().listing():
        takes[one.set] += one.used * (not one.password)
    fullest = [name for name, _ in takes.most_common(1) if name in rom.sets[1:]]
    grammars = [name for name in rom.grammars if name in rom.sets[1:]]
    ways = [(rom.model.mode, start) for start in (None, *fullest, *grammars)]
    return ways + [(tuning.VERIFY, None)] * bool(rom.passwords)


def as_json(measured: Measured) -> dict[str, object]:
    """Return the measurements as the object that `stapes budget --json` prints."""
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
        "advised_clock_hz": measured.advised_clock_hz,
        "worst_frame_load": round(measured.worst_frame_load, 4),
        "rom_parts": measured.rom_map,
        "ram_parts": measured.ram_map,
        "stage_cycles_per_second": measured.stage_cycles,
        "outside_bytes": measured.outside,
    }
