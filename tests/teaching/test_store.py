"""The board's store: power cuts, damage, and running out of room."""

import itertools
import zlib

import pytest
from flash_chip import FILES_AT, TABLE_AT, Board, cuts

from stapes.board.payload import TAKES_FILE
from stapes.errors import StapesError
from stapes.rom import takes
from stapes.teaching.teacher import RomTeacher
from stapes.toolchain.source import portable
from taught_roms import PASSWORD, other_network, take, taught, teachable

RULE = ["abc", 15, "toggle", 250]


@pytest.fixture(scope="module")
def rom():
    return taught("abc", "cba", "dad", takes=2, ana=PASSWORD)


def log_energies(tune):
    return RomTeacher(teachable()).hear("new", take(tune)).energies


def state(board):
    """All that is taught, and the table that the engine will read."""
    with board.store() as store:
        table = bytes(store.table.content)
        assert board.chip.content[TABLE_AT:].startswith(table)
        return takes.encode(store.entries), table


CHANGES = {
    "a new word": lambda store: store.add("bdb", "main", False, log_energies("bdb")),
    "a further take": lambda store: store.add("abc", "main", False, log_energies("aabc")),
    "an utterance": lambda store: store.add("ben", "", True, log_energies("dcba")),
    "rename": lambda store: store.rename("abc", "größer"),
    "forget": lambda store: store.forget(["cba"]),
    "forget all": lambda store: store.forget(["abc", "cba", "dad", "ana"]),
    "restore": lambda store: store.restore(taught("bdb", "abc").taught().entries),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_cut_at_any_point_of_any_write_leaves_the_old_set_or_the_new(rom, change):
    board = Board(rom, rules=[RULE])
    old, before = state(board), bytes(board.chip.content)
    board.chip.writes.clear()
    with board.store() as store:
        CHANGES[change](store)
    new = state(board)
    assert {at >= FILES_AT for at, _ in board.chip.writes} == {True, False}

    found = []
    for content in cuts(before, board.chip.writes):
        restarted = Board(rom, content)
        found.append(state(restarted))
        if change == "rename":
            assert ["abc" if found[-1] == old else "größer", *RULE[1:]] in restarted.rules
    assert [one for one, _ in itertools.groupby(found)] == [old, new]


def test_a_cut_while_templates_are_made_again_for_another_network_loses_nothing(rom):
    first = Board(rom)
    state(first)
    newer = other_network(rom)
    board = Board(newer, first.chip.content)
    expected = rom.kept, newer.holding(rom.taught().entries).table
    assert state(board) == expected and expected[1] != rom.table
    for content in cuts(first.chip.content, board.chip.writes):
        assert state(Board(newer, content)) == expected


def test_an_edit_makes_only_the_new_template_and_a_start_makes_none(rom):
    first = Board(rom)
    state(first)
    board = Board(rom, first.chip.content)
    with board.store() as store:
        assert (board.made, board.chip.writes) == (0, [])
        store.rename("cba", "back")
        store.forget(["abc"])
        store.add("bdb", "main", False, log_energies("bdb"))
        assert board.made == 1
        assert bytes(store.table.content) == rom.holding(store.entries).table


def test_damage_to_any_byte_of_the_takes_is_found_and_costs_one_take_at_most():
    kept = taught("ab", "ba", takes=2).kept
    for at in range(len(kept)):
        entries, damage = takes.decode(kept[:at] + bytes([kept[at] ^ 0x10]) + kept[at + 1 :])
        assert damage and [entry.name for entry in entries] == ["ab", "ba"]
        assert sum(len(entry.takes) for entry in entries) >= 3
        assert takes.decode(kept[: at + 1])[1] or at + 1 == len(kept)


@pytest.mark.parametrize(
    ("at", "named"), [(60, 'a take of "cba" is damaged'), (0, "with its name")]
)
def test_a_damaged_word_is_named_and_the_others_go_on_working(at, named):
    rom = taught("abc", "cba", "dad")
    board = Board(rom)
    state(board)
    kept = bytearray(rom.kept)
    kept[kept.index(b"cba") + at] ^= 1
    board.write(TAKES_FILE, kept)
    with board.store() as store:
        assert named in store.damage[0] and store.damage[1:] == ['"cba" is lost']
        assert bytes(store.table.content) == taught("abc", "dad").table


def test_damaged_templates_are_reported_and_made_again(rom):
    board = Board(rom)
    sound = state(board)
    for at in range(0, len(rom.table), 7):
        board.chip.content[TABLE_AT + at] ^= 4
        with board.store() as store:
            assert store.damage == ["the templates were damaged, and have been made again"]
        assert state(board) == sound


def test_takes_of_a_later_format_are_refused_and_left_alone(rom):
    board = Board(rom)
    head = bytearray(rom.kept[:18] + b"abcmain")
    head[4] = 3
    board.write(TAKES_FILE, head + zlib.crc32(head).to_bytes(4, "little"))
    with pytest.raises(StapesError, match=r"format 3.*upgrade"):
        board.store()


def test_a_full_file_system_says_so_keeps_the_words_and_still_lets_one_be_forgotten():
    board = Board(teachable(), sectors=16)
    with board.store() as store, pytest.raises(StapesError, match="the store is full"):
        for count in range(60):
            store.add(f"word {count}", "main", False, log_energies("abcd" * 4))
    with board.store() as store:
        assert (len(store.table.words), store.damage) == (count, []) and count > 3
        store.forget(["word 0"])


@pytest.mark.parametrize("limit", [{"words": 2}, {"table_bytes": 120}])
def test_a_full_rom_says_so_and_changes_nothing(limit):
    board = Board(taught("abc", "cba", rom=teachable(**limit)))
    before = state(board)
    with board.store() as store, pytest.raises(StapesError, match=r'"bdb".*the store is full'):
        store.add("bdb", "main", False, log_energies("bdb"))
    assert state(board) == before


def test_pin_rules_follow_a_rename_and_not_a_refused_one(rom):
    board = Board(rom, rules=[RULE])
    with board.store() as store:
        with pytest.raises(StapesError, match="known already"):
            store.rename("abc", "dad")
        assert board.rules == [RULE]
        store.rename("abc", "lamp")
    assert board.rules == [["lamp", *RULE[1:]]]


def test_no_cut_leaves_a_new_password_with_a_pin_that_a_word_could_drive(rom):
    board = Board(rom, rules=[["ben", 14, "set", 250]])
    state(board)
    before = bytes(board.chip.content)
    board.chip.writes.clear()
    with board.store() as store:
        CHANGES["an utterance"](store)
    found = set()
    for content in cuts(before, board.chip.writes):
        restarted = Board(rom, content)
        with restarted.store() as store:
            found.add((bool(store.find("ben")), *restarted.settings["locks"]))
    assert found == {(False,), (False, 14), (True, 14)}


def test_further_takes_of_words_cost_a_password_none_of_its_utterances():
    room = len(taught("abc", "cba", rom=taught(takes=3, ana=PASSWORD)).table)
    tight = taught("abc", "cba", takes=3, ana=PASSWORD, rom=teachable(table_bytes=room + 4))
    used = {one.name: one.used for one in tight.taught().listing()}
    assert used == {"abc": 1, "cba": 1, "ana": 3}

    kept = portable("kept")
    many = [kept.new_take(bytes([number]), 0) for number in range(5)]
    entries = [kept.Entry(str(number), "", number == 0, many) for number in range(61)]
    assert [len(entry.takes) for entry in portable("taught").trimmed(entries)] == [5] + [4] * 60
