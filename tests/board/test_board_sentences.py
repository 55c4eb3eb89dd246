"""Sentences and slots on an emulated board."""

import json
from pathlib import Path

from stapes.board.emulated import start_board
from stapes.board.emulated.board import LED_PIN
from stapes.chip import Event
from stapes.chip.pc import PcChip
from stapes.chip.wire import live
from stapes.chip.wire.chip import BoardChip
from stapes.chip.wire.module import VoiceModule
from stapes.cli.main import main
from sung import LAMP, sung_rom

TIMER = Path(__file__).parents[2] / "examples" / "timer"
ODD = {"why": '<é> "x" *', "all": True}


def test_a_sentence_after_a_wake_word_is_one_line_and_drives_pins(pinned):
    rom, sing = sung_rom({"lamp": LAMP}, "dcd")
    board = start_board(rom, pins=["lamp=14:toggle", "Stop=15:set", "go=13:set"])
    board.say(sing("dcd . stop"))
    _, wake, sentence = board.uart_output().splitlines()
    kind, index, _, text = sentence.split(" ", 3)
    assert wake.startswith("word 0 ") and (kind, index) == ("sentence", "1")
    assert json.loads(text) == {
        "words": "stop",
        "slots": ODD,
        "confidences": dict.fromkeys(ODD, 98),
    }
    assert [board.pin(number) for number in (13, 14, 15)] == [False, True, True]


def test_pins_follow_the_values_of_slots(pinned):
    rom, sing = sung_rom({"lamp": LAMP})
    rules = ["{state=on}=13:set", "{State = OFF}=13:clear", "{state=on}{level=2}=14:toggle"]
    board, levels = start_board(rom, pins=rules), []
    for text in "turn on", "turn off two", "turn on two":
        board.say(sing(text))
        levels.append((board.pin(13), board.pin(14)))
    assert levels == [(True, False), (False, False), (True, True)]


def test_the_pc_gets_sentences_of_fed_sound_and_of_the_microphone(pinned):
    rom, sing = sung_rom({"lamp": LAMP})
    board = start_board(rom)
    module, sound = VoiceModule(board.open_usb()), sing("turn on .... cccccc")
    with BoardChip(rom, module) as chip:
        heard = list(chip.listen([sound]))
        assert heard == list(PcChip(rom).listen([sound]))
        assert [event.slots for event in heard] == [{"state": "on"}, {}]
        news = live.events(module)
        next(news)
        board.play(sing("stop"))
        events = (item for _, item in zip(range(40), news, strict=False) if isinstance(item, Event))
        event = next(events)
        assert (event.slots, event.confidences) == (ODD, dict.fromkeys(ODD, 0.98))


def test_sentences_wait_in_the_queue_with_the_heap_locked(running):
    program = """
import json, micropython, time, stapes
def sleep():
    micropython.heap_lock()
    time.sleep_ms(5200)
    micropython.heap_unlock()
listener = stapes.Listener()
sleep()
print(next(listener))
print(json.dumps(listener.event().slots))
"""
    rom, sing = sung_rom({"lamp": LAMP})
    board = running(program, rom)
    board.say(sing("go .... turn off"))
    board.run(0.6)
    assert board.printed().splitlines()[:2] == ["go", '{"state": "off"}']


def test_a_sentence_too_long_for_a_line_is_a_warning_and_never_a_part(pinned):
    rom, sing = sung_rom({"lamp": f"public <a> = go {{note={'x' * 1000}}};"})
    board = start_board(rom)
    board.say(sing("go"))
    assert board.printed().splitlines()[-1].startswith("warning a sentence was too long")


def test_the_kitchen_timer_rings_when_told_and_stops(pinned, tmp_path):
    rom = tmp_path / "timer.rom"
    assert main(["train", "--quick", "--grammar", str(TIMER / "timer.jsgf"), "-o", str(rom)]) == 0
    board = start_board(rom, main=TIMER / "main.py")
    board.play(TIMER / "recordings" / "three-seconds.opus")
    assert board.run_until(lambda: board.pin(LED_PIN), 5)
    started = board.seconds
    assert board.run_until(lambda: board.pin(15), 4) and 2.9 < board.seconds - started < 3.1
    board.say(TIMER / "recordings" / "cancel.opus")
    assert board.printed().splitlines() == ["counting, 0:03 left", "off, 0:00 left"]
    assert not board.run_until(lambda: board.pin(15) or board.pin(LED_PIN), 2)
