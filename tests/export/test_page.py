"""The page of `stapes try` in headless Chromium, with a file for its microphone."""

import pytest
from exported import AWKWARD_NAMES, FAKE_DEVICE, TUNES, awkward_rom, spoken
from playwright.sync_api import expect

from stapes.chip.pc import PcChip
from stapes.export.web import web_files
from stapes.rom import load
from sung import sung_rom
from taught_roms import take

pytestmark = pytest.mark.xdist_group("browser")


def heard(page, text):
    """Wait for a word. The sound repeats, so a PC that is too busy once gets another chance."""
    row = page.locator("#events .word", has=page.get_by_text(text, exact=True)).last
    expect(row).to_be_visible()
    return row


def test_the_page_shows_the_bands_the_words_and_their_confidences(visit):
    rom, sound = load("commands"), spoken("stop", "left")
    page = visit(web_files(rom), sound)
    expect(page.locator("#sets li")).to_have_text(list(rom.words))
    page.get_by_role("button", name="Start listening").click()
    words = [event.word for event in PcChip(rom).listen([sound]) if event.word]
    assert words
    for word in words:
        assert 0 < int(heard(page, word).locator(".percent").inner_text().rstrip("%")) <= 100
    colours = """(canvas) => {
        const image = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return new Set(new Uint32Array(image.data.buffer)).size;
    }"""
    assert page.locator("#bands").evaluate(colours) > 20
    page.get_by_role("button", name="Stop listening").click()
    expect(page.locator("#status")).to_have_text("The microphone is off.")


def test_names_stay_text_and_the_page_fits_a_phone(visit):
    page = visit(web_files(awkward_rom()), take(TUNES[5]))
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("h1")).to_have_text("Speak to <i>awkward.rom")
    expect(page.locator("#sets .active li")).to_have_text(AWKWARD_NAMES)
    page.click("#start")
    heard(page, AWKWARD_NAMES[5])
    page.get_by_role("button", name=AWKWARD_NAMES[1]).click()
    expect(page.locator("#sets .active li")).to_have_text(AWKWARD_NAMES[:1])
    assert page.locator("b, i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_sentence_shows_its_slots_and_a_lost_microphone_is_reported(visit):
    rom, sing = sung_rom({"a": "public <a> = go <1-3> {speed};"})
    page = visit(web_files(rom), sing("go two"))
    page.evaluate("""() => {
        const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        navigator.mediaDevices.getUserMedia = async (wanted) => (window.stream = await ask(wanted));
    }""")
    page.click("#start")
    expect(heard(page, "go two").locator(".slot")).to_contain_text("speed: 2 (")
    page.evaluate("stream.getTracks()[0].dispatchEvent(new Event('ended'))")
    expect(page.get_by_role("alert")).to_contain_text("unplugged")
    assert page.evaluate("stream.active") is False
    page.get_by_role("button", name="Start listening").click()
    expect(page.get_by_role("alert")).to_be_hidden()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((FAKE_DEVICE, "--deny-permission-prompts"), "not allowed to use the microphone"),
        (("--use-fake-ui-for-media-stream",), "No microphone"),
    ],
)
def test_a_refused_or_missing_microphone_gets_a_plain_message(visit, flags, message):
    page = visit(web_files(load("commands")), flags=flags)
    kinds = page.evaluate("navigator.mediaDevices.enumerateDevices().then(d => d.map(m => m.kind))")
    if FAKE_DEVICE not in flags and "audioinput" in kinds:
        pytest.skip("needs a PC that has no microphone")
    page.click("#start")
    expect(page.get_by_role("alert")).to_contain_text(message)
    expect(page.get_by_role("button", name="Start listening")).to_be_enabled()


def test_a_damaged_rom_gets_a_plain_message(visit):
    files = web_files(load("commands"))
    page = visit(files | {"stapes-rom.bin": files["stapes-rom.bin"][:-4] + b"oops"})
    expect(page.get_by_role("alert")).to_contain_text("The ROM is damaged")
    expect(page.locator("#start")).to_be_disabled()
