"""The PC's build and the Thumb code are one recogniser."""

import numpy as np
import pytest

from benchmarks.sounds import CLEAR_WORDS
from models import random_model
from stapes.chip.core import GuardedCore
from stapes.chip.emulator import EmulatorChip
from stapes.chip.pc import PcChip
from stapes.frontend import features
from stapes.frontend.filterbank import CENTRES_HZ
from stapes.rom import Rom, load
from stapes.rom.link import link
from stapes.rom.runner import Runner
from stapes.sound.files import RATE, find_sounds, read
from stapes.toolchain.source import layout


def speech():
    return np.concatenate([read(path) for path in find_sounds(CLEAR_WORDS)[::8]])


def squares():
    time = np.arange(RATE // 10) / RATE
    waves = [np.sin(2 * np.pi * pitch * time + 0.1) > 0 for pitch in [*CENTRES_HZ, 130, 8000]]
    return np.where(np.concatenate(waves), 32767, -32768).astype(np.int16)


def bursts():
    random = np.random.default_rng(1)
    sizes = np.repeat(2.0 ** random.integers(-2, 16, 60), random.integers(1, 900, 60))
    return (random.uniform(-1, 1, len(sizes)) * sizes).astype(np.int16)


def quiet_room():
    """With a hum, a DC offset and a click, before and after a word."""
    random, time = np.random.default_rng(2), np.arange(2 * RATE) / RATE
    room = random.normal(900, 4, len(time)) + 40 * np.sin(2 * np.pi * 50 * time)
    room[20_000] += 300
    return np.concatenate([room, speech()[:RATE] // 4 + 900, room]).astype(np.int16)


SOUNDS = {
    "quiet room": quiet_room,
    "speech": speech,
    "silence": lambda: np.zeros(RATE, np.int16),
    "full-scale noise": lambda: np.random.default_rng(0).integers(-32768, 32768, RATE, np.int16),
    "full-scale squares": squares,
    "sudden bursts": bursts,
}


def assert_same(rom, samples, random):
    pc, emulator = PcChip(rom), EmulatorChip(rom)
    cuts = np.cumsum(random.choice([0, 1, 3, 7, 8, 9, 319, 320, 641, 3000], len(samples) // 50))
    for block in np.split(samples, cuts[cuts < len(samples)]):
        assert pc.feed(block) == emulator.feed(block)
        assert pc.arena == emulator.arena


@pytest.mark.parametrize("sound", SOUNDS)
def test_pc_equals_emulator_after_every_block(sound):
    assert_same(load("commands"), SOUNDS[sound](), np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(8))
def test_kernels_agree_with_their_references_on_random_networks(seed):
    # The odd seeds drive the hidden units far past the limit on their total activation.
    model = random_model(seed, gain_q16=65536 if seed % 2 else 4000)
    samples = np.concatenate([bursts(), speech()[:RATE]])
    assert_same(Rom("random", model), samples, np.random.default_rng(seed))


@pytest.mark.parametrize("kind", [PcChip, EmulatorChip])
def test_block_size_changes_neither_events_nor_arena(kind):
    samples = read(find_sounds(CLEAR_WORDS / "stop")[0])
    results = []
    for size in [len(samples), 1 if kind is PcChip else 5, 77, 320]:
        chip = kind(load("commands"))
        blocks = [samples[at : at + size] for at in range(0, len(samples), size)]
        results.append((list(chip.listen(blocks)), chip.arena))
    assert [event.word for event in results[0][0]] == ["stop"]
    assert all(result == results[0] for result in results)


def test_the_arena_is_the_whole_state():
    rom, samples = load("commands"), speech()
    first, entry = PcChip(rom), rom.linked.code["entry"].start
    first.feed(samples[:7003])
    second = GuardedCore(rom.image, rom.arena_bytes)
    second.arena = first.arena
    assert second.call(entry, samples[7003:9000].tobytes()) == 1997
    first.feed(samples[7003:9000])
    assert second.arena == first.arena


@pytest.mark.parametrize("seed", range(4))
def test_the_trainers_integer_arithmetic_is_the_engines(seed):
    model = random_model(seed, gain_q16=65536 if seed % 2 else 4000)
    samples = speech()[: 20 * 640]
    frames = np.pad(features.log_energies(samples), ((40, 0), (0, 0)))
    frame = features.inputs(frames[None])[0].astype(np.int64)
    for number, block in enumerate(model.blocks):
        ages = range(block.context_frames + 1 if number else 1)
        frame = block.outputs(np.hstack([np.roll(frame, age, 0) for age in ages]))

    runner = Runner(link(model))
    for expected, step in zip(frame[20:], samples.reshape(20, -1), strict=True):
        runner.enter(step)
        assert runner.arena[layout.A_NEW :][: len(expected)].tolist() == expected.tolist()
