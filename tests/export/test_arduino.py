"""The Arduino library, with its sketches run on the PC against stand-ins for the cores."""

import re
import zipfile

import numpy as np
import pytest
from exported import HERE, SANITISED, SANITISERS, TOGETHER, needs, output

from stapes.export.arduino import export_arduino
from stapes.paths import LIBRARIES
from stapes.sound.files import RATE
from sung import sung_rom

pytestmark = TOGETHER

GRAMMAR = (
    "public <a> = turn (on | off) {state} [<1-3> {level}] | size (<1-3> {x} by <1-3> {y}) {s};"
)


@pytest.fixture(scope="module")
def library(tmp_path_factory, objects):
    """The unpacked library, and a function that runs a sketch on some sentences."""
    needs("g++")
    folder, (rom, sing) = tmp_path_factory.mktemp("arduino"), sung_rom({"a": GRAMMAR})
    export_arduino(rom, folder / "words.zip")
    with zipfile.ZipFile(folder / "words.zip") as archive:
        archive.extractall(folder)
    top = folder / "Stapes"
    output(["gcc", *SANITISED, "-c", top / "src/stapes_rom.c", "-o", folder / "rom.o"])

    def run(sketch, *sentences):
        options = ["-std=gnu++11", "-Wall", "-Wextra", "-Werror", *SANITISERS]
        options += [f"-I{HERE / 'arduino'}", f"-I{top / 'src'}", "-o", folder / "run"]
        output(["g++", *options, *objects, folder / "rom.o", "-x", "c++", sketch])
        sound = np.concatenate([np.pad(sing(own), (RATE // 2, RATE)) for own in sentences])
        return output([folder / "run"], sound.tobytes()).decode()

    return top, run


def test_the_archive_has_the_layout_of_a_library_on_any_file_system(library):
    top, _ = library
    lines = (top / "library.properties").read_text().splitlines()
    properties = dict(line.split("=", 1) for line in lines)
    assert set(properties) >= {"name", "version", "author", "maintainer", "sentence", "url"}
    assert re.fullmatch(r"\d+\.\d+\.\d+", properties["version"])
    assert (top / "src" / properties["includes"]).is_file()
    assert {path.name for path in top.glob("src/*.c")} == {
        "stapes_rom.c",
        *(path.name for path in LIBRARIES.glob("c/*.c")),
    }
    names = [str(path).lower() for path in top.rglob("*")]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("name", ["PicoI2S", "Esp32I2S", "Nano33BleSensePdm"])
def test_a_sketch_prints_what_its_microphone_hears(name, library):
    top, run = library
    printed = run(top / f"examples/{name}/{name}.ino", "turn on two", "size one by three", "cbcbcb")
    assert re.sub(r"\(\d+%\)", "(%)", printed).splitlines() == [
        "turn on two (%) state=on level=2",
        "size one by three (%) s={ x=1 y=3 }",
        "no match",
    ]


def test_a_sketch_gets_words_and_slots_by_their_names(library, tmp_path):
    (tmp_path / "own.ino").write_text("""#include <StapesListener.h>
        StapesListener listener;
        void setup() { listener.begin(); }
        void loop() {
            if (listener.hear(nextSample()) && listener.heard(STAPES_WORD_A)) {
                Serial.print(int(listener.slotNumber(STAPES_SLOT_LEVEL, -1)));
                Serial.println(listener.slotText(STAPES_SLOT_STATE));
            }
        }""")
    sentences = "turn on three", "cbcbcb", "turn off", "size one by two"
    assert library[1](tmp_path / "own.ino", *sentences).splitlines() == ["3on", "-1off", "-1"]
