"""A board whose pin answers to a password stays locked, and opens for its owner."""

import json
from dataclasses import replace

import pytest
from operating import command, hears, reflash
from rp2040py.gpio_pin import GPIOPinState

from stapes.board.emulated import start_board
from stapes.board.emulated.acoustics import RESPONSES
from stapes.board.locks import Earlier
from stapes.board.payload import Payload
from stapes.board.profile import load_profile
from stapes.errors import StapesError
from stapes.teaching.stores import BoardStore
from taught_roms import PASSWORD, taught, teachable
from tones import play, tone_rom

LATCH, BUTTON = 15, 14
RULE = "ana=15:pulse:100"
REFUSED = "the UART may not change passwords"


@pytest.fixture(autouse=True)
def silent_microphone(monkeypatch):
    """The ROM of tunes would take a microphone's hiss for its highest tone."""
    monkeypatch.setitem(RESPONSES, "inmp441", replace(RESPONSES["inmp441"], noise_rms=0))


@pytest.fixture
def door(pinned):
    return start_board(taught(ana=PASSWORD), pins=[RULE])


def driven_levels(board):
    """A list that gets each level to which the latch's pin is driven from now on."""
    energies = []
    driven = (GPIOPinState.LOW, GPIOPinState.HIGH)
    board.chip.gpio[LATCH].add_listener(
        lambda state, _: energies.append(state == GPIOPinState.HIGH) if state in driven else None
    )
    return energies


def opens(board, tune):
    energies = driven_levels(board)
    hears(board, tune)
    return True in energies


def on_uart(board, line, tune=None):
    return command(board, line, tune and play(tune), "uart")[-1]


def test_a_password_forgotten_in_its_file_stops_opening_and_no_word_takes_its_pin(door, tmp_path):
    assert command(door, "teach lamp", play("cba"))[0] == "ok teach 1 lamp"
    for _ in range(2):
        assert reflash(door, teachable(), tmp_path, RULE).own == ["lamp"]
    assert command(door, "taught") == ["entry word 1 1 lamp", "ok taught 1"]
    assert not opens(door, PASSWORD)
    assert "drives a password's pin" in on_uart(door, "teach ana")
    assert REFUSED in on_uart(door, "enroll ana")


def test_a_board_whose_only_take_is_forgotten_in_its_file_starts_empty(door, tmp_path):
    reflash(door, teachable(), tmp_path, RULE)
    assert door.uart_output().endswith("ready stapes 1\n")
    assert command(door, "taught") == ["ok taught 0"]


def test_the_uart_changes_nothing_about_passwords(door):
    for line in (
        *("forget ana", "FORGET Ana", "rename ana = eve", "enroll ana", "enroll eve"),
        *("strictness lenient", "mode word", "mode spot", "pause"),
    ):
        assert on_uart(door, line).startswith(f"error {line.split()[0].lower()} {REFUSED}")
    assert "already a password" in on_uart(door, "teach ana")
    assert "too slow for sound" in on_uart(door, "feed 0 1 -1 verify lenient AAAA")
    assert on_uart(door, "mode verify") == "ok mode verify"
    assert on_uart(door, "strictness") == "ok strictness strict"
    assert opens(door, PASSWORD)


def test_the_uart_leaves_alone_a_password_that_the_rom_cannot_hear(pinned):
    files = {"taught.takes": taught(ana=PASSWORD).kept}
    board = start_board(tone_rom(["abc"]), files=files)
    assert REFUSED in on_uart(board, "forget ana")


def test_a_uart_that_may_change_passwords_still_cannot_give_their_pin_to_a_word(pinned):
    board = start_board(taught("cba", ana=PASSWORD), pins=[RULE], uart_passwords=True)
    assert on_uart(board, "forget ana") == "ok forget"
    assert "drives a password's pin" in on_uart(board, "teach ana")
    assert "drives a password's pin" in on_uart(board, "rename cba = ana")
    assert on_uart(board, "enroll ana", PASSWORD) == "ok enroll 1 ana"
    assert opens(board, PASSWORD)


def test_a_restored_word_with_a_forgotten_passwords_name_does_not_drive_its_pin(door, tmp_path):
    word = taught("cba").taught()
    word.rename("cba", "ana")
    (tmp_path / "word.takes").write_bytes(teachable().holding(word.entries).kept)
    with BoardStore(door.open_usb()) as store:
        store.forget(["ana"])
        store.restore(tmp_path / "word.takes")
    door.run(1)
    energies = driven_levels(door)
    assert (hears(door, "cba"), energies) == (["ana"], [])


