"""The energy gate, which stops the network from running while nobody speaks."""

import numpy as np
import pytest

from benchmarks.sounds import CLEAR_WORDS
from stapes.chip.cycles import CycleCounter
from stapes.chip.emulator import EmulatorChip
from stapes.chip.pc import PcChip
from stapes.report.budget import frame_cycles
from stapes.rom import load
from stapes.sound.files import RATE, find_sounds, read


def hiss(size, seconds=3):
    return np.random.default_rng(0).normal(0, size, seconds * RATE).astype(np.int16)


@pytest.mark.parametrize(
    ("size", "settling", "least", "most"), [(0, 50, 0, 0), (30, 50, 0, 0.3), (300, 0, 1, 1)]
)
def test_the_network_rests_in_a_quiet_room_and_never_in_a_loud_one(size, settling, least, most):
    rom = load("commands")
    chip = EmulatorChip(rom)
    frames = frame_cycles(chip, CycleCounter(chip.core, rom.image), hiss(size))[settling:]
    assert (
        least
        <= 2 * np.mean([rom.linked.code["tdnn_hidden"].start in one for one in frames])
        <= most
    )


@pytest.mark.parametrize("word", ["stop", "yes", "five", "happy"])
def test_a_word_is_heard_at_whatever_point_of_a_step_it_starts(word):
    chip, said = PcChip(load("commands")), read(find_sounds(CLEAR_WORDS / word)[0]) // 8
    for start in range(RATE, RATE + 640, 100):
        room = hiss(5)
        room[start : start + len(said)] += said
        assert [event.word for event in chip.listen([room])] == [word]
