"""What `doctor --full` and `emulate` print about an emulated board."""

import re

import pytest

from stapes.board.doctor import examine
from stapes.board.emulated import start_board
from stapes.board.payload import layout
from stapes.chip.pc import PcChip
from stapes.chip.wire.module import VoiceModule
from stapes.cli.main import main
from stapes.report import checkup
from stapes.sound.files import wav_bytes
from taught_roms import PASSWORD, taught


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr("stapes.board.doctor.SECONDS", 1.5)
    monkeypatch.setattr(checkup, "LISTENING_SECONDS", 0.5)
    monkeypatch.setattr(checkup, "_CLIPS", checkup._CLIPS[:1])
    monkeypatch.setattr(checkup, "_CLIPS_EACH", 1)


def test_a_good_board_passes_every_check_in_a_short_report(pinned, said, tmp_path, capsys):
    (sound := tmp_path / "talk.wav").write_bytes(wav_bytes(said("no")))
    assert main(["doctor", "--full", "--port", "emulator", "--sound", str(sound)]) == 0
    report = capsys.readouterr().out
    passed = re.findall(r"^(.*?) +ok ", report, re.MULTILINE)
    assert passed == [
        *("firmware", "microphone", "sample rate", "load", "flash write", "dropped", "events")
    ]
    assert len(report) < 800 and "RP2040, MicroPython 1.28.0, 125 MHz" in report
    assert int(re.search(r"(\d+),(\d+) a second", report).expand(r"\1\2")) == pytest.approx(
        16000, 0.01
    )
    assert 8 <= int(re.search(r"(\d+)% on speech", report)[1]) <= 16  # 10 million cycles and more


def test_each_check_can_fail_and_the_board_keeps_its_words_and_secrets(pinned, monkeypatch):
    rom = taught("abc", ana=PASSWORD)
    board = start_board(rom, "pico-max9814")
    module = VoiceModule(board.open_usb())
    found = examine(module)
    files_at = board.profile.model.files_address - layout.FLASH_ADDRESS
    slots = slice(files_at - layout.ROM_BELOW_FILES, files_at)
    before = bytes(board.chip.flash[slots])
    monkeypatch.setattr(checkup, "_MOST_LOAD", 0.01)
    monkeypatch.setattr(PcChip, "listen", lambda chip, blocks: iter(["another event"]))

    def stick_a_bit():
        board.chip.flash[files_at - 1] = 0x7F
        stuck.schedule(1e4)

    stuck = board.chip.clock.create_alarm(stick_a_bit)
    checks = []
    for check in checkup.check_board(module, found):
        checks.append(check)
        if check.name == "board":  # as a program would that sets the ADC's divider for itself
            board.chip.write_uint32(0x4004C010, 999 << 8)
        elif check.name == "load":
            board.run(0.4)
            stick_a_bit()
        elif check.name == "flash write":
            stuck.cancel()
            board.chip.flash[files_at - 1] = 0xFF
            board.chip.clock.tick(3e8)  # the processor stalls for longer than the ring lasts
    failed = [check.name for check in checks if check.passed is False]
    assert failed == ["microphone", "sample rate", "load", "flash write", "dropped", "events"]
    assert not re.search(r"\b(abc|ana)\b", " ".join(check.text for check in checks))
    assert bytes(board.chip.flash[slots]) == before
    assert board.run_until(lambda: b"ready stapes" in board.usb.received, 2)


def test_emulate_sums_up_a_busy_pin_and_still_shows_a_slow_one(pinned, tmp_path, capsys):
    (tmp_path / "main.py").write_text("""
import machine, time
time.sleep(1.1)
slow, fast = machine.Pin(14, machine.Pin.OUT), machine.Pin(15, machine.Pin.OUT)
machine.PWM(machine.Pin(2), freq=100_000, duty_u16=20000)
for turn in range(2000):
    fast.toggle()
    slow.value(turn % 1000 == 0)
    time.sleep_us(250)
fast.on()
""")
    assert main(["emulate", "commands", "--main", str(tmp_path / "main.py"), "--seconds", "2"]) == 0
    lines = re.findall(r"s: (GP.*)\]", capsys.readouterr().out)
    assert [own for own in lines if "GP14" in own] == ["GP14 high", "GP14 low"] * 2
    assert [re.sub(r"\d,\d00", "N", own) for own in lines if "GP15 " in own][-2:] == [
        *("GP15 is changing about N times a second", "GP15 has calmed down, and is high")
    ]
    assert len(lines) < 16 and sum("GP2 is changing about" in own for own in lines) == 1
