"""Commands that enter the REPL, on an emulated board that has a boot.py of the user's."""

import pytest

from stapes.board.emulated import start_board
from stapes.board.emulated.bus import EmulatedUsb
from stapes.board.flashing import flash
from stapes.board.payload import Payload
from stapes.chip.wire.module import VoiceModule
from stapes.chip.wire.repl import Repl
from stapes.errors import StapesError
from stapes.teaching.stores import BoardStore
from tones import teachable

SLOW = "time.sleep(4); finished = True"
ENDLESS = "while True: time.sleep(1)"
CHATTY = "while True: print('> connecting \\x04'); time.sleep_ms(5)"
CATCHES_ONE = f"try: time.sleep(60)\nexcept KeyboardInterrupt: pass\n{ENDLESS}"
UNSTOPPABLE = f"import micropython; micropython.kbd_intr(-1)\n{ENDLESS}"


@pytest.fixture
def booting(small, pinned):
    """A board whose USB is up, and whose next soft reset runs the given boot.py."""

    def start(script, rom=small, **options):
        board = start_board(rom, files={"main.py": b""}, **options)
        repl = Repl(board.open_usb())
        repl.enter()
        source = f"import time\n{script}\n"
        repl.run(f"with open('boot.py', 'w') as file: file.write({source!r})")
        return board

    return start


def test_a_board_with_a_slow_boot_py_is_flashed(booting, release, small, tmp_path):
    board = booting(SLOW, micropython=release)
    board.chip.flash[0x60000:0x61000] = bytes(0x1000)
    flash(Payload(small, board.profile), usb=EmulatedUsb(board, tmp_path / "drive"))
    assert bytes(board.chip.flash[0x60000 : 0x60000 + len(small.image)]) == small.image


@pytest.mark.parametrize(
    ("script", "finishes"), [(SLOW, True), (ENDLESS, False), (CHATTY, False), (CATCHES_ONE, False)]
)
def test_a_boot_py_is_waited_for_and_then_interrupted(booting, script, finishes):
    repl = Repl(booting(script).open_usb())
    repl.enter()
    assert repl.evaluate("'finished' in globals()") == finishes
    repl.restart()  # the next command finds boot.py still running
    repl.enter(soft_reset=False)
    assert repl.evaluate("6 * 7") == 42


def test_the_voice_module_and_the_store_are_reached_past_an_endless_boot_py(booting):
    board = booting(ENDLESS, teachable())
    with VoiceModule(board.open_usb()) as module:
        assert module.info["microphone"] == "inmp441"
    assert BoardStore(board.open_usb()).listing() == []


def test_a_board_that_is_still_starting_is_reached(small, pinned):
    board = start_board(small, files={"boot.py": b"import time; time.sleep(4)", "main.py": b""})
    repl = Repl(board.open_usb())
    repl.enter(soft_reset=False)
    assert repl.evaluate("6 * 7") == 42


def test_a_boot_py_that_cannot_be_stopped_is_named(booting):
    with pytest.raises(StapesError, match=r"boot\.py on emulator does not end"):
        Repl(booting(UNSTOPPABLE).open_usb()).enter()
