"""Measures the `commands` ROM's cycles, the energy gate's cost in accuracy, and the C baseline."""

import subprocess
from pathlib import Path

import numpy as np

from benchmarks import baseline
from benchmarks.commands import trials
from benchmarks.sounds import sounds
from benchmarks.tables import rows
from stapes.chip import Event
from stapes.chip.cycles import CycleCounter
from stapes.chip.emulator import EmulatorChip
from stapes.chip.pc import PcChip
from stapes.report import metrics
from stapes.report.budget import CLOCK_HZ, QUIET_ROOM_RMS, measure, pink_noise, room_cycles
from stapes.rom import load
from stapes.sound.files import RATE, Samples
from stapes.sound.living_room import whole
from stapes.toolchain.source import abi, layout

_OTHER_ROOMS_RMS = (0, 328)  # silence, and -40 dBFS
_PARTS = {
    "taking samples, and calling stages": ("entry", "start", "next_frame"),
    "filters": ("pre_emphasise", "rescale", "filterbank"),
    "log energies and level follower": ("log_energies", "follow_level"),
    "energy gate": ("energy_gate",),
    "network": ("tdnn_hidden", "tdnn_bottleneck"),
    "output units": ("score_unit",),
}
_STEP = layout.STEP_FRAMES * abi.FRAME_SAMPLES


class UngatedChip(PcChip):
    """A chip whose energy gate never closes, as if the sound changed at every step."""

    def feed(self, samples: Samples) -> list[Event]:
        events = []
        for step in np.split(samples, range(_STEP, len(samples), _STEP)):
            if not self._peek(abi.A_SPEECH):
                self._poke(layout.A_WAITED, 0)
            events += super().feed(step)
        return events


def _millions(*columns: dict[str, int]) -> str:
    parts = {
        name: [sum(own[s] for s in stages) for own in columns] for name, stages in _PARTS.items()
    }
    totals = np.array([sum(own.values()) for own in columns])
    parts |= {"decoder, and the rest": totals - np.sum([*parts.values()], 0), "**in all**": totals}
    return rows({name: [f"{count / 1e6:.2f}" for count in own] for name, own in parts.items()})


def _energy_gate_accuracy(corpus: Path) -> str:
    """Tabulate accuracy in a quiet room, with the energy gate and without it."""
    rom, clips, table = load("commands"), sounds(corpus / "commands" / "dev"), {}
    room, random = pink_noise(60 * RATE, QUIET_ROOM_RMS), np.random.default_rng(0)
    for name, gain in {"as recorded": 1, "20 dB quieter": 0.1}.items():
        examples = {}
        for path, clip in clips.items():
            sound = np.pad(gain * (clip - clip.mean()), (RATE + int(random.integers(RATE)), RATE))
            examples[path] = whole(sound / 1 + room[random.integers(50 * RATE) :][: len(sound)])
        both = [trials(rom, examples, kind=kind) for kind in (PcChip, UngatedChip)]
        table[name] = [*map(metrics.closed_set, both), *map(metrics.accepted, both)]
    return rows(table)


def figures(corpus: Path) -> dict[str, object]:
    rom = load("commands")
    used, chip = measure(rom), EmulatorChip(rom)
    counter = CycleCounter(chip.core, rom.image)
    rooms = [room_cycles(chip, counter, rms) for rms in _OTHER_ROOMS_RMS]
    counts = baseline.compare(rom.model)
    counts = {name: own | {"both": sum(own.values())} for name, own in counts.items()}
    ours = counts.pop("assembler")
    kernels = {
        kind: [f"{cycles / 1e6:.2f}"]
        + [f"{own[kind] / 1e6:.2f} ({own[kind] / cycles:.2f} times)" for own in counts.values()]
        for kind, cycles in ours.items()
    }
    version = subprocess.check_output([baseline.COMPILER, "-dumpversion"], text=True).strip()
    return {
        "stages": _millions(used.stage_cycles, used.quiet_cycles, *rooms),
        "used": used,
        "lowest_mhz": used.lowest_clock_hz / 1e6,
        "unbuffered_mhz": used.worst_frame_load * CLOCK_HZ / 1e6,
        "kernels": rows(kernels),
        "command": " ".join([baseline.COMPILER, *baseline.OPTIONS]),
        "version": version,
        "resting": _energy_gate_accuracy(corpus),
    }
