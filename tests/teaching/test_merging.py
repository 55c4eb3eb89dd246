"""What a board holds after a ROM file is flashed over what it was taught."""

from lessons import PASSWORD, taught, teachable
from stapes.board.merging import merged
from stapes.teaching.classroom import Classroom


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


def test_what_is_forgotten_in_a_file_goes_and_a_rom_with_no_takes_removes_nothing():
    first = taught("abc", ana=PASSWORD)
    assert takes_of(flashed(first, taught("abc"))) == {"abc": 1}
    assert flashed(first, teachable()).own == ["abc", "ana"]


def test_a_word_renamed_on_the_board_does_not_come_back_under_its_old_name():
    file = taught("abc", "cba")
    room = Classroom(flashed(file).rom)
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
