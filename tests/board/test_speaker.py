"""Sounds on an emulated board, whose speaker the microphone hears."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from operating import command

from benchmarks import board_speaker
from benchmarks.sounds import CLEAR_WORDS, word_span
from reading_aloud import REST, SECOND, WRONG, reading, story_rom
from stapes.board.capture import capture
from stapes.board.emulated import start_board
from stapes.board.emulated.acoustics import RESPONSES
from stapes.board.profile import load_profile
from stapes.chip.pc import PcChip
from stapes.chip.wire.repl import Repl
from stapes.cli.main import main
from stapes.sound.files import RATE, find_sounds, read, wav_bytes
from stapes.vocabulary.sets import Set, Vocabulary
from taught_roms import teachable
from tones import play, tone_rom

TOY = Path(__file__).parents[2] / "examples" / "robot"


@pytest.fixture
def stop(said, tmp_path):
    """A recording of a command word, which ends as the word does."""
    word = said("stop")[word_span(said("stop"))]
    (tmp_path / "Größer = stop.wav").write_bytes(wav_bytes(word))
    return tmp_path / "Größer = stop.wav"


def until_played(board, seconds=3):
    """Run until one more sound has ended, and return it."""
    count = len(board.speaker.played)
    assert board.run_until(lambda: len(board.speaker.played) > count, seconds), board.printed()
    return board.speaker.played[-1]


@pytest.mark.parametrize(
    ("wiring", "micropython"),
    [({"board": "pico-pdm", "speaker": 16}, "1.28"), ({"speaker": [10, 11, 12]}, "1.25")],
    ids=["pwm", "i2s"],
)
def test_the_board_plays_a_command_word_and_obeys_only_the_user(
    need, shipped, said, stop, wiring, micropython
):
    profile = load_profile(**{"board": "pico-inmp441"} | wiring)
    options = {"say": [f"happy={stop}"], "pins": ["stop=15:set", "go=14:set"]}
    board = start_board(shipped, profile, micropython=need(micropython), **options)
    board.microphone.log = log = []
    board.play(said("happy")[word_span(said("happy"))])
    played = until_played(board)

    sound = read(stop).astype(float)
    assert len(played.samples) == pytest.approx(len(sound), abs=20)
    # The emulated DMA timer slips a sample at some buffers' ends, so a stretch finds its own lag.
    # The pin may also be read just as its level changes, which gives the sample before.
    wanted = np.stack([sound, np.roll(sound, 1)])
    for at in range(200, len(sound) - 400, 200):
        apart = (played.samples[at + lag :][:200] - wanted[:, at : at + 200] for lag in range(12))
        assert min(np.sqrt(np.mean(np.min(own**2, 0))) for own in apart) < sound.std() / 25

    board.run(played.end + 0.1 - board.seconds)
    at_the_microphone = PcChip(shipped).listen([capture(profile, np.concatenate(log))])
    assert [event.word for event in at_the_microphone] == ["happy", "stop"]
    board.microphone.room.play([said("go")[word_span(said("go"))]])
    assert board.run_until(lambda: board.pin(14), 1.2) and not board.pin(15)
    board.run(0.05)
    lines = [line.split()[-1] for line in board.printed().splitlines()]
    assert lines == ["1", "happy", "played", "go"]
    assert 50 <= board_speaker.deaf_ms(board, "beep") < 100


def test_the_thump_that_ends_a_pwm_sound_is_not_taken_for_an_echo(pinned, shipped):
    board = start_board(shipped, load_profile("pico-max9814", speaker=16))
    assert max(board_speaker.deaf_times_ms(board, plays=5)) < 100


def test_the_echo_of_a_played_word_is_not_obeyed(shipped):
    clips = [read(path) for path in find_sounds(CLEAR_WORDS)] * 3
    assert board_speaker.in_echoes(shipped, clips)["word"] == 0
    assert board_speaker.in_echoes(shipped, clips, gated=False).total() > 0


def lengths(board):
    """The sounds that were played, each by its length in tenths of a second."""
    return [round(10 * len(own.samples) / RATE) for own in board.speaker.played]


def hum(folder, name, tenths):
    (folder / f"{name}.wav").write_bytes(wav_bytes(play("b" * 10)[: tenths * RATE // 10]))
    return folder / f"{name}.wav"


@pytest.fixture
def tunes(monkeypatch):
    """The ROM of tunes would take a microphone's hiss for its highest tone."""
    monkeypatch.setitem(RESPONSES, "inmp441", replace(RESPONSES["inmp441"], noise_rms=0))


