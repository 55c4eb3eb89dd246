"""Stapes as users get it: a wheel, run outside the checkout, and the sample project for CI."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from recipes.voices import UNHEARD_VOICES
from stapes.chip.pc import PcChip
from stapes.paths import DATA
from stapes.report.evaluation import play
from stapes.rom import load
from stapes.sound.dataset import scan

CHECKOUT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(CHECKOUT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


@pytest.fixture
def project(tmp_path):
    return Path(shutil.copytree(CHECKOUT / "examples/ci", tmp_path / "project"))


@pytest.fixture
def python(installed, project):
    """Runs Python in the sample project, with the wheel's Stapes and no corpus."""
    env = os.environ | {"PYTHONPATH": str(installed), "STAPES_CORPUS": "", "PYTHONUTF8": "1"}

    def run(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=project, env=env, capture_output=True, encoding="utf-8")

    return run


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in found if "__pycache__" not in path.parts}


@pytest.mark.parametrize(
    ("source", "packaged"),
    [*((own, own) for own in ("firmware", "boards", "libraries")), ("host/stapes/data", "data")],
)
def test_the_wheel_holds_the_firmware_the_boards_the_libraries_and_the_roms(
    installed, source, packaged
):
    assert files(installed / "stapes" / packaged) == files(CHECKOUT / source) != set()


def test_the_wheel_reads_its_own_firmware(python, installed):
    ran = python("-c", "from stapes.paths import FIRMWARE; print(FIRMWARE)")
    assert Path(ran.stdout.strip()) == installed / "stapes/firmware"


def test_the_demo_hears_its_words_and_shows_the_budget(python):
    ran = python("-m", "stapes", "demo")
    assert (ran.returncode, ran.stderr) == (0, "")
    chip, clips = PcChip(load("commands")), scan(DATA / "demo").clips
    assert {clip.speaker for clip in clips} == set(UNHEARD_VOICES)
    right = sum(play(chip, clip.path, clip.word).accepted for clip in clips)
    assert len(re.findall(r'^"(\w+)" +\1 \(', ran.stdout, re.M)) == right >= 15
    assert f"Heard {right} of 30 words, gave 0 wrong ones" in ran.stdout
    assert re.search(r'^".+" +no match', ran.stdout, re.M)
    assert re.search(r'at eight" +ignored\n', ran.stdout)
    assert re.search(r'^"computer stop" +computer \(.+, stop \(', ran.stdout, re.M)
    assert "65,536" in ran.stdout and "384" in ran.stdout


def test_the_sample_test_passes(python):
    ran = python("-m", "pytest")
    assert ran.returncode == 0 and "2 passed" in ran.stdout, ran.stdout


def test_the_sample_test_fails_when_the_words_are_wrong(python, project):
    (project / "recordings/stop").rename(project / "recordings/left")
    shutil.copytree(project / "recordings/yes", project / "recordings/stop")
    ran = python("-m", "pytest", "--tb=short")
    assert "2 failed" in ran.stdout and 'of "left", below the limit of 50%' in ran.stdout


def test_the_sample_workflows_eval_passes_and_leaves_a_report(python, project):
    workflow = (project / ".github/workflows/words.yml").read_text(encoding="utf-8")
    command = re.search(r"stapes eval (.+\n)+", workflow)[0]
    ran = python("-m", *shlex.split(command))
    assert ran.returncode == 0, ran.stderr
    assert "Confusion matrix" in (project / "report.html").read_text(encoding="utf-8")
