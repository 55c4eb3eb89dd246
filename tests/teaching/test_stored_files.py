"""No command loses what a user stored, whatever file it is pointed at."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from stapes.cli.main import main
from stapes.rom import load, save, takes
from stapes.toolchain.source import abi
from taught_roms import TUNES, other_network, record, take, teachable

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def backed_up(path):
    return sorted(entry.name for entry in takes.decode(Path(path).read_bytes())[0])


@pytest.mark.parametrize(
    ("command", "victim", "kind"),
    [
        ("flash my.rom --board pico-inmp441 --uf2", "my.rom", "a UF2 image"),
        ("flash my.rom --board pico-inmp441 --uf2", "notes.uf2", "a UF2 image"),
        ("train --words on,off -o", "notes.rom", "a ROM"),
        ("train --words on,off -o", "backup.rom", "a ROM"),
        ("teach words -o", "notes.rom", "a ROM"),
        ("taught my.rom --backup", "my.rom", "a backup"),
        ("eval my.rom words --report", "index.html", "a Stapes report"),
    ],
)
def test_a_file_of_another_kind_is_never_replaced(stapes, words, command, victim, kind):
    stapes("teach", words, "-o", "my.rom")
    stapes("taught", "my.rom", "--backup", "backup.rom")
    if not Path(victim).exists():
        Path(victim).write_text("<!doctype html>\n<title>My own work</title>")
    before = Path(victim).read_bytes()
    stapes(*command.split(), victim, status=1)
    assert f"{victim} exists and is not {kind}" in stapes.err
    assert Path(victim).read_bytes() == before


def test_an_earlier_report_is_replaced(stapes, words):
    stapes("teach", words, "-o", "my.rom")
    Path("copy.rom").write_bytes(Path("my.rom").read_bytes())
    for rom in ("my.rom", "copy.rom"):
        stapes("eval", rom, words, "--report", "page.html")
    assert "evaluation of copy.rom" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("damage", [lambda b: b[:-30], lambda b: b[:-99] + b"?" + b[-98:]])
def test_training_refuses_a_file_whose_taught_words_are_damaged(stapes, words, damage):
    stapes("teach", words, "-o", "my.rom")
    Path("my.rom").write_bytes(before := damage(Path("my.rom").read_bytes()))
    stapes("train", "--quick", "--words", "on,off", "-o", "my.rom", status=1)
    assert "my.rom is damaged" in stapes.err and "--restore my.rom" in stapes.err
    assert Path("my.rom").read_bytes() == before


@pytest.mark.parametrize("at", [abi.H_SIZE, abi.H_SIZE + 2, 500])
def test_the_takes_behind_a_damaged_image_can_be_saved(stapes, words, at):
    stapes("teach", words, "-o", "my.rom")
    content = bytearray(Path("my.rom").read_bytes())
    content[at] ^= 0x10
    Path("my.rom").write_bytes(content)
    stapes("taught", "new.rom", "--restore", "my.rom")
    assert [one.kept for one in load("new.rom").taught().listing()] == [2, 2, 2]


def test_every_earlier_backup_is_kept_beside_the_new_one(stapes, words):
    stapes("teach", words, "-o", "my.rom")
    stapes("taught", "my.rom", "--backup", "b.takes", "--forget", "größer")
    stapes("taught", "my.rom", "--backup", "b.takes", "--forget", "lights on")
    assert "The earlier backup is now b.takes.1" in stapes.err
    for _ in range(2):
        stapes("taught", "my.rom", "--backup", "b.takes")
    assert {path.name: backed_up(path) for path in Path().glob("b.takes*")} == {
        "b.takes.1": sorted(TUNES),
        "b.takes.2": ["lights on", "灯 [red]"],
        "b.takes": ["灯 [red]"],
    }


def test_a_backup_is_not_written_over_the_file_that_is_being_restored(stapes, words):
    stapes("teach", words, "-o", "my.rom")
    stapes("taught", "my.rom", "--backup", "b.takes", "--forget", "größer")
    stapes("taught", "my.rom", "--backup", "b.takes", "--restore", "b.takes", status=1)
    assert backed_up("b.takes") == sorted(TUNES)


def test_commands_that_teach_one_file_at_once_all_keep_their_words(stapes):
    for name, tune in TUNES.items():
        record(Path(tune, name, "1.wav"), take(tune))
    command = [sys.executable, "-m", "stapes", "teach", "-o", "my.rom"]
    runs = [subprocess.Popen([*command, tune]) for tune in TUNES.values()]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert sorted(load("my.rom").words) == sorted(TUNES)


@posix
def test_a_password_forgotten_through_a_link_is_gone_from_the_private_file(stapes, door):
    os.chmod(door, 0o600)
    os.symlink(door, "link.rom")
    stapes("taught", "link.rom", "--backup", "b.takes", "--forget", "ana")
    assert load(door).passwords == ("ben",) and os.path.islink("link.rom")
    assert mode(door) == mode("b.takes") == 0o600


@posix
def test_a_read_only_rom_is_not_changed(stapes, door):
    os.chmod(door, 0o444)
    stapes("taught", door, "--forget", "ana", status=1)
    assert "read-only" in stapes.err and load(door).passwords == ("ana", "ben")


def test_from_is_refused_unless_the_file_began_as_that_rom(stapes, words):
    save(other_network(teachable()).model, Path("other.rom"))
    stapes("teach", words, "-o", "my.rom", "--from", "other.rom", "--wake", "größer")
    stapes("teach", words, "-o", "my.rom", "--from", "other.rom")
    stapes("teach", words, "-o", "my.rom")
    stapes("teach", words, "-o", "my.rom", "--from", "teach", status=1)
    assert "my.rom exists, and did not begin as teach" in stapes.err


def test_each_word_given_to_wake_becomes_a_wake_word(stapes, words):
    stapes("teach", words, "-o", "my.rom", "--wake", "größer", "--wake", "lights on")
    assert load("my.rom").members == ({"größer", "lights on"}, {"灯 [red]"})


def test_an_option_with_two_values_is_refused_and_the_same_value_twice_is_not(
    stapes, words, capsys
):
    with pytest.raises(SystemExit):
        main(["teach", str(words), "-o", "a.rom", "--output", "b.rom"])
    assert "--output is given twice" in capsys.readouterr().err
    stapes("teach", words, "-o", "a.rom", "-o", "a.rom")
