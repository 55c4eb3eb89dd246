import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest

from models import random_model
from stapes.chip.core import GuardError
from stapes.chip.emulator import EmulatorChip
from stapes.errors import StapesError
from stapes.paths import DATA
from stapes.rom import Rom, load, save, shipped, weights
from stapes.rom.model import RSC164, Budget
from stapes.rom.parse import BadRomError, parse
from stapes.toolchain.source import abi, layout


def resealed(image):
    image = bytearray(image)
    struct.pack_into("<I", image, abi.H_CRC, zlib.crc32(image[abi.H_SIZE :]))
    return bytes(image)


@pytest.mark.parametrize("seed", range(6))
def test_a_saved_rom_loads_as_the_same_bytes(tmp_path, seed):
    saved = save(random_model(seed), tmp_path / "é.rom")
    assert load(tmp_path / "é.rom").image == saved.image
    assert load(tmp_path / "é.rom").words == ("on", "off", "größer", "stop it")


@pytest.mark.parametrize("name", shipped())
def test_a_shipped_rom_holds_todays_code_and_fits_the_budget(name):
    rom = load(name)
    assert rom.image == (DATA / f"{name}.rom").read_bytes(), "run `invoke relink`"
    assert rom.model.budget == RSC164 == Budget(65536, 384)
    assert len(rom.image) + (rom.model.teaching.table_bytes if rom.table else 0) <= 65536
    assert rom.arena_bytes <= 384


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda image: b"", "is empty"),
        (lambda image: image[:10], "is truncated"),
        (lambda image: image[:-1], "is truncated"),
        (lambda image: image + b"\n", "is damaged"),
        (lambda image: image[:900] + bytes([image[900] ^ 1]) + image[901:], "checksum"),
        (lambda image: b"RIFF" + image[4:], "not a Stapes ROM"),
        (lambda image: resealed(image[:12] + b"\x63\0" + image[14:]), "format 99.*upgrade"),
    ],
)
def test_a_damaged_rom_is_named_with_the_cause(tmp_path, damage, cause):
    (tmp_path / "lamp.rom").write_bytes(damage(load("commands").image))
    with pytest.raises(StapesError, match=rf"lamp\.rom .*{cause}"):
        load(tmp_path / "lamp.rom")


def test_a_missing_rom_lists_the_shipped_ones(tmp_path):
    with pytest.raises(StapesError, match=r"nothing\.rom.*commands"):
        load(tmp_path / "nothing.rom")


def test_the_code_in_a_file_is_replaced_by_todays():
    rom = Rom("", random_model(0))
    image = bytearray(rom.image)
    for place in rom.linked.code.values():
        image[place.start : place.stop] = bytes(len(place))
    assert Rom("", parse(resealed(image))).image == rom.image


def test_any_value_in_any_field_is_refused_or_runs_inside_the_guards():
    rom, random = Rom("", random_model(2)), np.random.default_rng(0)
    blocks = range(layout.T_BLOCKS, layout.T_BLOCKS + 3 * layout.BLOCK_BYTES, 4)
    tail = range(len(rom.image) - 4 * 100, len(rom.image), 4)
    places = [*range(abi.H_ENTRY, layout.T_STAGES, 4), *blocks, *tail]
    sound = random.integers(-9000, 9000, 1400, np.int16)
    ran = refused = 0
    for at in places:
        (old,) = struct.unpack_from("<i", rom.image, at)
        for value in (0, -1, old + 1, old ^ 0x10000, 2**31 - 1):
            image = bytearray(rom.image)
            struct.pack_into("<I", image, at, value & 0xFFFFFFFF)
            try:
                changed = Rom("", replace(parse(resealed(image)), budget=RSC164))
            except BadRomError:
                refused += 1
                continue
            if changed.image != rom.image and random.random() < 0.2:
                EmulatorChip(changed).feed(sound)
                ran += 1
    assert ran > 20
    assert refused > 100


def test_weights_that_could_overflow_are_refused():
    model = random_model(0)
    heavy = replace(model.blocks[2], hidden=np.full_like(model.blocks[2].hidden, 7))
    assert weights.overflow(heavy) == "a hidden unit's sum"
    with pytest.raises(BadRomError, match="weights"):
        parse(Rom("", replace(model, blocks=(*model.blocks[:2], heavy))).image)


@pytest.mark.parametrize("budget", [Budget(10000, 384), Budget(65536, 256)])
def test_the_emulator_refuses_a_rom_that_is_over_its_budget(budget):
    with pytest.raises(GuardError, match="budget"):
        EmulatorChip(Rom("big", replace(random_model(0), budget=budget)))
