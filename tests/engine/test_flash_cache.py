"""The model of flash waits, and the clock that `stapes budget` advises."""

from dataclasses import replace

import pytest

from stapes.board.overhead import INTERPRETER_FLASH_WORDS
from stapes.chip.core import GuardedCore
from stapes.chip.flash_cache import MISS_CYCLES, FlashCache
from stapes.cli.budget import show
from stapes.report.budget import as_json, measure
from stapes.rom import load

KB = 1024


def misses(cache, *reads):
    for address, size in reads:
        cache.read(address, size)
    return cache.take_waits() / MISS_CYCLES


@pytest.fixture(scope="module")
def commands():
    return measure(load("commands"))


def test_a_miss_fills_four_bytes():
    cache = FlashCache()
    assert [misses(cache, (address, 1)) for address in range(8)] == [1, 0, 0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize(("size", "again"), [(16 * KB, 0), (24 * KB, 6 * KB)])
def test_only_what_fits_16_kb_is_still_there_on_a_second_pass(size, again):
    cache = FlashCache()
    assert [misses(cache, (0, size)) for _ in range(2)] == [size / 4, again]


def test_a_set_holds_the_two_lines_that_were_used_last():
    cache = FlashCache()
    order = (0, 1, 0, 2, 0, 1)
    assert [misses(cache, (8 * KB * line, 4)) for line in order] == [1, 1, 0, 1, 0, 1]


def test_a_cores_instructions_and_its_reads_of_flash_both_count():
    code = bytes.fromhex("0268 0869 7047")  # ldr r2, [r0]; ldr r0, [r1, #16]; bx lr
    core, cache = GuardedCore(code.ljust(20, b"\0"), 4), FlashCache()
    cache.watch(core)
    core.call(0, b"")
    assert misses(cache) == 3  # two words of code and one of data; the arena is not in flash
    core.call(0, b"")
    assert misses(cache) == 0


def test_the_busiest_frame_waits_for_its_weights_and_no_more_than_all_of_flash(commands):
    weights = sum(size for part, size in commands.rom_map.items() if "weights" in part)
    words = commands.worst_frame_waits / MISS_CYCLES
    assert weights / 2 / 4 < words < commands.rom_bytes / 4 + INTERPRETER_FLASH_WORDS


def test_the_clock_counts_micropython(commands):
    used = replace(commands, worst_frame_cycles=750_000, worst_step_cycles=800_000)
    assert (used.lowest_clock_hz, used.worst_frame_load) == (32_500_000, pytest.approx(0.4))


@pytest.mark.parametrize(("step_cycles", "mhz"), [(800_000, 48), (2_000_000, 63)])
def test_the_advised_clock_suits_both_listening_and_usb(commands, capsys, step_cycles, mhz):
    used = replace(commands, worst_step_cycles=step_cycles)
    assert as_json(used)["advised_clock_hz"] == mhz * 10**6
    show(used)
    assert f"no lower than {mhz} MHz" in capsys.readouterr().out
