"""Teaching on an emulated board, with a ROM that learns tunes."""

from dataclasses import replace
from pathlib import Path

import pytest
from operating import command, hears, reflash

from stapes.board.emulated import start_board
from stapes.board.emulated.acoustics import RESPONSES
from stapes.board.emulated.board import LED_PIN
from stapes.board.payload import layout
from stapes.chip.pc import PcChip
from stapes.chip.wire.chip import BoardChip
from stapes.chip.wire.module import VoiceModule
from stapes.errors import StapesError
from stapes.rom import takes
from stapes.teaching.passwords import verify
from stapes.teaching.stores import BoardStore
from taught_roms import PASSWORD, other_network, take, taught, teachable
from tones import play, tone_rom

BUTTON = 14


@pytest.fixture(autouse=True)
def silent_microphone(monkeypatch):
    """The ROM of tunes would take a microphone's hiss for its highest tone."""
    monkeypatch.setitem(RESPONSES, "inmp441", replace(RESPONSES["inmp441"], noise_rms=0))


def table_at(board):
    return board.profile.model.files_address - layout.FLASH_ADDRESS - layout.TAUGHT_BYTES


def holds(board, rom):
    return bytes(board.chip.flash[table_at(board) :][: len(rom.table)]) == rom.table


def test_words_taught_over_the_serial_line_last_and_keep_their_pins(release):
    board = start_board(teachable(), pins=["größer=15:toggle"], micropython=release)
    assert command(board, "teach first", play("cba")) == ["ok teach 1 first"]
    assert command(board, "teach größer", play("abc")) == ["ok teach 1 größer"]
    assert command(board, "teach größer", play("bdb"))[0].startswith("error teach unlike the first")
    assert command(board, "teach x", play("cba"))[0].startswith('error teach too like "first"')
    assert command(board, "teach größer", play("aabc")) == ["ok teach 2 größer"]
    assert command(board, "forget first") == ["ok forget"]
    assert command(board, "rename größer = big lamp") == ["ok rename"]
    assert (hears(board, "cba", "abc"), board.pin(15)) == (["big lamp"], True)
    board.power_cycle()
    board.run(1)
    assert command(board, "taught") == ["entry word 2 2 big lamp", "ok taught 1"]
    assert (hears(board, "abc"), board.pin(15)) == (["big lamp"], True)


def test_silence_is_too_quiet_and_sound_without_end_is_too_noisy(pinned):
    board = start_board(teachable())
    assert command(board, "teach x", play("."))[0].startswith("error teach too quiet")
    assert command(board, "teach x", play("ab" * 52))[0].startswith("error teach too noisy")


def test_a_program_teaches_enrolls_and_verifies(running):
    program = """
import stapes
def ready(): print("speak")
with stapes.Listener() as listener:
    listener.teach("lamp", ready=ready)
    try:
        listener.teach("other", ready=ready)
    except stapes.Refused as refusal:
        print(refusal.reason)
    print(listener.enroll("ana", ready), listener.words, listener.passwords)
    listener.tune(sensitivity=10)
    print(listener.verify(ready=ready), listener.verify("lenient", ready), listener.mode)
    ready()
    print(next(listener), listener.event(), listener.strictness)
"""
    board = running(program, teachable())
    for number, tune in enumerate(["abc", "abc", PASSWORD, PASSWORD, "dcb", "abc"]):
        assert board.run_until(lambda n=number: board.usb.received.count(b"speak") > n, 9)
        board.play(play(tune))
    board.run(2)
    lines = [line for line in board.printed().splitlines() if line != "speak"]
    assert lines[:4] == ["too like", "1 ['lamp'] ['ana']", "ana None word", "lamp None strict"]


def test_the_example_learns_two_words_and_obeys_them(pinned):
    board = start_board(teachable(), main=Path(__file__).parents[2] / "examples" / "teach.py")
    for tune in ("abc", "abc", "dad", "dad"):
        assert board.run_until(lambda: board.pin(LED_PIN), 2)
        board.play(play(tune))
        assert board.run_until(lambda: not board.pin(LED_PIN), 3)
    for tune, lit in [("abc", True), ("dad", False)]:
        board.say(play(tune))
        assert board.pin(LED_PIN) == lit


def test_a_board_of_passwords_listens_for_them_and_opens_a_lock(pinned):
    rom = taught(ana=PASSWORD)
    board = start_board(rom, pins=["ana=15:set"])
    assert command(board, "verify strictest", play("dcb")) == ["ok verify refused"]
    assert command(board, "verify", play(PASSWORD)) == ["ok verify accepted ana"]
    # How well a tune matches depends on where in a step its tones change, so it is given twice.
    assert command(board, "enroll ben", play("dc.b.ac")) == ["ok enroll 1 ben"]
    assert command(board, "enroll ben", play(".dc.b.ac")[320:]) == ["ok enroll 2 ben"]
    assert command(board, "verify", play("dcbac")) == ["ok verify accepted ben"]
    assert (hears(board, PASSWORD), board.pin(15)) == (["ana"], True)
    with BoardChip(rom, VoiceModule(board.open_usb())) as chip:
        assert verify(chip, [play(PASSWORD)]) == verify(PcChip(rom), [play(PASSWORD)])
        assert verify(chip, [play("dcbac")]).best == "ben"  # he enrolled through a microphone


@pytest.mark.parametrize(
    ("utterances", "speaker"), [(("dcb", PASSWORD), None), ((PASSWORD, "dcb"), "ana")]
)
def test_the_pc_and_a_board_both_verify_the_first_utterance(pinned, utterances, speaker):
    rom, sound = taught(ana=PASSWORD), play(("." * 25).join(utterances))
    assert verify(PcChip(rom), [sound]).speaker == speaker
    reply = f"ok verify accepted {speaker}" if speaker else "ok verify refused"
    assert command(start_board(rom), "verify", sound) == [reply]


