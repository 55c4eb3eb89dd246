"""What runs while nobody speaks."""

import numpy as np
import pytest

from stapes.chip.cycles import CycleCounter
from stapes.chip.emulator import EmulatorChip
from stapes.chip.pc import PcChip
from stapes.paths import DATA
from stapes.report.budget import frame_cycles
from stapes.rom import load
from stapes.sound.files import RATE, find_sounds, read


def hiss(size, seconds=3):
    return np.random.default_rng(0).normal(0, size, seconds * RATE).astype(np.int16)


@pytest.mark.parametrize(
    ("size", "network", "filters"),
    [(3, (0, 0.1), (0.2, 0.4)), (40, (0, 0.1), (1, 1)), (300, (1, 1), (1, 1))],
)
def test_the_quieter_a_steady_room_the_less_runs(size, network, filters):
    rom = load("commands")
    chip = EmulatorChip(rom)
    counter = CycleCounter(chip.core, rom.image)
    frames = frame_cycles(chip, counter, hiss(size))[0 if size > 100 else 50 :]
    mix, resonate = (
        np.mean([rom.linked.code[stage].start in frame for frame in frames])
        for stage in ("mix", "resonate")
    )
    assert network[0] <= 2 * mix <= network[1]
    assert filters[0] <= resonate <= filters[1]


@pytest.mark.parametrize("word", ["stop", "yes", "five", "happy"])
def test_a_word_is_heard_at_whatever_point_of_a_nap_it_starts(word):
    chip, said = PcChip(load("commands")), read(find_sounds(DATA / "demo" / word)[0]) // 8
    for start in range(RATE, RATE + 1280, 100):
        room = hiss(5)
        room[start : start + len(said)] += said
        assert [event.word for event in chip.listen([room])] == [word]
