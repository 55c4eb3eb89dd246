"""The voice module, and the PC talking to it, on an emulated board."""

import random
import re
from itertools import islice

import pytest

from stapes.board.emulated import start_board
from stapes.board.profile import load_profile
from stapes.chip import Event
from stapes.chip.pc import PcChip
from stapes.chip.wire import live
from stapes.chip.wire.chip import BoardChip
from stapes.chip.wire.module import VoiceModule
from stapes.errors import StapesError
from stapes.sound.files import find_sounds, read


@pytest.fixture
def board(pinned, small):
    board = start_board(small)
    board.printed(), board.uart_output()
    return board


def typed(board, text, cable="usb", seconds=0.1):
    """The answer, without the events that a ROM of random weights makes of any sound."""
    getattr(board, cable).send(text)
    board.run(seconds)
    lines = (board.printed() if cable == "usb" else board.uart_output()).splitlines()
    return [line for line in lines if not line.startswith(("word ", "nomatch "))]


def test_twenty_real_clips_over_the_wire_give_the_pcs_events(release, shipped, corpus):
    paths = find_sounds(corpus / "commands" / "dev")
    clips = [read(path) for path in random.Random(release).sample(paths, 20)]
    module = VoiceModule(start_board(shipped, micropython=release).open_usb())
    with BoardChip(shipped, module) as chip:
        heard = [list(chip.listen([clip])) for clip in clips]
    assert heard == [list(PcChip(shipped).listen([clip])) for clip in clips]
    assert sum(map(len, heard)) >= 15


@pytest.mark.parametrize("cable", ["usb", "uart"])
def test_commands_can_be_typed(board, cable):
    def answer(text):
        return typed(board, text, cable, 0.3)

    assert answer(b"WORDX\x08S\r") == [
        *("name 0 on", "name 1 off", "name 2 größer", "name 3 stop it", "ok words 4")
    ]
    assert answer(b"pause\r\n") == ["ok pause"]
    assert "listening=0" in answer(b"info\n")[0]
    assert answer(b"  listen \n") == ["ok listen"]
    assert answer(b"level loud\n") == ["error level takes on|off"]
    assert answer(b"dance\n") == ["error ? unknown command: try help"]
    assert answer(b"word 0 99 on\nerror ? unknown command\n") == []  # its own lines, echoed
    assert re.match(r"ok level,peak -\d\d,peak -\d\d", ",".join(answer(b"level on\n")))


def test_words_drive_pins(pinned, shipped, said):
    rules = ["go=15:set", "go=14:toggle", "go=LED:pulse:300", "stop=15:clear", "stop=14:toggle"]
    board = start_board(shipped, pins=rules, usb=False)
    pulse = []
    board.chip.gpio[25].add_listener(lambda *_: pulse.append(board.seconds))
    for word, high in [("go", True), ("stop", False)]:
        board.say(said(word))
        assert (board.pin(15), board.pin(14)) == (high, high)
    assert len(pulse) == 2 and pulse[1] - pulse[0] == pytest.approx(0.3, abs=0.025)


def test_the_uart_moves_to_other_pins_and_speeds_and_serves_the_pc(pinned, shipped, said):
    board = start_board(shipped, load_profile("pico-max9814", uart_tx=4, uart_rx=9, baud=38400))
    with VoiceModule(board.open_uart()) as module:
        with pytest.raises(StapesError, match="too slow for sound"):
            next(live.sound(module))
        board.play(said("stop"))
        news = islice(live.events(module), 40)
        assert next(item for item in news if isinstance(item, Event)).word == "stop"


@pytest.mark.parametrize("cable", ["usb", "uart"])
def test_line_noise_does_not_stop_the_module(board, cable):
    noise = random.Random(4).randbytes(1200).replace(b"\x03", b"")
    typed(
        board,
        noise + b"A" * 1100 * (cable == "usb") + b"\nfeed 0 1 -1 word 0 ***\nping *00000000\n",
        cable,
        1.5,
    )
    assert typed(board, b"\xff\x00ping\n", cable) == ["ok ping"]


def test_a_pc_that_dies_in_the_middle_of_a_line_does_not_hang_the_module(release, small):
    board = start_board(small, micropython=release)
    board.usb.send(b"#900\nfeed 0 1 AAAA")
    board.run(0.7)
    assert typed(board, b"ping\n", "uart")[-1] == "ok ping"
    assert typed(board, b"ping\n")[-1] == "ok ping"


def test_what_a_dead_pc_turned_on_ends_by_itself(board):
    next(live.sound(VoiceModule(board.open_usb())))
    board.chip.usb_ctrl.write_delay_microseconds = 10_500_000  # and nobody reads
    board.run(11)
    assert "listening=1" in typed(board, b"info\n", "uart", 0.3)[-1]


def test_with_nobody_reading_usb_the_uart_goes_on_and_the_loss_is_told(release, shipped, said):
    board = start_board(shipped, micropython=release)
    usual = board.chip.usb_ctrl.write_delay_microseconds
    board.chip.usb_ctrl.write_delay_microseconds = 4_500_000
    board.usb.send(b"words\nwords\nwords\n")
    board.say(said("stop"))
    assert board.uart_output().endswith(" stop\n")
    board.chip.usb_ctrl.write_delay_microseconds = usual
    board.run(2.5)
    *_, dropped, info = typed(board, b"info\n")
    assert dropped.startswith("dropped ") and "overruns=0" in info


def test_a_reset_gives_a_message_on_usb_and_a_notice_on_the_uart(board):
    over_usb = live.events(VoiceModule(board.open_usb()))
    over_uart = live.events(VoiceModule(board.open_uart()))
    next(over_usb), next(over_uart)
    board.power_cycle()
    with pytest.raises(StapesError, match="unplugged or reset"):
        list(over_usb)
    news = list(islice(over_uart, 8))
    assert live.Notice("the board restarted") in news and isinstance(news[-1], live.Level)


def test_a_lost_byte_of_sound_is_sent_again(pinned, shipped, said):
    port = start_board(shipped).open_usb()
    chip = BoardChip(shipped, VoiceModule(port))
    write, lines = port.write, iter(range(999))
    port.write = lambda data: write(data[:50] + data[55:] if next(lines) in (3, 20) else data)
    clip = said("stop")
    assert list(chip.listen([clip])) == list(PcChip(shipped).listen([clip])) != []


def test_the_users_program_is_stopped_for_the_pc_and_started_again(running):
    board = running("import time\nprint('mine')\nwhile True: time.sleep(1)")
    with VoiceModule(board.open_usb()) as module:
        assert module.words()[3] == "stop it"
    board.run(0.3)
    assert board.printed().endswith("mine\n")


def test_a_damaged_rom_is_named_and_never_run(board, small):
    board.chip.flash[0x60000 + len(small.image) - 1] ^= 1
    board.power_cycle()
    assert not board.run_until(lambda: 0x10060000 <= board.chip.core.pc < 0x10080000, 1)
    assert board.uart_output().startswith("error ready the ROM in flash is missing or damaged")
    with pytest.raises(StapesError, match="damaged: run stapes flash"):
        VoiceModule(board.open_usb())
