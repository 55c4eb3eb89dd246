"""ROMs, takes and checkpoints name their front end, and old ROMs move to a new release."""

import struct
from dataclasses import replace

import numpy as np
import pytest

from stapes.acoustic.checkpoint import BASE, load_checkpoint, save_checkpoint
from stapes.errors import StapesError
from stapes.frontend import features, filterbank
from stapes.frontend.identity import identity
from stapes.report.budget import measure
from stapes.rom import Rom, load, save, takes
from stapes.rom.link import link
from stapes.rom.parse import parse
from stapes.toolchain import thumb
from stapes.toolchain.source import abi, layout
from stapes.training.sources import choose
from stapes.training.train import train
from test_released import CONTENTS, RELEASED, ROMS, assert_heard_as_well
from test_rom import resealed


@pytest.fixture
def edit(monkeypatch):
    """Changes something that the front end depends on, as a developer's edit would."""

    def forget():
        for cached in (identity, filterbank.tables, features._bare_rom):
            cached.cache_clear()

    def change(*arguments):
        monkeypatch.setattr(*arguments)
        forget()

    yield change
    monkeypatch.undo()
    forget()


def test_editing_the_filters_disowns_roms_checkpoints_and_takes(edit):
    old, before = load(RELEASED / "taught.rom"), identity()
    edit(filterbank, "_WIDTH_IN_STEPS", 0.67)
    assert identity().filterbank != before.filterbank
    for name in ("commands", RELEASED / "typed.rom"):
        with pytest.raises(StapesError, match=f"trained for the front end {before.front_end:08x}"):
            load(name)
    with pytest.raises(StapesError, match="invoke networks"):
        load_checkpoint()
    retrained = Rom("", old.model, old.kept)
    assert retrained.words == () and len(retrained.taught().entries) == 4
    assert "another filterbank" in retrained.taught().resting()[0]


def test_editing_the_level_follower_changes_the_front_end_and_not_the_filterbank(
    edit, monkeypatch, tmp_path
):
    before, inputs = identity(), features.inputs
    monkeypatch.setenv("STAPES_CACHE", str(tmp_path))
    edit(features, "inputs", lambda energies: np.minimum(inputs(energies), 126))
    assert identity().filterbank == before.filterbank and identity().front_end != before.front_end


@pytest.mark.parametrize("name", ROMS)
def test_a_rom_of_format_1_is_saved_in_todays_format_with_its_front_end_named(tmp_path, name):
    content = (RELEASED / f"{name}.rom").read_bytes()
    assert struct.unpack_from("<H", content, abi.H_FORMAT) == (1,)
    old = load(RELEASED / f"{name}.rom")
    save(old.model, tmp_path / "new.rom", old.holding(old.taught().entries).kept)
    new = load(tmp_path / "new.rom")
    assert (new.image, new.table) == (old.image, old.table)
    assert struct.unpack_from("<H", new.image, abi.H_FORMAT) == (layout.FORMAT_VERSION,)
    assert struct.unpack_from("<2I", new.image, abi.H_FRONT_END) == identity()[::-1]
    kept = [take for entry in takes.decode(new.kept)[0] for take in entry.takes]
    assert all(take.filterbank == identity().filterbank for take in kept)
    assert len(kept) == sum(len(entry["takes"]) for entry in CONTENTS[name]["taught"])


def test_a_released_grammar_gives_up_few_hidden_units_for_todays_code():
    image, _ = takes.read_parts(RELEASED / "grammar.rom")
    models = parse(image), load(RELEASED / "grammar.rom").model
    before, after = (sum(len(block.hidden) for block in own.blocks) for own in models)
    assert before - after <= 32


@pytest.mark.parametrize("name", [name for name in ROMS if name != "grammar"])
def test_todays_code_fits_the_bytes_that_release_0_1_0_left_spare(name):
    image, _ = takes.read_parts(RELEASED / f"{name}.rom")
    assert len(load(RELEASED / f"{name}.rom").image) - len(image) <= 400


@pytest.mark.parametrize("name", ROMS)
def test_a_released_rom_still_fits_and_hears_when_the_code_outgrows_it(monkeypatch, name):
    before, code = load(RELEASED / f"{name}.rom"), thumb.engine_code
    spare = 65536 - len(before.image) - before.model.table_bytes
    longer = {"a later stage": bytes(spare + 600)}
    monkeypatch.setattr(thumb, "engine_code", lambda modules: code(modules) | longer)
    rom = load(RELEASED / f"{name}.rom")
    assert 65536 - 340 < len(rom.image) + rom.model.table_bytes <= 65536
    assert measure(rom).rom_bytes <= 65536
    assert (rom.words, rom.passwords, rom.kept) == (before.words, before.passwords, before.kept)
    assert rom.model.table_bytes == before.model.table_bytes
    assert_heard_as_well(rom, CONTENTS[name]["clips"])


def test_a_rom_for_another_front_end_is_refused(tmp_path):
    image = bytearray(load("commands").image)
    image[abi.H_FRONT_END] ^= 1
    (tmp_path / "lamp.rom").write_bytes(resealed(image))
    with pytest.raises(StapesError, match=r"lamp\.rom was trained for the front end"):
        load(tmp_path / "lamp.rom")


def test_a_roms_thresholds_come_from_the_checkpoint_that_it_is_trained_from(tmp_path):
    base = load_checkpoint()
    fitted = replace(base.thresholds, word=11, stray_cost=9, even_margin=40)
    save_checkpoint(replace(base, thresholds=fitted, provenance={"seed": 7}), tmp_path / "b.npz")
    other = load_checkpoint(tmp_path / "b.npz")
    assert other.provenance == {"seed": 7} and link(other.model) == link(base.model)
    model = train(choose(words=["kettle"]), base=other, specialise=False).model
    assert (model.words[0].threshold, model.sets[0].stray_cost) == (11, 9)
    assert model.confidence[(40 + 64) // 2] == 128


@pytest.mark.parametrize("kept_bytes", [0, 100, 400_000])
def test_a_truncated_checkpoint_is_named(tmp_path, kept_bytes):
    (tmp_path / "b.npz").write_bytes(BASE.read_bytes()[:kept_bytes])
    with pytest.raises(StapesError, match=r"b\.npz is damaged"):
        load_checkpoint(tmp_path / "b.npz")


def test_a_block_whose_frames_the_kernels_cannot_read_is_not_linked():
    model = load("teach").model
    matcher = replace(model.teaching.matcher, frame_width=8)
    with pytest.raises(ValueError, match="match network: a frame has 8 inputs"):
        link(replace(model, teaching=replace(model.teaching, matcher=matcher)))
