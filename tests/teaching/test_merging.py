"""What a board holds after a ROM file is flashed over what it was taught."""

import pytest

from stapes.board.merging import merged
from stapes.rom import load, save, takes
from stapes.teaching.stores import FileStore
from stapes.teaching.teacher import RomTeacher
from taught_roms import PASSWORD, take, taught, teachable


def flashed(*roms, board=b""):
    for rom in roms:
        result = merged(rom, board)
        board = result.rom.kept
    return result


def takes_of(result):
    return {entry.name: len(entry.takes) for entry in result.rom.taught().entries}


def test_flashing_a_file_twice_is_as_flashing_it_once():
    file, board = taught("abc", takes=2), taught("dad").kept
    assert flashed(file, file, board=board).rom.kept == flashed(file, board=board).rom.kept
    assert takes_of(flashed(file, file, board=board)) == {"dad": 1, "abc": 2}


def test_what_is_forgotten_in_a_file_goes_and_a_rom_with_no_takes_removes_no_word():
    first = taught("abc", ana=PASSWORD)
    assert takes_of(flashed(first, taught("abc"))) == {"abc": 1}
    assert flashed(first, teachable()).own == ["abc"]


def test_a_word_renamed_on_the_board_does_not_come_back_under_its_old_name():
    file = taught("abc", "cba")
    room = RomTeacher(flashed(file).rom)
    room.taught.rename("abc", "lamp")
    assert takes_of(flashed(file, board=room.rom.kept)) == {"lamp": 1, "cba": 1}


def test_two_passwords_of_one_person_are_never_mixed():
    board = taught(ana=PASSWORD).kept
    result = flashed(taught(ana="dcb"), board=board)
    assert result.rom.kept == board and "stays as it was taught" in result.warnings[0]


def test_a_files_words_do_not_push_out_the_boards():
    file = taught("abc", "cba", rom=teachable(words=2))
    result = flashed(file, board=taught("dad").kept)
    assert result.rom.words == ("dad", "abc") and "cba" in takes_of(result)
    assert "the store is full" in result.warnings[0]


def utterances(rom):
    return {entry.name: [one.crc for one in entry.takes] for entry in rom.taught().entries}


def changed_on_board(file, more_utterances=0, name="ana"):
    """The board's takes, once the file's password has been added to or renamed there."""
    room = RomTeacher(flashed(file).rom)
    for number in range(more_utterances):
        heard = room.hear("ana", take(PASSWORD, 5000 - 400 * number), password=True)
        room.keep("ana", heard, password=True)
    if name != "ana":
        room.taught.rename("ana", name)
    return room.rom.kept


@pytest.mark.parametrize(
    "change", [{}, {"more_utterances": 1}, {"more_utterances": 6}, {"name": "anna"}]
)
def test_a_files_password_goes_when_the_file_forgets_or_replaces_it(change):
    board = changed_on_board(taught(ana=PASSWORD), **change)
    forgotten = merged(teachable(), board)
    assert forgotten.new_takes and takes.decode(forgotten.new_takes) == ([], [])
    assert "has been removed from the board" in forgotten.warnings[0]
    replaced = taught(ana="dcb")
    assert utterances(merged(replaced, board).rom) == utterances(replaced)


def test_utterances_added_on_the_board_follow_a_password_that_the_file_keeps_or_renames():
    board = changed_on_board(taught(ana=PASSWORD, takes=2), more_utterances=1)
    assert takes_of(flashed(taught(ana=PASSWORD, takes=2), board=board)) == {"ana": 3}
    assert takes_of(flashed(taught(anna=PASSWORD, takes=2), board=board)) == {"anna": 3}


def test_a_password_enrolled_on_the_board_outlasts_any_file():
    board = taught(ben="dcb").kept
    result = flashed(taught(ana=PASSWORD), teachable(), board=board)
    assert utterances(result.rom) == utterances(taught(ben="dcb"))


def test_a_word_on_the_board_gives_up_its_name_to_a_files_password():
    room = RomTeacher(taught("abc"))
    room.taught.rename("abc", "ana")
    result = flashed(taught(ana=PASSWORD), board=room.rom.kept)
    assert (result.rom.words, result.rom.passwords) == (("word 1",), ("ana",))
    assert utterances(result.rom)["word 1"] == utterances(taught("abc"))["abc"]


def test_forgetting_a_files_last_word_removes_it_from_the_board_too(tmp_path):
    file = save(teachable().model, tmp_path / "my.rom", taught("abc").kept)
    FileStore(file).forget(["abc"])
    assert takes_of(flashed(file, load(file.name), board=taught("dad").kept)) == {"dad": 1}
