"""What MicroPython and the firmware take on an emulated board."""

import pytest

from benchmarks import board_footprint as footprint
from reading_aloud import story_rom
from stapes.board import overhead
from stapes.board.emulated import start_board
from stapes.board.profile import load_profile
from stapes.chip.wire.repl import Repl
from sung import LAMP, sung_rom
from taught_roms import PASSWORD, taught, teachable

I2S_RING_BYTES, ANALOGUE_RING_BYTES = 8_000, 32_000


def test_a_listener_with_i2s_takes_at_most_60_kb(pinned, shipped):
    repl = Repl(start_board(shipped).open_usb())
    assert footprint.ram_bytes(repl, footprint.LISTENER) <= 60 * 1024


def full_store():
    """A ROM with a grammar, a password and sixty taught words."""
    rom = taught("abc", rom=teachable(sung_rom({"lamp": LAMP})[0]), ana=PASSWORD)
    word, password = rom.taught().entries
    return rom.holding([*(word._replace(name=f"taught word {n}") for n in range(60)), password])


@pytest.mark.parametrize(
    ("make", "board"),
    [(full_store, "pico-pdm"), (full_store, "pico-max9814"), (story_rom, "pico-pdm")],
)
def test_any_voice_module_takes_at_most_90_kb(pinned, make, board):
    """With a speaker and the UART, and also once commands have come and gone."""
    rom = make()
    pins = [f"taught word {n}={n}:pulse" for n in range(2, 8)] if rom.kept else []
    options = {"pins": pins, "button": 14 if rom.kept else None, "say": ["@word=beep"]}
    board = start_board(rom, load_profile(board, speaker="10,11,12"), **options)
    if board.profile.name == "pico-pdm" and rom.kept:
        assert footprint.serving_ram_bytes(board, "info", "taught")[1] <= 90 * 1024
    else:
        assert footprint.ram_bytes(Repl(board.open_usb()), footprint.VOICE_MODULE) <= 90 * 1024


@pytest.mark.parametrize(
    ("board", "ring_bytes"),
    [("pico-inmp441", I2S_RING_BYTES), ("pico-max9814", ANALOGUE_RING_BYTES)],
)
def test_a_closed_microphone_gives_its_ring_back(release, small, board, ring_bytes):
    repl = Repl(start_board(small, board, micropython=release).open_usb())
    listen = f"{footprint.LISTENER}; import time; time.sleep_ms(100)"
    listening = footprint.heap_bytes(repl, listen)
    closed = footprint.heap_bytes(repl, f"{listen}; listener.close(); listener.close()")
    assert listening - closed == pytest.approx(ring_bytes, abs=1024)


def test_the_budget_allows_what_micropython_takes(pinned, shipped):
    board = start_board(shipped, "pico-max9814")
    _, cycles = footprint.cycles(board, seconds=1)
    assert 0.85 < cycles / overhead.INTERPRETER_CYCLES_PER_SECOND <= 1
    words = footprint.interpreter_words(board)
    assert words == pytest.approx(overhead.INTERPRETER_FLASH_WORDS, rel=0.1)
    _, cycles = footprint.cycles(start_board(shipped, "pico-pdm"), seconds=0.5)
    allowed = overhead.INTERPRETER_CYCLES_PER_SECOND + overhead.PDM_CYCLES_PER_SECOND
    assert 0.85 < cycles / allowed <= 1
