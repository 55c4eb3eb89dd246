"""Builds and runs programs with exported ROMs, and makes ROMs that are hard to export."""

import json
import shutil
import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from benchmarks.libraries import NODE
from benchmarks.qemu import STRICT
from benchmarks.sounds import CLEAR_WORDS
from stapes.export.c import export_c
from stapes.paths import LIBRARIES
from stapes.rom import Rom
from stapes.sound.files import RATE, find_sounds, read
from stapes.vocabulary.sets import Set, Vocabulary
from tones import tone_rom

HERE = Path(__file__).parent
C = LIBRARIES / "c"
SANITISERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
SANITISED = (*STRICT, "-O1", "-DSTAPES_STORIES=1", *SANITISERS)
# These tests share what they compile, so they run in one process.
TOGETHER = pytest.mark.xdist_group("export")

FAKE_DEVICE = "--use-fake-device-for-media-stream"
# Headless Chromium has no voice. This one speaks until the test calls `endSpeech`.
VOICE = """
window.said = [];
speechSynthesis.getVoices = () => [];
speechSynthesis.speak = (utterance) => {
  said.push(utterance.text);
  utterance.onstart();
  window.endSpeech = () => utterance.onend();
};
"""
SERIAL = (HERE / "serial_port.js").read_text(encoding="utf-8")

AWKWARD_NAMES = [
    *('say "hi"', "*/ int x; /*", "what??/", "back\\", "%s%n\\x41", "</script><b>&amp;"),
    *("größer", "灯 7", "int", "7", "...", "lights on", "lights-on", "lights on 2", "\u202eevil"),
]
TUNES = [a + b + c for a in "abcd" for b in "abcd" for c in "abcd" if len({a, b, c}) == 3]


def needs(*tools):
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        pytest.skip(f"needs {' and '.join(missing)}")


def program(rom, folder, source, objects):
    """Export the ROM, and link it with a program and the sanitised library."""
    export_c(rom, folder)
    sources = [folder / source, folder / "stapes_rom.c", *objects]
    subprocess.run(["gcc", *SANITISED, f"-I{folder}", *sources, "-o", folder / "run"], check=True)
    return folder / "run"


def output(command, given=b""):
    ran = subprocess.run([*map(str, command)], input=given, capture_output=True, timeout=120)
    assert (ran.returncode, ran.stderr.decode()) == (0, "")
    return ran.stdout


def node(script, *arguments, given=b""):
    return output([*NODE, HERE / script, *arguments], given)


def json_lines(printed):
    return [json.loads(line) for line in printed.splitlines()]


@cache
def spoken(*words):
    """Clear synthetic speech of these commands, with a pause after each."""
    clips = (read(find_sounds(CLEAR_WORDS / word)[0]) for word in words)
    return np.concatenate([np.pad(clip, (0, RATE // 2)) for clip in clips])


def awkward_rom():
    """Each of AWKWARD_NAMES is a word, which is heard as the tune in the same place of TUNES."""
    tunes = TUNES[: len(AWKWARD_NAMES)]
    sets = Set("one", dict.fromkeys(tunes, "one")), Set("two", {tunes[0]: "two"})
    model = tone_rom(Vocabulary(sets, "word"), tokens=30).model
    words = (replace(own, name=name) for own, name in zip(model.words, AWKWARD_NAMES, strict=True))
    sets = (replace(own, name=name) for own, name in zip(model.sets, AWKWARD_NAMES, strict=False))
    return Rom("<i>awkward.rom", replace(model, words=tuple(words), sets=tuple(sets)))
