"""Following a reader on an emulated board."""

import json
import re
from pathlib import Path

from operating import command

from reading_aloud import REST, SECOND, STORY, WRONG, reading, story_rom
from stapes.board.emulated import start_board
from stapes.chip.pc import PcChip
from stapes.chip.wire.chip import BoardChip
from stapes.chip.wire.module import VoiceModule
from stapes.cli.main import main
from stapes.sound.files import wav_bytes

EXAMPLE = Path(__file__).parents[2] / "examples" / "reading_lights.py"
GREEN, YELLOW, RED = 13, 14, 15


def test_the_serial_line_reports_the_reader_and_takes_a_place_and_a_patience(pinned):
    board = start_board(story_rom())

    def reply(line):
        return next(own for own in command(board, line, cable="uart") if own[:2] in ("ok", "er"))

    assert reply("read 16") == "error read the story's words are numbered from 0 to 14"
    assert reply("patience nan") == "error patience the patience is from 1 to 51 seconds"
    assert (reply("read 3"), reply("patience 1.6")) == ("ok read 3", "ok patience 1.6")
    assert (reply("pause"), reply("listen"), reply("read")) == (
        "ok pause",
        "ok listen",
        "ok read 3",
    )
    board.say(reading(REST, 0.5))
    lines = [re.sub(r"(\d+) \d+", r"\1", own) for own in board.uart_output().splitlines()]
    assert [own for own in lines if not own.startswith("place")] == [
        *(f"verdict {at} read {word}" for at, word in enumerate(f"{REST}.".split(), 3)),
        *("finished 7 wall.", "stuck 8 She"),
    ]
    assert "place 6 garden" in lines


def test_fed_sound_gives_the_pcs_events(pinned):
    rom, sound = story_rom(), reading("rabbit", 0.5)
    with BoardChip(rom, VoiceModule(start_board(rom).open_usb())) as chip:
        chips = chip, PcChip(rom)
        for own in chips:
            own.read_from(2)
        on_board, on_pc = (own.feed(sound) for own in chips)
    assert on_board == on_pc and [own.index for own in on_pc if own.verdict] == [2]


def test_the_command_prints_what_the_boards_microphone_hears(pinned, tmp_path, capsys):
    (story := tmp_path / "story.txt").write_text(STORY)
    (sound := tmp_path / "sound.wav").write_bytes(wav_bytes(reading(WRONG, REST)))
    assert main(["coach", str(story), "--port", "emulator", "--sound", str(sound), "--json"]) == 0
    (line,) = map(json.loads, capsys.readouterr().out.splitlines())
    assert "".join(word["verdict"][0] for word in line["words"]) == "rrmrrrrr"


def test_the_example_asks_again_supplies_a_word_and_lists_it(pinned):
    board = start_board(story_rom(), main=EXAMPLE)
    board.play(reading(WRONG, REST))
    assert board.run_until(lambda: board.pin(GREEN), 3)
    assert board.run_until(lambda: board.pin(YELLOW), 5)
    assert board.run_until(lambda: board.pin(RED), 5) and not board.pin(YELLOW)
    board.say(reading("rabbit", 0.5, SECOND))
    lines = ["again: rabbit", "supply: rabbit", "go on: She", "to practise: rabbit"]
    assert board.printed().splitlines()[:4] == lines  # the prompt follows
    assert [board.pin(own) for own in (GREEN, YELLOW, RED)] == [True, False, False]
