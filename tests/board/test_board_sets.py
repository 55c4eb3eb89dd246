"""Sets, modes and sensitivity on an emulated board, with a ROM whose words are tunes."""

import re

import pytest

from stapes.board.emulated import start_board
from stapes.chip.pc import PcChip
from stapes.chip.wire import live
from stapes.chip.wire.chip import BoardChip
from stapes.chip.wire.module import VoiceModule
from stapes.errors import StapesError
from stapes.vocabulary.sets import Set, Vocabulary
from tones import play, tone_rom

WAKE = Vocabulary((Set("asleep", {"dad": "awake"}), Set("awake", {"abc": "asleep"}, 5)), "spot")


def test_fed_sound_follows_the_sets_and_tuning_as_on_the_pc(pinned):
    def story(chip):
        told = []
        for mode, sensitivity, start in [("word", -10, "awake"), ("spot", 10, None)]:
            chip.tune(mode, sensitivity)
            told.append((list(chip.listen([play(".abc....dad")], start)), chip.active_set))
        chip.enter("asleep")
        chip.feed(play("."))
        return [*told, chip.active_set]

    rom = tone_rom(WAKE)
    expected = story(PcChip(rom))
    with BoardChip(rom, VoiceModule(start_board(rom).open_usb())) as chip:
        assert story(chip) == expected
    assert expected[0] != expected[1]


def test_a_program_switches_sets_and_starts_with_the_flashed_tuning(running):
    program = """
import time, stapes
listener = stapes.Listener()
print(listener.sets, listener.mode, listener.sensitivity)
time.sleep_ms(350)
listener.enter("then")
listener.tune(sensitivity=-2)
listener.pause()
listener.resume()
print(listener.active_set, list(listener.recogniser.arena[26:29]))
listener.enter("nap")
"""
    printed = running(program, mode="spot", sensitivity=3).printed()
    assert printed.startswith("['main', 'then'] spot 3\nthen [2, 2, 254]\n")
    assert "StapesError: the ROM has no such set: choose from main, then" in printed


def test_the_protocol_switches_sets_and_tuning_while_listening(pinned):
    board = start_board(tone_rom(WAKE))
    for command, heard in [(b"set\n", []), (b"set awake\n", ["abc"])]:
        board.uart.send(command)
        board.say(play("abc"))
        assert re.findall(r"word \d+ \d+ (.*)", board.uart_output()) == heard
    with VoiceModule(board.open_usb()) as module:
        assert module.request("set", 0) == ["asleep"]
        with live.tuned(module, "word", 4):
            assert module.request("mode") + module.request("sensitivity") == ["word", "4"]
        assert module.request("mode") + module.request("sensitivity") == ["spot", "0"]
        with pytest.raises(StapesError, match="from -10 to 10"):
            module.request("sensitivity", 11)
