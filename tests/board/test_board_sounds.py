"""Reading the rules of --say, and storing their sounds, with no MicroPython image."""

import json
from dataclasses import replace

import av
import numpy as np
import pytest
from pretend import PretendBoard, PretendUsb

from reading_aloud import story_rom
from stapes.board.flashing import flash
from stapes.board.payload import Payload
from stapes.board.profile import load_profile
from stapes.board.sounds import firmware
from stapes.errors import StapesError
from stapes.rom import Rom
from stapes.sound.files import RATE, wav_bytes
from stapes.vocabulary.sets import Vocabulary
from sung import LAMP, sung_rom
from tones import tone_rom

PROFILE = load_profile("pico-inmp441")
ROM = tone_rom(Vocabulary.of(["abc", "ab cd"]))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["done.wav", "a=b.wav", "C/x/AB_cd.wav", "C/x/@wake.wav"]):
        save(tmp_path / name, seed=seed)
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("not a sound")
    (tmp_path / "silent.wav").write_bytes(wav_bytes(np.zeros(100, np.int16)))
    (tmp_path / "folder").mkdir()


def save(path, seconds=0.1, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.random.default_rng(seed).integers(-32768, 32768, round(seconds * RATE))
    path.write_bytes(wav_bytes(samples.astype(np.int16)))
    return samples


def payload(*rules, rom=ROM, **options):
    return Payload(rom, PROFILE, say=rules, **options)


@pytest.mark.parametrize(
    ("rule", "answers", "cues"),
    [
        ("abc=done.wav", {"abc": "done"}, {}),
        (" AB CD = a=b.wav ", {"ab cd": "a=b"}, {}),
        ("abc=Beep", {"abc": "beep"}, {}),
        ("@No Match=buzz", {}, {"nomatch": "buzz"}),
        ("@time-out=C/x/AB_cd.wav", {}, {"timeout": "AB_cd"}),
        ("C/x", {"ab cd": "AB_cd"}, {"wake": "@wake"}),
    ],
)
def test_a_rule_is_read_as_typed(rule, answers, cues):
    assert (payload(rule).answers(), payload(rule).sounds.cues) == (answers, cues)


def test_a_word_and_a_path_may_both_hold_an_equals_sign(tmp_path):
    words = [
        replace(word, name=name) for word, name in zip(ROM.model.words, ["x", "x = y"], strict=True)
    ]
    rom = Rom("odd", replace(ROM.model, words=tuple(words)))
    assert payload(f"x = y={tmp_path / 'a=b.wav'}", rom=rom).answers() == {"x = y": "a=b"}
    # Windows takes this for a drive, and other systems for a folder with a colon in its name.
    drive = tmp_path / ("d.wav" if tmp_path.drive else "C:/d.wav")
    save(drive)
    assert payload(f"x={drive if tmp_path.drive else 'C:/d.wav'}", rom=rom).answers() == {"x": "d"}


def test_a_sentence_a_grammar_and_a_storys_word_are_named_as_the_board_reports_them(tmp_path):
    sentences = payload("Turn On=beep", "lamp=buzz", rom=sung_rom({"lamp": LAMP})[0])
    assert sentences.answers() == {"turn on": "beep", "lamp": "buzz"}
    save(tmp_path / "words" / "THE.wav")
    story = payload("words", "wall=done.wav", rom=story_rom())
    assert story.answers() == {"The": "THE", "the": "THE", "wall.": "done"}
    with pytest.raises(StapesError, match="the story has no word 'cat'"):
        payload("cat=beep", rom=story_rom())


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (["abc=gone.wav"], "cannot find the sound of 'abc=gone.wav'"),
        (["abc="], "cannot find the sound"),
        (["abc=empty.wav"], "is empty"),
        (["abc=text.wav"], "text.wav"),
        (["abc=silent.wav"], "holds no sound"),
        (["abc=folder"], "is a folder"),
        (["folder"], "holds no sound files"),
        (["abd=beep"], "no word 'abd'"),
        (["=beep"], "no word ''"),
        (["@waek=beep"], "no occasion '@waek'"),
        (["{state=on}=beep"], "cannot answer the slot"),
        (["abc=beep", "ABC=buzz"], "is given two sounds"),
    ],
)
def test_a_bad_rule_is_refused(rules, message):
    with pytest.raises(StapesError, match=message):
        payload(*rules)


def test_sounds_that_clash_or_do_not_fit_are_refused(tmp_path):
    save(tmp_path / "folder" / "Done.wav")
    save(tmp_path / "long.wav", 61)
    save(tmp_path / "one.wav", 40), save(tmp_path / "two.wav", 40)
    for rules, message in [
        (["done.wav", "folder"], "are both the sound"),
        (["long.wav"], "longer than 60 seconds"),
        (["one.wav", "two.wav"], "room for about 69 seconds"),
    ]:
        with pytest.raises(StapesError, match=message):
            payload(*rules)


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"speaker": 18}, {}, "sck and speaker are both on GP18"),
        ({"speaker": [10, 12, 13]}, {}, "LRC must be the pin after BCLK"),
        ({"speaker": "10,11"}, {}, "give one pin for PWM, or three"),
        ({"uart_tx": 16, "uart_rx": 17}, {"say": ["beep"]}, "uart_tx and speaker are both on GP16"),
        ({}, {"say": ["beep"], "rules": ["abc=16:set"]}, "GP16, which is speaker"),
        ({}, {"say": ["beep"], "volume": 0}, "from 1 to 100"),
    ],
)
def test_a_speaker_that_cannot_work_is_refused(settings, options, message):
    with pytest.raises(StapesError, match=message):
        Payload(ROM, load_profile("pico-inmp441", **settings), **options)


@pytest.mark.parametrize("volume", [100, 25])
def test_a_stored_sound_is_standard_mu_law(tmp_path, volume):
    samples = save(tmp_path / "done.wav") * volume / 100
    codec = av.CodecContext.create("pcm_mulaw", "r")
    codec.sample_rate, codec.layout = RATE, "mono"
    (frame,) = codec.decode(av.Packet(payload("done.wav", volume=volume).sounds.stored["done"]))
    assert np.all(np.abs(frame.to_ndarray()[0] - samples) <= 8 + np.abs(samples) / 25)


def test_each_flash_replaces_the_sounds_and_nothing_of_the_users(tmp_path):
    board = PretendBoard(tmp_path / "board")
    (board.root / "mine.wav").write_text("mine")
    folder, usb = board.root / firmware.SOUNDS_FOLDER[1:], PretendUsb(tmp_path, a=board)

    def stored():
        settings = json.loads((board.root / "lib/stapes/settings.json").read_text())
        return settings["speaker"], {path.read_bytes() for path in folder.iterdir()}

    done, other = (payload(name).sounds.stored[name[:-4]] for name in ("done.wav", "a=b.wav"))
    flash(payload("abc=done.wav"), usb=usb)
    assert done in stored()[1]
    flash(payload("abc=a=b.wav"), usb=usb)
    pins, held = stored()
    assert pins == [16] and other in held and done not in held

    save(tmp_path / "long.wav", 10)
    board.free_sectors = 30
    with pytest.raises(StapesError, match="too full for the firmware and the sounds"):
        flash(payload("long.wav"), usb=usb)
    assert stored() == (pins, held)
    flash(payload(), usb=usb)
    assert stored() == ([], set()) and (board.root / "mine.wav").read_text() == "mine"
