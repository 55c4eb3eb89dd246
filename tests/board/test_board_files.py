import json
from pathlib import Path

import pytest

from stapes.board.outputs import Rule, parse_rule
from stapes.board.parts import MODELS
from stapes.board.payload import Payload
from stapes.board.profile import load_profile, shipped_boards
from stapes.errors import StapesError
from tones import teachable, tone_rom

I2S = 'microphone = "inmp441"\nsck = 18\nws = 19\nsd = 20\n'
WORDS = ("on", "lights = off", "Größer")


def profile_of(tmp_path, text, encoding="utf-8"):
    (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
    return load_profile(tmp_path / "mine.toml")


@pytest.mark.parametrize("name", shipped_boards())
def test_the_docs_show_each_shipped_boards_pins(name):
    profile = load_profile(name)
    page = (Path(__file__).parents[2] / "docs" / "boards.md").read_text(encoding="utf-8")
    section = page.split(f"## {profile.part.name.upper()}")[1].split("\n## ")[0]
    assert all(f"GP{pin}" in section for pin in profile.pins.values())
    assert "3V3" in section and "GND" in section


def test_a_file_typed_on_windows_reads_as_a_clean_one(tmp_path):
    typed = 'Microphone = "INMP441"\r\nSCK = "GP18"\r\nws = "gpio19"\r\nsd = "20" # data\r\n'
    assert profile_of(tmp_path, typed, "utf-8-sig") == profile_of(tmp_path, I2S)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (I2S.replace("19", "21"), "ws must be the pin after sck"),
        (I2S.replace("20", "19"), "ws and sd are both on GP19"),
        (I2S.replace("20", "25"), "no pin on the header"),
        (I2S.replace("20", "true"), "no pin on the header"),
        (I2S.replace("20", "1"), "sd and uart_rx are both on GP1"),
        (I2S.replace("sd = 20", ""), "sd is missing"),
        (I2S + "chanel = 'left'", "did you mean channel"),
        (I2S + "gain_db = 60", "from 0 to 36"),
        (I2S + "uart_tx = 4", "no UART transmits on GP4 and receives on GP1"),
        (I2S + "baud = 0", "baud is 0"),
        (I2S + "model = 'pico 3'", "use one of pico, pico-w, pico-2, pico-2-w"),
        ('microphone = "max9814"\nout = 15', "has no ADC"),
        ('microphone = "ky038"', "use one of inmp441"),
        ("microphone = inmp441", "line 1"),
    ],
)
def test_an_impossible_board_is_refused_by_file_and_cause(tmp_path, text, message):
    with pytest.raises(StapesError, match=rf"mine\.toml.*{message}"):
        profile_of(tmp_path, text)


@pytest.mark.parametrize("name", ["pico-2-w-max9814", "Pico2W-MAX9814", "pico2_w_max9814"])
def test_a_shipped_board_is_found_however_its_model_is_spelt(name):
    profile = load_profile(name)
    assert (profile.name, profile.model) == ("pico-2-w-max9814", MODELS["pico-2-w"])


def test_an_unknown_board_lists_the_shipped_ones():
    with pytest.raises(StapesError, match=r"pico-2-w.*max4466"):
        load_profile("pico-inmp442")


def test_only_a_board_without_a_radio_has_gp23_driven(small):
    payload = Payload(small, load_profile("pico-max9814"))
    settings = [json.loads(payload.settings(model))["microphone"] for model in MODELS.values()]
    assert [wiring["quiet_supply"] for wiring in settings] == [True, False, True, False]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("on=15:set", Rule("on", 15, "set", 250)),
        ("lights = off = GP2 : Clear", Rule("lights = off", 2, "clear", 250)),
        ("größer=led:pulse:40", Rule("Größer", "LED", "pulse", 40)),
    ],
)
def test_pin_rules_are_read_as_typed(text, rule):
    assert parse_rule(text, WORDS, load_profile("pico-inmp441")) == rule


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("on=15", "write WORD=PIN:ACTION"),
        ("on=15:set:100", "write WORD=PIN:ACTION"),
        ("on=15:pulse:0", "must be 1 to"),
        ("on=18:set", "which is sck"),
        ("on=0:set", "which is uart_tx"),
        ("on=23:set", "no pin on the header"),
        ("of=15:set", "no word 'of'"),
    ],
)
def test_a_bad_pin_rule_is_refused(text, message):
    with pytest.raises(StapesError, match=message):
        parse_rule(text, WORDS, load_profile("pico-inmp441"))


@pytest.mark.parametrize(
    ("rom", "button", "message"),
    [
        (teachable(), 18, "GP18, which is sck"),
        (teachable(), "GP15", 'driven by "abc"'),
        (tone_rom(["abc"]), 14, "cannot be taught"),
    ],
)
def test_a_button_that_cannot_work_is_refused(rom, button, message):
    with pytest.raises(StapesError, match=message):
        Payload(rom, load_profile("pico-inmp441"), ["abc=15:set"], button=button)


def test_beside_trained_words_a_rule_for_an_unknown_one_needs_a_button():
    rom, profile = teachable(tone_rom(["abc"])), load_profile("pico-inmp441")
    with pytest.raises(StapesError, match="no word 'lamp'"):
        Payload(rom, profile, ["lamp=15:set"]).settings(profile.model)
    assert b'"lamp"' in Payload(rom, profile, ["lamp=15:set"], button=14).settings(profile.model)
