"""What MicroPython and the firmware take on an emulated board."""

import pytest

from benchmarks import board_footprint as footprint
from stapes.board import overhead
from stapes.board.emulated import start_board
from stapes.chip.wire.repl import Repl

I2S_RING_BYTES, ANALOGUE_RING_BYTES = 8_000, 32_000


def test_an_analogue_voice_module_takes_only_its_larger_ring_more(pinned, shipped):
    used = []
    for board in ("pico-inmp441", "pico-max9814"):
        repl = Repl(start_board(shipped, board).open_usb())
        footprint.heap_bytes(repl, f"{footprint.LISTENER}; import time; time.sleep_ms(100)")
        used.append(footprint.heap_bytes(repl, footprint.VOICE_MODULE))
    assert used[1] - used[0] == pytest.approx(ANALOGUE_RING_BYTES - I2S_RING_BYTES, abs=1024)


@pytest.mark.parametrize(
    ("board", "ring_bytes"),
    [("pico-inmp441", I2S_RING_BYTES), ("pico-max9814", ANALOGUE_RING_BYTES)],
)
def test_a_closed_microphone_gives_its_ring_back(release, small, board, ring_bytes):
    repl = Repl(start_board(small, board, micropython=release).open_usb())
    listen = f"{footprint.LISTENER}; import time; time.sleep_ms(100)"
    listening = footprint.heap_bytes(repl, listen)
    closed = footprint.heap_bytes(repl, f"{listen}; listener.close(); listener.microphone.close()")
    assert listening - closed == pytest.approx(ring_bytes, abs=1024)


def test_the_budget_allows_what_micropython_takes_in_the_costliest_setup(pinned, shipped):
    board = start_board(shipped, "pico-max9814")
    _, cycles = footprint.cycles(board, seconds=1)
    assert cycles == pytest.approx(overhead.INTERPRETER_CYCLES_PER_SECOND, rel=0.05)
    words = footprint.interpreter_words(board)
    assert words == pytest.approx(overhead.INTERPRETER_FLASH_WORDS, rel=0.1)