def test_the_button_does_not_teach_a_word_in_a_forgotten_passwords_name(pinned):
    board = start_board(taught(ana=PASSWORD), pins=[RULE], button=BUTTON)
    command(board, "forget ana")
    board.set_pin(BUTTON, False)
    board.run(0.1)
    board.set_pin(BUTTON, True)
    for _ in range(2):
        assert board.run_until(lambda: "speak" in board.printed(), 5)
        board.play(play("cba"))
    assert board.run_until(lambda: b"ok teach word 1" in board.usb.received, 5)
    board.run(1.5)
    assert not opens(board, "cba")


@pytest.mark.parametrize("pins", [[RULE], []])
def test_a_taught_word_does_not_stop_a_board_hearing_passwords(pinned, tmp_path, pins):
    rom = taught(ana=PASSWORD)
    board = start_board(rom, pins=pins)
    assert on_uart(board, "teach lamp", "cba") == "ok teach 1 lamp"
    assert "warning the board listens for passwords" in board.printed()
    assert hears(board, PASSWORD) == ["ana"]
    board.power_cycle()
    board.run(1)
    assert hears(board, PASSWORD) == ["ana"]
    reflash(board, rom, tmp_path, *pins)
    assert hears(board, PASSWORD) == ["ana"]


def test_enrolling_on_the_board_takes_a_waiting_rules_pin_for_good(release):
    board = start_board(taught("cba"), pins=[RULE], micropython=release)
    assert command(board, "enroll ana", play(PASSWORD)) == ["ok enroll 1 ana"]
    assert command(board, "rename ana = anna") == ["ok rename"]
    assert opens(board, PASSWORD)
    assert command(board, "forget anna") == ["ok forget"]
    board.power_cycle()
    board.run(1)
    assert "drives a password's pin" in on_uart(board, "teach anna")
    assert REFUSED in on_uart(board, "enroll anna")


def test_a_word_may_not_share_a_passwords_pin_and_another_password_may():
    rom, profile = taught("cba", ana=PASSWORD, ben="dcb"), load_profile("pico-inmp441")
    with pytest.raises(StapesError, match=r'anyone can say "cba".*password of ana'):
        Payload(rom, profile, [RULE, "cba=GP15:clear"])
    lock = Payload(rom, profile, [RULE, "ben=15:set", "cba=13:set"]).lock()
    assert (lock.pins, lock.verifies) == ([LATCH], True)
    assert "does not hear its words" in lock.warnings[0]


def test_a_board_whose_only_rules_are_for_words_listens_for_words_and_says_so():
    payload = Payload(taught(ana=PASSWORD), load_profile("pico-inmp441"), ["cba=13:set"])
    lock = payload.lock(taught("cba", ana=PASSWORD))
    assert (lock.pins, lock.verifies) == ([], False)
    assert "the board listens for words" in lock.warnings[0]


def test_a_rule_on_a_board_that_is_told_to_verify_waits_for_a_password():
    profile = load_profile("pico-inmp441")
    assert Payload(teachable(), profile, [RULE], "verify").lock().pins == [LATCH]
    assert Payload(teachable(), profile, [RULE]).lock().pins == []


def test_the_first_releases_settings_still_keep_a_removed_passwords_pin():
    settings = json.dumps({"mode": None, "outputs": [["ana", LATCH, "pulse", 100]]}).encode()
    earlier = Earlier.read(settings, taught(ana=PASSWORD).kept)
    payload = Payload(teachable(tone_rom(["abc"])), load_profile("pico-inmp441"), [RULE])
    assert payload.lock(earlier=earlier).pins == [LATCH]


def test_an_active_low_pin_is_never_driven_low_until_its_password_is_said(release, tmp_path):
    rom, rule = taught(ana=PASSWORD), f"{RULE}:active-low"
    board = start_board(rom, pins=[rule], micropython=release)
    energies = driven_levels(board)
    board.power_cycle()
    board.run(1)
    board.usb.send(b"\x03")
    board.run(0.1)
    board.usb.send(b"\x04")
    board.run(1)
    reflash(board, rom, tmp_path, rule)
    assert energies == [True]
    hears(board, PASSWORD)
    assert energies == [True, False, True]


def test_every_rule_of_an_active_low_pin_is_inverted_and_a_flash_leaves_it_off(pinned, tmp_path):
    rom = taught("abc", "cba", "dad")
    board = start_board(rom, pins=["abc=15:set", "cba=15:clear:Active-Low", "dad=15:toggle"])
    energies = driven_levels(board)
    hears(board, "abc", "cba", "dad")
    assert energies == [False, True, False]
    reflash(board, rom, tmp_path)
    assert energies == [False, True, False, True]
