"""A story's events in C and in JavaScript."""

import json

from exported import HERE, TOGETHER, node, output, program

from reading_aloud import REST, WRONG, reading, story_rom
from stapes.chip.pc import PcChip
from stapes.export.c import c_files
from stapes.export.web import export_web
from stapes.rom import load
from stapes.toolchain.source import abi

pytestmark = TOGETHER


def test_the_c_example_prints_the_pcs_verdicts_and_stalls(objects, tmp_path):
    rom, sound = story_rom(), reading(WRONG, 5, REST)
    run = program(rom, tmp_path, "examples/story.c", [*objects, tmp_path / "stapes_story.c"])
    events = (event for event in PcChip(rom).listen([sound]) if event.kind != "place")
    words = rom.story.words
    expected = [f"{e.verdict or e.kind} {e.index} {words[e.index].written.strip()}" for e in events]
    assert output([run], sound.tobytes()).decode().splitlines() == expected
    assert {"read", "misread", "stuck", "finished"} == {line.split()[0] for line in expected}


def test_c_and_javascript_start_at_a_word_and_take_a_patience(objects, tmp_path):
    rom, sound = story_rom(), reading(REST, 2)
    chip = PcChip(rom)
    chip.read_from(3)
    chip._poke(abi.A_PATIENCE, 7)
    expected = [[own.kind, own.index, own.verdict] for own in chip.feed(sound)]
    assert ["stuck", 8, None] in expected
    export_web(rom, tmp_path / "web")
    assert json.loads(node("follow.mjs", tmp_path / "web", given=sound.tobytes())) == expected
    run = program(rom, tmp_path, HERE / "follow.c", [*objects, tmp_path / "stapes_story.c"])
    assert list(map(int, output([run], sound.tobytes()).split())) == [own[1] for own in expected]


def test_an_export_with_no_story_leaves_its_code_out():
    assert b"STAPES_STORIES 1" in c_files(story_rom())["stapes_options.h"]
    files = c_files(load("commands"))
    assert b"STAPES_STORIES 0" in files["stapes_options.h"] and "stapes_story.c" not in files
