"""The PC's end of the protocol, with no MicroPython image."""

import base64
import os
import random
from itertools import islice

import numpy as np
import pytest
from pretend import ScriptedModule

from stapes.chip import Event
from stapes.chip.wire import live
from stapes.chip.wire.chip import BoardChip
from stapes.chip.wire.module import VoiceModule, rom_checksum
from stapes.chip.wire.port import open_port
from stapes.errors import StapesError
from stapes.toolchain.source import protocol


def test_a_seal_catches_any_changed_byte():
    chance = random.Random(1)
    for _ in range(300):
        line = chance.randbytes(chance.randrange(1, 80))
        sealed = bytearray(protocol.seal(line))
        assert protocol.unseal(bytes(sealed)) == line
        sealed[chance.randrange(len(sealed))] ^= chance.randrange(1, 256)
        assert protocol.unseal(bytes(sealed)) is None


def test_sound_arrives_whole_and_once_over_a_noisy_line(small):
    chance = random.Random(2)
    blocks = {}

    def feed(start, repeats, enter, mode, sensitivity, text):
        blocks[int(start)] = block = base64.b64decode(text) * int(repeats)
        end = int(start) + len(block) // 2
        return [f"ok feed {end} 0" + " 1000,1,2,255" * (int(start) < 1000 <= end)]

    def spoil(line):
        noisy = line[:5] + chance.randbytes(3) + line[6:]
        return chance.choices([line, line + line, noisy, b""], [16, 2, 1, 1])[0]

    port = ScriptedModule(
        spoil, feed=feed, info=[f"ok info protocol=1 rom={rom_checksum(small):x}"]
    )
    sound = np.random.default_rng(0).integers(-32768, 32768, 30000).astype(np.int16)
    sound[5000:25000] = -7
    events = BoardChip(small, VoiceModule(port)).feed(sound)
    assert b"".join(blocks[start] for start in sorted(blocks)) == sound.tobytes()
    assert events == [Event(1000 / 16000, small.words[2], small.words[2], 1.0)]
    assert len(blocks) < port.commands.count("feed") < 50


def test_another_protocol_names_the_command_that_mends_it():
    port = ScriptedModule(info=["ok info protocol=2"])
    with pytest.raises(StapesError, match=r"protocol 2.*run stapes flash"):
        VoiceModule(port)
    assert port.closed


def test_firmware_that_only_announces_another_version_is_named():
    port = ScriptedModule(info=[])
    port.output += b"ready stapes 7\r\n"
    with pytest.raises(StapesError, match="protocol 7"):
        VoiceModule(port)


def test_a_board_with_another_rom_is_not_fed(small):
    with pytest.raises(StapesError, match="holds another ROM than small"):
        BoardChip(small, VoiceModule(ScriptedModule()))


def test_endless_noise_in_place_of_a_reply_ends_in_a_message():
    port = ScriptedModule(words=[])
    module = VoiceModule(port)
    port.read = lambda size: port.__class__.read(port, size) or random.Random(size).randbytes(999)
    with pytest.raises(StapesError, match="no clear answer"):
        module.words()


def test_live_listening_reports_what_it_misses_and_outlives_a_restart():
    port = ScriptedModule(level=["peak -30"])
    news = live.events(VoiceModule(port))
    assert next(news) == live.Level(-30)
    port.output += b"event 16000 1 0 2\xff55 *00000000\r\n\x00ready stapes 1\r\n"
    port.output += (
        protocol.seal(b"overrun 1 900") + b"\n" + protocol.seal(b"event 8000 0 1 51") + b"\n"
    )
    damaged, restarted, overrun, event, level = islice(news, 5)
    assert "damaged" in damaged.text and "restarted" in restarted.text and "900" in overrun.text
    assert event == Event(0.5, None, "off", 0.2)
    assert level == live.Level(-30) and port.seconds < 0.5


@pytest.mark.parametrize(("plugged", "message"), [(False, "unplugged"), (True, "gone quiet")])
def test_live_listening_ends_with_a_message_when_the_board_goes(plugged, message):
    port = ScriptedModule()
    with VoiceModule(port) as module, pytest.raises(StapesError, match=message):
        port.plugged = plugged
        list(live.events(module))


def test_kinds_of_line_and_of_event_that_a_later_release_adds_are_ignored(small):
    lines = ["whistle 1 2", "event 800 7 0 9", "timeout 0 1600 main", "event 3200 1 0 255"]
    for timeouts, kinds in [(False, ["word", "word"]), (True, ["timeout", "word"])]:
        news = live.events(VoiceModule(ScriptedModule(level=lines)), timeouts)
        assert [event.kind for event in islice(news, 2)] == kinds
    port = ScriptedModule(
        feed=["ok feed 8 0 2,9,200,0 4,5,1,0 6,2,1,51"],
        info=[f"ok info protocol=1 rom={rom_checksum(small):x}"],
    )
    events = BoardChip(small, VoiceModule(port)).feed(np.arange(8, dtype=np.int16))
    assert events == [Event(6 / 16000, None, "off", 0.2)]


@pytest.mark.parametrize("letters", ["a", "aö", "ab灯", "灯"])
def test_a_long_line_is_cut_between_letters_to_fit_with_its_seal(letters):
    text = letters * 1100
    line = protocol.fitted(text.encode())
    assert 1021 < len(protocol.seal(line) + b"\r\n") <= 1024
    assert line.endswith(b"...") and text.startswith(line.decode()[:-3])
    assert protocol.fitted(line) == line


def test_a_gap_in_streamed_sound_is_counted():
    text = base64.b64encode(bytes(640)).decode()
    lines = [f"samples {start} 0 {start // 16} 0 {text}" for start in (0, 320, 960)]
    blocks = islice(live.sound(VoiceModule(ScriptedModule(ping=lines))), 3)
    assert [block.lost for block in blocks] == [0, 0, 320]


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_port_that_another_program_holds_is_named():
    ends = os.openpty()
    with open_port(os.ttyname(ends[1])), pytest.raises(StapesError, match="another program"):
        open_port(os.ttyname(ends[1]))
    for end in ends:
        os.close(end)


def test_a_missing_port_is_named(tmp_path):
    with pytest.raises(StapesError, match="no such port"):
        open_port(str(tmp_path / "ttyACM9"))
