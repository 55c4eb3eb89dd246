"""The user's program, on stock MicroPython on an emulated RP2040."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from stapes.board.emulated import EmulatedBoard, start_board
from stapes.board.emulated.board import LED_PIN
from stapes.board.interpreter import PINNED
from stapes.board.parts import PARTS
from stapes.board.payload import Payload
from stapes.board.profile import load_profile
from stapes.board.uf2 import whole_board
from stapes.chip.pc import PcChip
from stapes.chip.wire.repl import Repl
from stapes.errors import StapesError

EXAMPLES = Path(__file__).parents[2] / "examples"
ROM_SLOT = range(0x10060000, 0x10080000)
LOOP = "import stapes\nfor word in stapes.Listener():\n    print(word)\n"


def hardware_running(board):
    read = board.chip.read_uint32
    busy = [f"DMA {n}" for n in range(12) if read(0x50000010 + 0x40 * n) & 1 << 24]
    busy += [f"PIO {n}" for n in range(2) if read(0x50200000 + 0x100000 * n) & 15]
    return busy + ["ADC"] * bool(read(0x4004C000) & 8)


def test_a_clip_is_recognised_with_the_rom_run_in_place_from_flash(release, shipped, said):
    program = """
import gc, stapes.recogniser, uctypes
with open("clip", "rb") as file:
    clip = file.read()
