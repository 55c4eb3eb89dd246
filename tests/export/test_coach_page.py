"""The page of `stapes coach` in headless Chromium, with a file or a board for its microphone."""

import threading
import urllib.error
import urllib.request

import pytest
from exported import FAKE_DEVICE, VOICE
from playwright.sync_api import expect

from reading_aloud import REST, START, WRONG, reading, story_rom
from stapes.board.emulated import start_board
from stapes.board.interpreter import is_downloaded
from stapes.board.parts import MODELS
from stapes.chip.wire.module import VoiceModule
from stapes.coaching.relay import Relay
from stapes.export.web import COACH_PAGE, web_files

pytestmark = pytest.mark.xdist_group("browser")

SENTENCE = "The little rabbit jumped over the garden wall."


@pytest.fixture
def lesson(visit):
    def open_lesson(sound=None, text=SENTENCE, answer=None, **options):
        files = web_files(story_rom(text), {"onBoard": bool(answer)})
        return visit(files, sound, home=COACH_PAGE, answer=answer, script=VOICE, **options)

    return open_lesson


def test_a_stuck_reader_is_told_the_word_and_the_page_does_not_listen_while_it_speaks(lesson):
    page = lesson(reading(START, 4.5, REST))
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".word.asked")).to_have_text("jumped")
    assert page.evaluate("said") == ["jumped"]
    page.wait_for_timeout(3500)  # the rest of the sentence is played while the voice speaks
    expect(page.locator(".word.read")).to_have_text(["The", "little", "rabbit"])
    page.evaluate("endSpeech()")
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("#practise li")).to_have_text(["jumped"])
    expect(page.locator("#right")).to_have_text("3")


def test_a_reading_ends_by_itself_with_the_words_right_a_minute(lesson):
    page = lesson(reading(START, REST))
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#perfect")).to_be_visible()
    expect(page.locator("#right")).to_have_text("8")
    assert int(page.locator("#rate").inner_text()) > 0 and page.evaluate("said") == []
    page.get_by_role("button", name="Read it again").click()
    expect(page.locator(".word.here")).to_have_text("The")
    expect(page.locator(".word.read")).to_have_count(0)


def test_the_story_stays_text_and_fits_a_tablet_and_a_refused_microphone_is_named(lesson):
    text = "<b>Sam</b> & <img src=x> ran. " + "He looked under his bed. " * 60
    page = lesson(text=text, flags=(FAKE_DEVICE, "--deny-permission-prompts"))
    expect(page.locator("#start")).to_be_enabled()
    assert page.locator("#story").inner_text().strip() == text.strip()
    for width, height in (768, 1024), (1024, 600):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        box = page.locator("#start").bounding_box()
        assert box["height"] >= 48 and box["y"] + box["height"] <= height
    page.click("#start")
    expect(page.get_by_role("alert")).to_contain_text("not allowed to use the microphone")
    expect(page.locator("#start")).to_be_enabled()


def test_the_page_follows_a_board_which_no_other_site_may_command(lesson):
    if not is_downloaded(MODELS["pico"]):
        pytest.skip("needs MicroPython: `stapes emulate commands --seconds 0` downloads it")
    board, done, warnings = start_board(story_rom(SENTENCE)), threading.Event(), []
    relay = Relay(VoiceModule(board.open_usb()), 8)
    board.play(reading(WRONG, REST))
    thread = threading.Thread(target=relay.run, args=(warnings.append, done.is_set), daemon=True)
    thread.start()
    try:
        page = lesson(answer=relay.answer)
        page.click("#start")
        expect(page.locator(".word.asked")).to_have_text("rabbit")
        assert page.evaluate("said") == ["Try this word again."]
    finally:
        done.set()
        thread.join()
    foreign = urllib.request.Request(page.url, b"{}", {"Origin": "http://localhost:1"})
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(foreign)
    assert warnings == []
