"""What users stored with a release opens whole in this one. See released/README.md."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from stapes.board import uf2
from stapes.board.emulated import EmulatedBoard
from stapes.board.emulated.bus import EmulatedUsb
from stapes.board.flashing import flash
from stapes.board.interpreter import is_downloaded, stock_image
from stapes.board.payload import Payload, layout
from stapes.board.profile import load_profile
from stapes.chip import open_chip
from stapes.cli.main import main
from stapes.report.budget import measure
from stapes.rom import load, takes
from stapes.sound.files import read
from stapes.teaching.stores import BoardStore

RELEASED = Path(__file__).with_name("released")
CONTENTS = json.loads((RELEASED / "contents.json").read_text(encoding="utf-8"))
ROMS = ("typed", "recorded", "grammar", "taught", "password")


def listed(kept):
    entries, damage = takes.decode(kept)
    assert damage == []
    return [
        {"name": e.name, "set": e.set, "password": e.password, "takes": [t.crc for t in e.takes]}
        for e in entries
    ]


def assert_heard_as_well(rom, clips, place="pc", lost=0):
    """As many clips are right as the release got right, and no more words are wrong."""

    def is_right(clip, words, slots):
        return slots == [clip["slots"]] if "slots" in clip else words == clip["said"]

    def wrong(clip, words):
        return len(words) - 1 if "slots" in clip else sum(w not in clip["said"] for w in words)

    right = right_before = wrong_words = wrong_before = 0
    with open_chip(rom, place) as chip:
        for clip in clips:
            events = [event for event in chip.listen([read(RELEASED / clip["file"])]) if event.word]
            words = [event.word for event in events]
            right += is_right(clip, words, [event.slots for event in events])
            right_before += is_right(clip, clip["heard"], [clip.get("slots")])
            wrong_words += max(wrong(clip, words), 0)
            wrong_before += max(wrong(clip, clip["heard"]), 0)
    assert right + lost >= right_before > 0 and wrong_words <= wrong_before


@pytest.mark.parametrize("name", ROMS)
def test_a_released_rom_opens_whole(name):
    rom, wanted = load(RELEASED / f"{name}.rom"), CONTENTS[name]
    found = {"words": rom.words, "passwords": rom.passwords, "sets": rom.sets}
    assert found == {key: tuple(wanted[key]) for key in found}
    assert (rom.mode, listed(rom.kept)) == (wanted["mode"], wanted["taught"])
    assert all(one.used == one.kept for one in rom.taught().listing())


@pytest.mark.parametrize("name", ROMS)
def test_a_released_rom_stays_in_its_budget_even_when_it_is_taught_all_that_it_holds(name):
    rom = load(RELEASED / f"{name}.rom")
    used, teaching = measure(rom), rom.model.teaching
    assert used.ram_bytes <= 384 and used.stack_bytes <= 256
    assert used.rom_bytes <= len(rom.image) + (teaching.table_bytes if teaching else 0) <= 65536


@pytest.mark.parametrize("place", ["pc", "emulator"])
@pytest.mark.parametrize("name", ROMS)
def test_a_released_rom_hears_at_least_as_well(name, place):
    assert_heard_as_well(load(RELEASED / f"{name}.rom"), CONTENTS[name]["clips"], place)


@pytest.mark.parametrize(
    ("option", "name"), [("--vocabulary", "typed.toml"), ("--grammar", "grammar.jsgf")]
)
def test_a_released_vocabulary_file_trains_a_rom_that_hears_as_well(tmp_path, option, name):
    assert (
        main(["train", "--quick", option, str(RELEASED / name), "-o", str(tmp_path / "new.rom")])
        == 0
    )
    rom, wanted = load(tmp_path / "new.rom"), CONTENTS[Path(name).stem]
    assert (list(rom.words), list(rom.sets)) == (wanted["words"], wanted["sets"])
    # The base network has been trained again, and its draft gives no match for one "lights off".
    assert_heard_as_well(rom, wanted["clips"], lost=option == "--vocabulary")


def test_a_released_backup_is_restored_into_this_releases_rom(tmp_path):
    new = tmp_path / "new.rom"
    assert main(["taught", str(new), "--restore", str(RELEASED / "backup.takes")]) == 0
    rom = load(new)
    assert listed(rom.kept) == CONTENTS["backup"]["taught"]
    assert_heard_as_well(rom, CONTENTS["backup"]["clips"])
    passwords = [entry for entry in rom.taught().entries if entry.password]
    assert_heard_as_well(rom.holding(passwords), CONTENTS["password"]["clips"])


@pytest.mark.parametrize("name", ["taught", "password"])
def test_a_released_rom_keeps_its_takes_when_it_moves_to_this_releases_network(tmp_path, name):
    path = shutil.copy(RELEASED / f"{name}.rom", tmp_path)
    assert main(["taught", str(path), "--upgrade"]) == 0
    assert listed(load(path).kept) == CONTENTS[name]["taught"]
    assert_heard_as_well(load(path), CONTENTS[name]["clips"])


def test_a_board_that_the_release_taught_keeps_its_words_when_it_is_flashed_again(tmp_path):
    profile = load_profile("pico-inmp441")
    if not is_downloaded(profile.model):
        pytest.skip("needs the MicroPython image: `stapes emulate commands --seconds 0` gets it")
    with zipfile.ZipFile(RELEASED / "board.zip") as archive:
        files = {name.removeprefix("files"): archive.read(name) for name in archive.namelist()}
    slots = files.pop("slots.bin")
    pages = uf2.decode(stock_image(profile.model)) | uf2.file_system_pages(profile.model, files)
    pages.update(uf2.paged(profile.model.files_address - layout.ROM_BELOW_FILES, slots))
    board = EmulatedBoard(profile)
    board.install(uf2.encode(pages))
    board.run(1)

    def kept():
        with BoardStore(board.open_usb()) as store:
            assert store.warnings() == []
            assert all(one.used == one.kept for one in store.listing())
            store.back_up(tmp_path / "board.takes")
        return listed((tmp_path / "board.takes").read_bytes())

    assert kept() == CONTENTS["board"]["taught"]
    rom = load("teach")
    flashed_before = [e for e in takes.decode(files["/taught.takes"])[0] if e.takes[0].flashed]
    payload = Payload(rom.holding(flashed_before), profile, ["lamp=15:toggle"])
    flash(payload, usb=EmulatedUsb(board, tmp_path / "RPI-RP2"))
    by_name = sorted(CONTENTS["board"]["taught"], key=lambda entry: entry["name"])
    assert sorted(kept(), key=lambda entry: entry["name"]) == by_name
    board.run(1)
    board.say(RELEASED / "speech/board/lamp.opus")
    assert board.pin(15)