gc.collect()
before = gc.mem_alloc()
recogniser = stapes.recogniser.Recogniser()
used = recogniser.hear(uctypes.addressof(clip), len(clip) // 2)
gc.collect()
kept = gc.mem_alloc() - before
print(recogniser.words[recogniser.arena[1]], used, kept, "END")
"""
    clip = np.pad(said("happy"), (0, 16000))
    board = start_board(
        shipped, micropython=release, files={"main.py": b"", "clip": clip.tobytes()}
    )
    repl = Repl(board.open_usb())
    repl.enter()
    repl.start(program)
    places = []
    board.run_until(lambda: places.append(board.chip.core.pc) or b"END" in board.usb.received, 2)
    word, used, heap_bytes, _ = board.printed().split()[:4]
    (expected,) = PcChip(shipped).feed(clip)
    assert (word, int(used)) == ("happy", round(expected.time * 16000))
    assert sum(place in ROM_SLOT for place in places) > 30
    assert int(heap_bytes) < 2000


@pytest.mark.parametrize("part", PARTS)
def test_a_word_reaches_the_uart_after_a_cold_boot_with_no_usb(release, part, shipped, said):
    profile = load_profile(f"pico-{part}")
    board = EmulatedBoard(profile, usb=False, pin_level=release == PINNED)
    board.install(whole_board(Payload(shipped, profile), release))
    board.play(said("happy"))
    board.run_until(lambda: board.uart.received.count(b"\n") == 2, 4)
    ready, event = board.uart_output().splitlines()
    kind, index, confidence, name = event.split()
    assert (ready, kind, name) == ("ready stapes 1", "word", "happy")
    assert shipped.words[int(index)] == "happy" and 0 < int(confidence) <= 100
    assert not board.usb.connected


@pytest.mark.parametrize("board", ["pico-inmp441", "pico-sph0645", "pico4ml"])
def test_a_digital_microphone_at_pin_level_is_read_bit_for_bit(pinned, board, small, said, script):
    """The Pico4ML is on the right channel. The cold boots have PDM's left channel at pin level."""
    soak = script("board_soak")["soak"]
    _, faults = soak(small, [said("happy")], board, pinned, 0.8, pin_level=True)
    assert faults == []


def test_a_minute_beside_a_busy_program_drops_no_sample(release, shipped, said, script):
    soak, boards = map(script("board_soak").get, ["soak", "BOARDS"])
    clips = [said(word) for word in shipped.words]
    board = next(name for name, own in boards.items() if own == release)
    report, faults = soak(shipped, clips, board, release, 60)
    assert faults == []
    assert len(report["events"]) > 20


def test_a_pdm_microphone_drops_no_sample_beside_a_busy_program(pinned, shipped, said, script):
    """The program's first file is written, and its first long sleep taken, within ten seconds."""
    clips = [said(word) for word in shipped.words]
    report, faults = script("board_soak")["soak"](shipped, clips, "pico-pdm", pinned, 10)
    assert faults == []
    assert len([event for event in report["events"] if event[1]]) > 3


@pytest.mark.parametrize("board", ["pico-inmp441", "pico-max9814"])
def test_an_overrun_is_counted_to_the_sample_and_reported(running, board):
    program = """
import machine, time, stapes
listener = stapes.Listener()
start = time.ticks_ms()
time.sleep_ms(400)
machine.Timer(mode=machine.Timer.ONE_SHOT, period=1, callback=lambda _: time.sleep_ms(1010))
time.sleep_ms(1200)
listener.poll()
elapsed = time.ticks_diff(time.ticks_ms(), start)
print(listener.overruns, listener.lost_samples, 16 * elapsed - listener.microphone.position)
"""
    emulated = running(program, board=board)
    emulated.run(1.5)
    warning, counts = emulated.printed().splitlines()[:2]
    overruns, lost, unaccounted = map(int, counts.split())
    assert warning == f"stapes: overrun 1, {lost} samples lost in all"
    assert overruns == 1 and 14000 < lost < 14600
    assert 5000 < unaccounted < 5600  # the 5,120 in which the microphone settles


def test_the_sample_rate_follows_a_change_of_the_system_clock(running):
    program = """
import machine, time, stapes
listener = stapes.Listener()
machine.freq(64_000_000)
listener.poll()
time.sleep_ms(400)
before = listener.microphone.position
time.sleep_ms(1000)
print(listener.microphone.position - before)
"""
    board = running(program)
    board.run(1.2)
    assert int(board.printed().split()[0]) == pytest.approx(16000, abs=400)


@pytest.mark.parametrize("board", ["pico-inmp441", "pico-max9814", "pico-pdm"])
def test_the_whole_board_keeps_up_at_48_mhz(pinned, shipped, script, board):
    assert script("board_footprint")["keeps_up"](shipped, board, 48)


def test_reading_another_adc_channel_does_not_take_the_microphone_away(running, shipped, said):
    program = "import machine, stapes\nlistener = stapes.Listener()\nmachine.ADC(4).read_u16()\n"
    board = running(program + "for word in listener: print(word)", shipped, "pico-max4466")
    board.say(said("no"))
    assert board.printed() == "no\n"


def test_events_that_nobody_read_in_time_are_counted(running):
    program = """
import stapes
listener = stapes.Listener()
listener.pause()
listener.queued += 35
print(len([1 for _ in range(40) if listener.event()]), listener.missed_events)
"""
    assert running(program).printed().startswith("stapes: 3 events were not read in time\n32 3\n")


@pytest.mark.parametrize("part", ["inmp441", "max9814"])
def test_stops_and_soft_resets_leave_nothing_running(release, part, running):
    """Fifty for each release and for each kind of microphone, and a few for the other pairs."""
    board = running(LOOP, board=f"pico-{part}", micropython=release)
    random = np.random.default_rng(0)

    def until(text):
        assert board.run_until(lambda: text in board.usb.received, 1), board.printed()
        board.printed()

    for turn in range(50 if (release == "1.25") == (part == "max9814") else 4):
        assert board.run_until(lambda: len(hardware_running(board)) == 2, 1), board.printed()
        board.run(random.uniform(0, 0.045))
        board.usb.send(b"\x03")
        until(b"KeyboardInterrupt: \r\n\x04>" if turn else b">>> ")
        board.usb.send(b"\x03\x01\x04")  # as Thonny does: raw REPL, then a soft reset
        until(b"soft reboot\r\nraw REPL; CTRL-B to exit\r\n>")
        assert hardware_running(board) == []
        board.usb.send(LOOP.encode() + b"\x04")


def test_ctrl_c_is_not_swallowed_by_the_listeners_callback(release, running):
    """Machine code holds the scheduler up, so Ctrl-C and the timer come due together."""
    program = """
import stapes
@micropython.viper
def spin():
    for i in range(250_000):
        pass
listener = stapes.Listener()
while True:
    spin()
"""
    board = running(program, micropython=release)
    board.usb.send(b"\x03")
    board.run(0.2)
    assert board.printed().endswith(">>> ")


def test_a_board_that_crashes_says_so(running):
    board = running(LOOP)
    board.chip.flash[0x60000:0x80000] = bytes(0x20000)
    with pytest.raises(StapesError, match="crashed"):
        board.run(1)


def test_a_new_listener_takes_over_and_closing_frees_the_hardware(running):
    program = """
import gc, stapes
first = stapes.Listener()
for _ in range(20):
    listener = stapes.Listener()
    gc.collect()
print(list(first), listener.listening)
"""
    board = running(program)
    board.run_until(lambda: b">>>" in board.usb.received, 3)
    assert board.printed().startswith("[] True")
    assert len(hardware_running(board)) == 2
    board.usb.send(b"listener.close()\r")
    board.run(0.05)
    assert hardware_running(board) == []


def test_the_five_line_example_prints_words(pinned, stapes_board, said):
    board = stapes_board("commands", main=EXAMPLES / "words.py")
    board.say(said("happy"))
    assert board.printed() == "happy\n"


def test_the_lamp_example_obeys(pinned, stapes_board, said):
    board = stapes_board("commands", main=EXAMPLES / "lamp.py")
    for word, lit in [("go", True), ("stop", False)]:
        board.say(said(word))
        assert board.pin(LED_PIN) == lit


def test_the_asyncio_example_blinks_while_it_listens(pinned, stapes_board, said):
    board = stapes_board("commands", main=EXAMPLES / "blinker.py")
    changes = []
    board.chip.gpio[LED_PIN].add_listener(lambda *_: changes.append(board.seconds))
    board.say(said("go"))
    assert board.printed() == "go 100\n"
    pauses = np.diff(changes)
    assert pauses[0] == pytest.approx(0.2, abs=0.02) and pauses[-1] == pytest.approx(0.1, abs=0.02)
    assert pauses.max() < 0.22


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_the_arduino_sketch_obeys_the_modules_lines(tmp_path):
    (tmp_path / "SoftwareSerial.h").write_text("""
#include <stdio.h>
enum { LOW, HIGH, OUTPUT, LED_BUILTIN };
void pinMode(int, int) {}
void digitalWrite(int, int level) { printf("%d", level); }
struct SoftwareSerial {
  SoftwareSerial(int, int) {}
  void begin(long) {}
  int available() { return ungetc(getchar(), stdin) != EOF; }
  int read() { return getchar(); }
};
void setup();
void loop();
int main() { setup(); loop(); }
""")
    sketch = EXAMPLES / "arduino" / "voice_lamp" / "voice_lamp.ino"
    subprocess.run(["c++", "-x", "c++", "-I.", sketch, "-o", "lamp"], cwd=tmp_path, check=True)
    lines = [
        "ready stapes 1",
        "word 4 99 go",
        "nomatch 9 20 stop",
        "timeout 0 64000 stop",
        "wordless 9 80 stop",
        "x" * 300,
        "word 9 80 stop",
        "word",
    ]
    sent = "".join(f"{line}\r\n" for line in lines).encode()
    assert subprocess.run([tmp_path / "lamp"], input=sent, capture_output=True).stdout == b"10"
