"""The exported C as users meet it: its example, build files, refusals and limits."""

import ctypes
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from exported import HERE, TOGETHER, TUNES, C, awkward_rom, needs, output, program, spoken
from scripts import RELEASED, extremes

from benchmarks import c_cycles, qemu
from stapes.chip.core import GuardedCore, GuardError
from stapes.chip.pc import PcChip
from stapes.export import c
from stapes.export.c import export_c
from stapes.export.c_text import identifiers
from stapes.export.image import self_contained
from stapes.report.budget import SPEECH
from stapes.rom import load, shipped
from stapes.sound.files import RATE, read
from stapes.toolchain.source import abi, constants, execute, joined_source
from taught_roms import take, teachable
from tones import play

pytestmark = TOGETHER

STDIN = "examples/stdin.c"


def pc_words(rom, samples):
    words = [event.word for event in PcChip(rom).listen([samples]) if event.word]
    assert words
    return words


@pytest.mark.parametrize("name", ["commands", "digits"])
def test_the_example_prints_the_pcs_words_even_if_the_sound_stops_at_the_last(
    name, objects, tmp_path
):
    rom, samples = load(name), spoken("five", "stop", "eight")[: -RATE // 2]
    run = program(rom, tmp_path, STDIN, objects)
    assert output([run], samples.tobytes() + b"\1").decode().splitlines() == pc_words(rom, samples)
    assert output([run]) == b""


def test_the_example_hears_passwords_if_the_rom_knows_nothing_else(objects, tmp_path):
    rom, samples = load(RELEASED / "password.rom"), read(RELEASED / "speech/password/ana-0.opus")
    printed = output([program(rom, tmp_path, STDIN, objects)], samples.tobytes())
    assert printed.decode().splitlines() == pc_words(rom, samples)


def test_a_rom_with_no_words_compiles_and_accepts_none(objects, tmp_path):
    assert output([program(teachable(), tmp_path, STDIN, objects)], take("abc").tobytes()) == b""


def test_damage_and_bad_settings_are_refused_and_text_stays_in_its_buffer(objects, tmp_path):
    run = program(load("computer"), tmp_path, HERE / "checks.c", objects)
    assert output([run], spoken("stop").tobytes()).decode() == ""


def test_an_image_that_would_read_outside_itself_is_refused(objects, tmp_path, monkeypatch):
    rom = teachable()
    with pytest.raises(GuardError):
        core = GuardedCore(rom.image, rom.arena_bytes, table=b"")
        core.call(rom.linked.code["entry"].start, play("ab....").tobytes())
    monkeypatch.setattr(c, "self_contained", lambda rom: rom.image)
    run = program(rom, tmp_path, STDIN, objects)
    ran = subprocess.run([run], input="", capture_output=True, text=True)
    assert ran.returncode == 1 and "export it again" in ran.stderr


@pytest.mark.parametrize("name", shipped())
def test_an_exported_image_is_within_the_roms_budget(name):
    rom = load(name)
    assert len(self_contained(rom)) == rom.rom_bytes <= rom.model.budget.rom_bytes


def test_names_become_identifiers_that_are_readable_and_all_different():
    names = ["lights on", "lights-on", "Lights On 2", "größer", "灯", "7", "*", "+", "int"]
    assert [own.removeprefix("W_") for own in identifiers("W", names)] == [
        *("LIGHTS_ON", "LIGHTS_ON_3", "LIGHTS_ON_2", "GROSSER", "U706F", "7", "U002A", "U002B"),
        "INT",
    ]


@pytest.mark.parametrize("compiler", ["clang -std=c99", "g++ -x c++ -std=c++11 -trigraphs"])
def test_awkward_names_give_a_header_whose_enum_is_in_the_roms_order(compiler, tmp_path):
    needs(compiler.split()[0])
    export_c(awkward_rom(), tmp_path)
    checks = "STAPES_WORD_INT == 8 && STAPES_WORD_LIGHTS_ON_3 == 12 && STAPES_SET_INT_X == 1"
    source = f'#include "stapes_rom.h"\ntypedef char holds[{checks} ? 1 : -1];\n'
    options = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", f"-I{tmp_path}"]
    (tmp_path / "use.c").write_text(source)
    assert output([*compiler.split(), *options, tmp_path / "use.c"]) == b""


def test_cmake_builds_the_target_in_a_project_of_the_users(tmp_path):
    needs("cmake", "make", "gcc")
    export_c(awkward_rom(), tmp_path / "stapes")
    project = "cmake_minimum_required(VERSION 3.13)\nproject(toy C)\nadd_subdirectory(stapes)\n"
    toy = f"add_executable(toy stapes/{STDIN})\ntarget_link_libraries(toy stapes)\n"
    (tmp_path / "CMakeLists.txt").write_text(project + toy)
    output(["cmake", "-S", tmp_path, "-B", tmp_path / "build"])
    output(["cmake", "--build", tmp_path / "build"])
    assert output([tmp_path / "build/toy"], take(TUNES[1]).tobytes()) == b"*/ int x; /*\n"


def test_esp_idfs_first_pass_finds_a_component_with_every_source(tmp_path):
    """That pass runs the file as a script, in which `project` is an error."""
    needs("cmake")
    export_c(awkward_rom(), tmp_path)
    register = 'macro(idf_component_register)\nmessage(STATUS "${ARGN}")\nreturn()\nendmacro()\n'
    script = tmp_path / "idf.cmake"
    script.write_text(f"set(ESP_PLATFORM 1)\n{register}include({tmp_path}/CMakeLists.txt)\n")
    sources = sorted(path.name for path in tmp_path.glob("*.c"))
    printed = output(["cmake", "-P", script]).decode()
    assert printed == f"-- SRCS;{';'.join(sources)};INCLUDE_DIRS;.\n"


def test_an_i2s_slot_becomes_the_sample_that_the_firmware_makes_of_it(tmp_path):
    needs("gcc")
    built = tmp_path / "library.so"
    output(["gcc", "-shared", "-fPIC", *C.glob("*.c"), "-o", built])
    from_i2s = ctypes.CDLL(str(built)).stapes_from_i2s
    from_i2s.restype = ctypes.c_int16
    plain = {"micropython": SimpleNamespace(viper=lambda own: own)}
    plain |= dict.fromkeys(("ptr16", "ptr32"), lambda own: own)
    condition = execute(joined_source("stapes.conditioning"), **plain)["condition"]
    slots, facts = [int(own) << 16 for own in extremes()], constants("conditioning")
    for gain in 0, 4, facts.MAX_GAIN_STEPS:
        state, expected, mean = [0] * facts.S_FILTERS, [0] * len(slots), ctypes.c_int32()
        state[facts.S_SHIFT] = facts.MAX_GAIN_STEPS - gain
        condition(state, [slot >> 16 & 0xFFFF for slot in slots], expected, len(slots))
        assert [from_i2s(ctypes.byref(mean), slot, gain) for slot in slots] == expected


@pytest.mark.parametrize("optimisation", ["-Os", "-O2"])
def test_on_a_cortex_m0_the_library_is_2_kb_with_no_variables_and_no_libc(optimisation):
    needs(c_cycles.COMPILER)
    flash_bytes, ram_bytes = qemu.library_sizes(optimisation)
    assert 0 < flash_bytes <= 2048 and ram_bytes == 0


@pytest.mark.parametrize("optimisation", ["-Os", "-O2"])
def test_the_portable_c_takes_at_most_two_and_a_half_times_the_cycles(optimisation):
    needs(c_cycles.COMPILER)
    rom, speech = load("commands"), read(SPEECH)[RATE // 4 : RATE // 2]
    thumb, portable = (
        c_cycles.run(rom, speech, own) for own in (None, c_cycles.build(optimisation))
    )
    assert portable.arena == thumb.arena and portable.cycles["tdnn_hidden"]
    assert portable.cycles.total() <= 2.5 * thumb.cycles.total()
    assert portable.stack_bytes <= abi.STACK_LIMIT_BYTES


@pytest.mark.parametrize(
    ("name", "machine"),
    [("commands", "Thumb"), ("digits", "Thumb"), ("commands", "portable"), ("commands", "RISC-V")],
)
def test_a_bare_metal_program_under_qemu_hears_the_pcs_words(name, machine):
    needs(*qemu.RISCV_TOOLS if machine == "RISC-V" else qemu.MICROBIT_TOOLS)
    chip = PcChip(rom := load(name))
    samples = np.pad(spoken("stop", "left", "five", "one"), (0, 2 * RATE))
    words = [event.word for event in chip.feed(samples) if event.word]
    if machine == "RISC-V":
        heard = qemu.on_riscv(rom, samples)
    else:
        heard = qemu.on_microbit(rom, samples, portable=machine == "portable")
        assert rom.arena_bytes < heard.ram_bytes <= 2048
        # Only the portable build has an engine beside the ROM's own.
        assert (heard.flash_bytes - rom.rom_bytes > 4096) == (machine == "portable")
    assert heard.words == words != [] and heard.arena == chip.arena
