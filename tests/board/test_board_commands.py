"""The commands, against an emulated board."""

import json
import re
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest

from stapes.board import interpreter, prepare
from stapes.board.doctor import diagnose, examine
from stapes.board.emulated import EmulatedBoard, start_board
from stapes.board.emulated.bus import EmulatedUsb
from stapes.board.flashing import flash
from stapes.board.interpreter import stock_image
from stapes.board.payload import Payload
from stapes.board.profile import load_profile
from stapes.chip import Event
from stapes.chip.wire import live
from stapes.chip.wire.module import VoiceModule
from stapes.chip.wire.port import open_port
from stapes.chip.wire.repl import Repl
from stapes.cli.listen import level_meter
from stapes.cli.main import main
from stapes.errors import StapesError
from stapes.sound.files import RATE, wav_bytes

pytest_plugins = ["pytester"]

PROFILE = load_profile("pico-inmp441")


@pytest.fixture
def speech(tmp_path, said):
    def write(*words):
        sound = np.concatenate([np.pad(said(word), (RATE // 2, RATE // 2)) for word in words])
        (tmp_path / "speech.wav").write_bytes(wav_bytes(sound // 2))
        return str(tmp_path / "speech.wav")

    return write


def json_lines(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_one_flash_takes_a_blank_board_to_a_recognised_word(pinned, tmp_path, shipped, said):
    board = EmulatedBoard(PROFILE)
    assert flash(
        Payload(shipped, PROFILE), usb=EmulatedUsb(board, tmp_path / "drive")
    ).module_starts
    board.power_cycle(usb=False)
    board.say(said("go"))
    assert re.fullmatch(r"(ready stapes 1\n)+word \d+ \d+ go\n", board.uart_output())


def test_a_flash_cut_by_a_power_failure_runs_nothing_and_is_mended(release, tmp_path, small):
    program = b"import stapes\nstapes.Listener()\nprint('listening')\n"
    board = start_board(small, micropython=release, files={"main.py": program, "lib/x.txt": b"x"})
    board.chip.flash[0x80000:0xA0000] = taught = b"word" * 0x8000
    board.chip.flash[0x60000:0x62000] = bytes(0x2000)  # another ROM, as far as flashing can tell
    board.power_cycle()
    board.run(0.6)
    board.printed()
    usb, payload = EmulatedUsb(board, tmp_path / "drive"), Payload(small, PROFILE)

    def cut_after_the_first_sector():
        if board.chip.flash[0x60000] == small.image[0]:
            board.power_cycle()
        else:
            alarm.schedule(1e6)

    alarm = board.chip.clock.create_alarm(cut_after_the_first_sector)
    alarm.schedule(1e6)
    with pytest.raises(StapesError, match="unplugged or reset"):
        flash(payload, usb=usb)
    board.run(0.6)
    assert "flashing did not finish" in board.printed()

    assert not flash(payload, usb=usb).module_starts
    board.run(0.5)
    assert "listening\n" in board.printed()
    assert board.chip.flash[0x80000:0xA0000] == taught
    repl = Repl(board.open_usb())
    repl.enter()
    assert (repl.read_file("/main.py"), repl.read_file("/lib/x.txt")) == (program, b"x")


@pytest.mark.parametrize("release", ["1.25"], indirect=True)
def test_an_old_micropython_is_replaced_through_the_boot_drive(
    release, pinned, tmp_path, small, monkeypatch
):
    monkeypatch.setattr(prepare, "OLDEST", (1, 26))
    monkeypatch.setattr(prepare, "cache_folder", lambda: tmp_path)
    board = start_board(
        small, micropython="1.25", files={"main.py": b"import os; print(os.uname()[2])"}
    )
    user = prepare.User(confirm=lambda question: True)
    flash(Payload(small, PROFILE), user=user, usb=EmulatedUsb(board, tmp_path / "drive"))
    board.run(0.2)
    assert "soft reboot\n1.28.0\n" in board.printed()


def test_a_board_without_the_firmware_is_sent_to_flash(pinned):
    board = EmulatedBoard(PROFILE)
    board.install(stock_image(PROFILE.model))
    board.run(0.5)
    with pytest.raises(StapesError, match=r"no working Stapes firmware.*run stapes flash"):
        VoiceModule(board.open_usb())


def test_the_budget_states_what_micropython_really_takes(pinned, running):
    program = "import gc, stapes.flash\n"
    program += "print(stapes.flash.interpreter_end(), gc.mem_alloc() + gc.mem_free())"
    end, heap = map(int, running(program).printed().split()[:2])
    assert (end - 0x10000000, 264 * 1024 - heap) == (interpreter.FLASH_BYTES, interpreter.RAM_BYTES)


def test_the_uf2_boots_with_its_settings_over_old_flash(pinned, tmp_path):
    image = tmp_path / "lamp.uf2"
    options = ["--uart", "4,5", "--baud", "19200", "--uf2", str(image)]
    assert main(["flash", "commands", "--board", "pico-max4466", *options]) == 0
    board = EmulatedBoard(load_profile("pico-max4466", uart_tx=4, uart_rx=5, baud=19200), usb=False)
    board.chip.flash[:0x200000] = np.random.default_rng(0).bytes(0x200000)
    board.install(image.read_bytes())
    board.run(0.8)
    assert board.uart_output() == "ready stapes 1\n"


def test_impossible_pins_are_refused_before_any_board_is_sought(capsys, tmp_path):
    arguments = ["--board", "pico-inmp441", "--pin", "go=19:set", "--port", str(tmp_path / "none")]
    assert main(["flash", "commands", *arguments]) == 1
    assert "GP19, which is ws" in capsys.readouterr().err


def test_listen_on_board_prints_what_listen_on_pc_prints(pinned, speech, capsys):
    arguments = ["listen", "commands", speech("no"), "--json"]
    assert main(arguments) == 0
    expected = json_lines(capsys)
    assert main([*arguments, "--on", "board", "--port", "emulator"]) == 0
    assert json_lines(capsys) == expected != []


def test_listen_shows_live_words(pinned, speech, capsys):
    assert main(["listen", "--port", "emulator", "--sound", speech("go", "happy"), "--json"]) == 0
    assert [event["word"] for event in json_lines(capsys)] == ["go", "happy"]


def test_the_level_meter_grows_with_the_level():
    assert [level_meter(dbfs).plain.count("#") for dbfs in (-90, -36, 0)] == [0, 18, 36]


def test_record_saves_takes_that_are_heard_as_their_words(pinned, speech, tmp_path, capsys):
    board = ["--port", "emulator", "--board", "pico-max9814", "--sound", speech("stop", "no")]
    assert (
        main(["record", str(tmp_path / "takes"), "--words", "stop,no", "--takes", "1", *board]) == 0
    )
    capsys.readouterr()
    assert main(["listen", "commands", str(tmp_path / "takes"), "--json"]) == 0
    assert [event["word"] for event in json_lines(capsys)] == ["no", "stop"]


def test_doctor_passes_a_good_microphone(pinned, speech, capsys):
    assert main(["doctor", "--port", "emulator", "--sound", speech("stop", "no"), "--json"]) == 0
    (report,) = json_lines(capsys)
    assert report["findings"] == [] and report["rate_hz"] == pytest.approx(RATE, rel=0.002)


@pytest.mark.parametrize(
    ("board", "fault", "name"),
    [
        ("pico-inmp441", "other-channel", "the other channel"),
        ("pico-sph0645", "unplugged", "no signal"),
        ("pico-pdm", "other-channel", "the other channel"),
        ("pico-pdm", "unplugged", "no signal"),
        ("pico-max4466", "sound-sensor", "one-bit sound sensor"),
        ("pico-max9814", None, "wrong sample rate"),
    ],
)
def test_doctor_names_a_fault_on_the_board(pinned, small, said, monkeypatch, board, fault, name):
    monkeypatch.setattr("stapes.board.doctor.SECONDS", 1)
    emulated = start_board(small, board, fault=fault)
    module = VoiceModule(emulated.open_usb())
    emulated.play(said("happy") // 2)

    def meddle():  # as a program would that sets the ADC's divider for itself
        emulated.chip.write_uint32(0x4004C010, 999 << 8)

    if fault is None:
        alarm = emulated.chip.clock.create_alarm(meddle)
        alarm.schedule(2e8)
    assert [finding.name for finding in diagnose(examine(module))] == [name]


def test_commands_reach_a_running_emulated_board_by_its_url(pinned, speech, tmp_path, capsys):
    (tmp_path / "mine.py").write_text("print('my own program')")
    options = ["--sound", speech("stop"), "--main", tmp_path / "mine.py", "--seconds", "120"]
    command = [sys.executable, "-m", "stapes", "emulate", "commands", *options]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as board:
        try:
            url = board.stderr.readline().split()[-1]
            assert board.stdout.readline() == "my own program\n"
            assert main(["flash", "commands", "--board", "pico-inmp441", "--port", url]) == 0
            assert "main.py of your own, which was kept" in capsys.readouterr().err
            module = VoiceModule(open_port(url))
            with module:
                words = (news.word for news in live.events(module) if isinstance(news, Event))
                assert "stop" in islice(words, 3)
        finally:
            board.kill()


def test_a_users_test_fails_without_the_image(pytester, monkeypatch):
    monkeypatch.setenv("STAPES_CACHE", str(pytester.path / "empty"))

    def offline(url, **options):
        raise OSError("no network")

    monkeypatch.setattr("urllib.request.urlopen", offline)
    pytester.makepyfile("def test_lamp(stapes_board):\n    stapes_board('commands')")
    result = pytester.runpytest_inprocess()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*cannot get MicroPython*download*"])
