"""The commands as a user runs them, with the shipped ROM."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.sounds import CLEAR_WORDS
from sounds import FORMATS, save
from stapes.chip import open_chip
from stapes.cli.main import COMMANDS, main
from stapes.report.evaluation import play
from stapes.rom import load
from stapes.sound.dataset import scan
from stapes.sound.files import RATE, find_sounds, read
from stapes.toolchain.native import compiled

STAPES = [sys.executable, "-m", "stapes"]


@pytest.fixture(scope="module")
def chip():
    with open_chip(load("commands")) as opened:
        yield opened


@pytest.fixture(scope="module")
def clear_clips(chip):
    """The three words that the ROM is surest of, which are far from the edge of a decision."""
    trials = [play(chip, clip.path, clip.word) for clip in scan(CLEAR_WORDS).clips]
    thresholds = {word.name: word.threshold for word in chip.rom.model.words}
    accepted = [trial for trial in trials if trial.accepted]
    heard = sorted(accepted, key=lambda t: (-t.surest.confidence, thresholds[t.word]))
    surest = {}
    for trial in heard:
        surest.setdefault(trial.word, trial)
    assert len(surest) >= 3
    return list(surest.values())[:3]


@pytest.mark.parametrize(("suffix", "codec", "rate"), FORMATS)
def test_every_format_gives_the_word_of_the_clean_file(
    chip, clear_clips, tmp_path, suffix, codec, rate
):
    for clip in clear_clips:
        path = save(tmp_path / f"a{suffix}", read(clip.path), codec, rate, (0, 0.8), offset=0.05)
        assert play(chip, path).answers == [clip.word]


@pytest.mark.parametrize("silence_s", [0, 5])
def test_the_silence_round_a_word_does_not_matter(chip, clear_clips, tmp_path, silence_s):
    for clip in clear_clips:
        samples = read(clip.path)
        loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
        path = save(tmp_path / "a.wav", np.pad(samples[loud[0] : loud[-1]], silence_s * RATE))
        assert play(chip, path).answers == [clip.word]


def test_listen_gives_the_same_events_on_the_pc_and_in_the_emulator(clear_clips, capsys):
    printed = []
    for place in ("pc", "emulator"):
        assert main(["listen", "commands", str(clear_clips[0].path), "--on", place, "--json"]) == 0
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1]
    assert clear_clips[0].word in [json.loads(line)["word"] for line in printed[0].splitlines()]


def test_a_truncated_rom_is_named(tmp_path, capsys):
    (tmp_path / "lamp.rom").write_bytes(load("commands").image[:5000])
    assert main(["listen", str(tmp_path / "lamp.rom"), str(CLEAR_WORDS)]) == 1
    assert "lamp.rom is truncated" in capsys.readouterr().err


def test_a_console_that_lacks_a_script_still_shows_the_word(clear_clips, tmp_path):
    shutil.copy(clear_clips[0].path, tmp_path / "灯.opus")
    ran = subprocess.run(
        [*STAPES, "listen", "commands", tmp_path, "--on", "emulator"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=True,
    )
    assert rb"\u706f.opus" in ran.stdout and clear_clips[0].word.encode() in ran.stdout


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as a bad argument")
@pytest.mark.parametrize("style", [[], ["--json"]])
def test_a_closed_pipe_ends_a_command_quietly(style):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*STAPES, "listen", "commands", CLEAR_WORDS, "--on", "emulator", *style]
    ran = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert ran.returncode and ran.stderr == b""


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert capsys.readouterr().out.startswith(f"usage: stapes {command}")


def test_the_overview_and_the_pytest_plugin_import_nothing_heavy():
    code = "import sys, stapes.testing, stapes.cli.main as m; m.main([]); print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"numpy", "numba", "av", "rich", "unicorn"} & set(ran.stdout.split())


def test_listening_needs_no_compiler_once_the_engine_has_been_built():
    compiled()
    clip = find_sounds(CLEAR_WORDS / "stop")[0]
    program = (
        "import sys; from stapes.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    )
    command = [sys.executable, "-c", program, "listen", "commands", clip, "--json"]
    event, modules = subprocess.check_output(command, text=True).splitlines()
    assert json.loads(event)["word"] == "stop"
    assert not {"numba", "scipy", "sklearn"} & set(modules.split())