def test_a_button_teaches_the_word_of_a_pin_rule_and_forgets_it(pinned):
    board = start_board(teachable(), pins=["lamp=15:toggle"], button=BUTTON)

    def press(seconds):
        board.set_pin(BUTTON, False)
        board.run(seconds)
        board.set_pin(BUTTON, True)

    press(0.1)
    for tune, blinks in [("abc", 0), ("bdb", 5), ("aabc", 0)]:
        assert board.run_until(lambda: board.pin(LED_PIN), 2)
        board.play(play(tune))
        for _ in range(1 + blinks):
            assert board.run_until(lambda: board.pin(LED_PIN), 1)
            assert board.run_until(lambda: not board.pin(LED_PIN), 3)
    board.run(1.5)
    assert "ok teach lamp" in board.printed()
    assert (hears(board, "abc"), board.pin(15)) == (["lamp"], True)
    press(3.1)
    board.run(1.5)
    assert "ok forget lamp" in board.printed() and hears(board, "abc") == []


def test_board_and_pc_make_the_same_takes_and_templates_of_the_same_sound(pinned):
    program = """
import uctypes
from stapes.take_cutter import TakeCutter
from stapes.recogniser import Recogniser
from stapes.store import Store
recogniser = Recogniser()
for name, password in ("abc", False), ("ana", True):
    with Store(recogniser) as store, open(name, "rb") as file:
        recogniser.reset()
        cutter = TakeCutter(recogniser.arena, recogniser.names, name, password)
        block, heard = bytearray(64), None
        while not heard:
            block[:] = file.read(64) or bytes(64)
            at = 0
            while at < 32 and not heard:
                at += recogniser.hear(uctypes.addressof(block) + 2 * at, 32 - at)
                heard = cutter.note()
        store.add(name, "main", password, heard.energies)
print("done")
"""
    files = {"main.py": program.encode(), "abc": take("abc"), "ana": take(PASSWORD)}
    board = start_board(teachable(), files={name: bytes(data) for name, data in files.items()})
    assert board.run_until(lambda: b">>>" in board.usb.received, 20)
    assert "done" in board.printed()
    assert holds(board, taught("abc", ana=PASSWORD))


def test_words_outlast_other_roms_and_move_to_another_board(pinned, tmp_path):
    board = start_board(taught("dad"))
    command(board, "teach abc", play("abc"))
    plain = reflash(board, tone_rom(["bdb"]), tmp_path)
    assert plain.warnings == ["kept but not heard, as this ROM holds no taught words: dad, abc"]
    newer = taught("cba", rom=other_network(teachable(tone_rom(["bdb"]))))
    assert reflash(board, newer, tmp_path, "abc=15:set").own == ["abc"]
    assert (hears(board, "abc", "cba", "dad", "bdb"), board.pin(15)) == (
        ["abc", "cba", "bdb"],
        True,
    )

    with BoardStore(board.open_usb()) as store:
        store.rename("cba", "灯")
        store.back_up(tmp_path / "my.takes")
    second = start_board(teachable())
    with BoardStore(second.open_usb()) as store:
        assert store.restore(tmp_path / "my.takes") == store.warnings() == []
        assert [one.name for one in store.listing()] == ["abc", "灯"]
        with pytest.raises(StapesError, match='says: "x" has not been taught'):
            store.forget(["x"])
    second.run(1)
    assert hears(second, "cba", "abc") == ["灯", "abc"]
    assert holds(second, teachable().holding(takes.decode((tmp_path / "my.takes").read_bytes())[0]))


def test_power_cuts_through_a_change_leave_the_old_words_or_the_new(release):
    board = start_board(taught("abc", "cba", "dad"), micropython=release)
    before, began = bytes(board.chip.flash), board.seconds
    command(board, "forget cba")
    seconds, found = board.seconds - began, set()
    for fifths in range(1, 6):
        board.chip.flash[:] = before
        board.power_cycle()
        board.run(0.8)
        board.usb.send(b"forget cba\n")
        board.run(seconds * fifths / 5)
        board.power_cycle()
        board.run(1)
        found.add(" ".join(line.split()[2] for line in command(board, "words")[:-1]))
    assert found == {"abc cba dad", "abc dad"}
    assert hears(board, "dad") == ["dad"]


def test_damage_is_named_at_the_start_and_the_other_words_work(pinned):
    rom = taught("abc", "cba")
    board = start_board(rom)
    board.chip.flash[bytes(board.chip.flash).index(rom.kept[150:250]) + 50] ^= 1
    board.power_cycle()
    board.run(1.2)
    assert 'warning a take of "abc" is damaged' in board.uart_output()
    assert hears(board, "abc", "cba") == ["cba"]


def test_names_with_an_equals_sign_or_in_another_case_can_be_changed(pinned):
    board = start_board(taught("abc", "cba"))
    for line in ("rename abc=a", "rename CBA = a = b", "rename a = b = x=1", "rename x=1 = e=mc2"):
        assert command(board, line) == ["ok rename"]
    assert command(board, "words") == ["name 0 a", "name 1 e=mc2", "ok words 2"]
    assert command(board, "rename a") == ["error rename takes NAME = NEW NAME"]
    assert command(board, "forget E=MC2") == ["ok forget"]


def test_a_reply_that_lists_many_long_names_fits_a_line(pinned):
    (entry,) = taught("abc").taught().entries
    entries = [entry._replace(name=f"{number:02}" + "灯" * 20) for number in range(20)]
    (reply,) = command(start_board(teachable().holding(entries)), "forget x")
    assert reply.startswith('error forget "x" has not been taught') and reply.endswith("...")
    assert len(reply.encode()) <= 1022