def test_waking_no_match_a_time_out_and_the_serial_line_each_play_a_sound(pinned, tunes, tmp_path):
    sets = Set("asleep", {"dad": "awake"}), Set("awake", {"abc": "asleep"}, 2)
    rules = ["@wake=beep", f"@nomatch={hum(tmp_path, 'Größer', 2)}", "@timeout=chime"]
    board = start_board(tone_rom(Vocabulary(sets, "word")), say=rules)
    board.play(play("dad.......dbd"))
    assert board.run_until(lambda: len(board.speaker.played) == 3, 5), board.printed()
    assert lengths(board) == [1, 2, 3]
    board.run(0.1)

    listed = ["name 0 Größer", "name 1 beep", "name 2 chime", "name 3 buzz", "ok sounds 4"]
    assert command(board, "sounds") == listed
    assert command(board, "play x\ty")[0].endswith("choose from Größer, beep, chime, buzz")
    assert command(board, "play") == ["error play takes NAME"]
    board.uart_output()
    assert command(board, "PLAY GRÖßER", cable="uart") == ["ok play Größer"]
    board.run(0.3)
    assert lengths(board)[3:] == [2] and board.uart_output() == "played\n"

    # A stream that interrupts a sound has no gap, which `doctor` would report as lost sound.
    command(board, "play chime"), command(board, "sound raw")
    board.run(0.4)
    assert re.search(r"^samples (\d+)", board.printed(), re.MULTILINE)[1] == "0"


def test_the_sound_for_no_match_cannot_go_on_answering_its_own_echo(pinned, tunes):
    board = start_board(tone_rom(["abc"]), say=["@nomatch=beep"])
    board.play(play("dbd"))
    until_played(board)
    board.microphone.room.play([play(".dbd.....dbd")])  # the first of these stands for an echo
    until_played(board)
    kinds = [line.split()[0] for line in board.printed().splitlines()]
    assert kinds[:5] == ["ready", "nomatch", "played", "nomatch", "nomatch"]


def test_a_program_plays_sounds_and_nothing_is_left_running(release, small):
    profile = load_profile("pico-inmp441", speaker="10,11,12")
    board = start_board(small, profile, files={"main.py": b""}, micropython=release)
    repl = Repl(board.open_usb())
    repl.enter()
    repl.run("import stapes, time\nlistener = stapes.Listener()")
    # More programs than a PIO block has room for, unless each is removed.
    repl.run("for _ in range(4):\n listener.play('beep', wait=False)\n listener.pause()")
    repl.run("listener.resume()\ntime.sleep_ms(10)\nlistener.play('Beep')")
    assert repl.evaluate("[listener.playing, listener.sounds]") == [
        False,
        ["beep", "chime", "buzz"],
    ]
    board.run(0.01)
    whole = board.speaker.played[-1].samples
    del board.speaker.played[:]

    # A program that is late makes a gap, and no sample is lost or repeated.
    repl.run("listener.play('beep', wait=False)\ntime.sleep_ms(80)\nwhile listener.playing: pass")
    board.run(0.01)
    parts = [own.samples for own in board.speaker.played]
    assert len(parts) == 2 and np.array_equal(np.concatenate(parts)[:1590], whole[:1590])

    repl.start("listener.play('chime', wait=False)\nlistener.playing\nraise SystemExit")
    board.run(0.2)
    assert not [n for n in range(12) if board.chip.read_uint32(0x50000010 + 0x40 * n) & 1 << 24]


def test_the_button_prompts_refuses_and_confirms_aloud(pinned, tunes):
    board = start_board(teachable(), button=14, say=["lamp=buzz"], pins=["lamp=15:set"])
    board.set_pin(14, False)
    board.run(0.1)
    board.set_pin(14, True)
    for tune in "abc", "bdb", "aabc":
        while len(until_played(board, 4).samples) > RATE // 5:  # wait for the beep
            pass
        board.microphone.room.play([play(".." + tune)])
    until_played(board)
    assert [round(len(own.samples) / 320) for own in board.speaker.played] == [5, 5, 14, 5, 15]
    assert "ok teach lamp" in board.printed()


def test_a_story_with_sounds_is_a_coach_that_needs_no_program(pinned, tmp_path):
    hum(tmp_path, "Rabbit", 4)
    board = start_board(story_rom(), say=[str(tmp_path), "@again=beep"])
    command(board, "patience 1.2")
    board.run(1.5)
    assert "stuck 0" in board.printed() and not board.speaker.played  # nobody has begun to read
    board.play(reading(WRONG, REST))
    until_played(board, 6), until_played(board)
    board.microphone.room.play([reading(0.2, "rabbit", 0.6, SECOND)])
    until_played(board, 6)
    assert lengths(board) == [1, 4, 3]  # again, the word itself, and the chime of the story's end


@pytest.mark.skipif(not shutil.which("flite"), reason="needs flite to ask the questions")
def test_the_toy_wakes_and_answers_a_question(pinned, tmp_path):
    rom = str(tmp_path / "robot.rom")
    assert main(["train", "--quick", "--vocabulary", str(TOY / "robot.toml"), "-o", rom]) == 0
    board = start_board(rom, say=[str(TOY / "sounds")])
    for text, answer in ("hello robot", "@wake"), ("go to sleep", "go-to-sleep"):
        subprocess.run(["flite", "-voice", "awb", "-t", text, "-o", tmp_path / "q.wav"], check=True)
        board.play(tmp_path / "q.wav")
        expected = len(read(TOY / "sounds" / f"{answer}.opus"))
        assert len(until_played(board, 5).samples) == pytest.approx(expected, abs=50)
