"""Sets, modes and sensitivity on an emulated board, with a ROM whose words are tunes."""

import json
import re
from itertools import islice

import pytest

from stapes.board.emulated import start_board
from stapes.chip import Event
from stapes.chip.emulator import EmulatorChip
from stapes.chip.pc import PcChip
from stapes.chip.wire import live
from stapes.chip.wire.chip import BoardChip
from stapes.chip.wire.module import VoiceModule
from stapes.cli.main import main
from stapes.errors import StapesError
from stapes.rom import save
from stapes.vocabulary.sets import Set, Vocabulary
from taught_roms import record
from tones import play, tone_rom

WAKE = Vocabulary((Set("asleep", {"dad": "awake"}), Set("awake", {"abc": "asleep"}, 5)), "spot")
BRIEF = Vocabulary((Set("asleep", {"dad": "awake"}), Set("awake", {"abc": "asleep"}, 1)), "spot")
WAKE_AND_WAIT = play(".dad" + "." * 12)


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


def test_a_time_out_is_the_same_event_everywhere_for_a_reader_who_asks(pinned):
    rom = tone_rom(BRIEF)
    with BoardChip(rom, VoiceModule(start_board(rom).open_usb())) as on_board:
        for chip in (PcChip(rom), EmulatorChip(rom), on_board):
            (woken,) = chip.listen([WAKE_AND_WAIT])
            chip.timeouts = True
            first, second = chip.listen([WAKE_AND_WAIT])
            assert (first, first.kind) == (woken, "word")
            assert (second.kind, second.set, second.word) == ("timeout", "asleep", None)
            assert second.time - first.time == pytest.approx(1)


def test_a_time_out_after_the_end_of_a_recording_is_not_reported():
    chip = PcChip(tone_rom(BRIEF))
    chip.timeouts = True
    assert [event.kind for event in chip.listen([play(".dad...")])] == ["word"]
    assert chip.active_set == "asleep"


def test_listen_shows_a_time_out_and_adds_it_to_json_only_on_request(tmp_path, capsys):
    rom = save(tone_rom(BRIEF).model, tmp_path / "wake.rom").name
    sound = str(record(tmp_path / "a.wav", WAKE_AND_WAIT))

    def lines(*options):
        assert main(["listen", rom, sound, *options]) == 0
        return capsys.readouterr().out.splitlines()

    (woken,) = map(json.loads, lines("--json"))
    timeout = {"file": sound, "time": pytest.approx(woken["time"] + 1), "kind": "timeout"}
    assert list(map(json.loads, lines("--json", "--timeouts"))) == [
        woken | {"kind": "word", "word": "dad"},
        timeout | {"set": "asleep"},
    ]
    assert "time-out (now in the set asleep)" in " ".join(" ".join(lines()).split())


def test_the_module_says_when_a_set_times_out(pinned):
    board = start_board(tone_rom(BRIEF))
    board.uart_output()
    board.say(WAKE_AND_WAIT)
    assert re.fullmatch(r"word 0 \d+ dad\ntimeout 0 \d+ asleep\n", board.uart_output())
    with VoiceModule(board.open_usb()) as module:
        board.play(WAKE_AND_WAIT)
        news = islice(live.events(module, timeouts=True), 30)
        woken, asleep = (item for item in news if isinstance(item, Event))
    assert (asleep.set, asleep.time - woken.time) == ("asleep", pytest.approx(1))


@pytest.mark.parametrize("timeouts", ["", "timeouts=True"])
def test_a_program_gets_time_outs_only_if_it_asks(running, timeouts):
    program = f"""
import stapes, time
listener = stapes.Listener({timeouts})
while True:
    if event := listener.event():
        print(event.kind, event.word, event.set)
    time.sleep_ms(50)
"""
    board = running(program, tone_rom(BRIEF))
    board.say(WAKE_AND_WAIT)
    assert board.printed() == "word dad None\n" + "timeout None asleep\n" * bool(timeouts)


def test_a_set_is_found_in_any_case(pinned):
    names = ["Küche", "Свет", "awake"]
    board = start_board(tone_rom(Vocabulary(tuple(Set(name, {"abc": name}) for name in names))))
    with VoiceModule(board.open_usb()) as module:
        for typed, name in [("AWAKE", "awake"), ("KÜCHE", "Küche"), ("свет", "Свет")]:
            assert module.request("set", typed) == [name]
